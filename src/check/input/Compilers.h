#pragma once

#include "spvrt/Check.h"

// Languages that another program turns into SPIR-V.

namespace spvrt {

/// The command for a file, or null.
const std::vector<std::string> *findCompiler(const std::filesystem::path &path,
                                             const InputOptions &options);

/// The bytes that the command writes. An error has the command's own messages.
Result<std::string> runCompiler(const std::vector<std::string> &command,
                                const std::filesystem::path &path, const InputOptions &options);

/// If the suffix is that of a language which needs a compiler, the error that says so.
std::optional<Error> findMissingCompiler(const std::filesystem::path &path);

} // namespace spvrt

#pragma once

#include "check/corpus/Entries.h"
#include "support/Outputs.h"

// The folder of `--emit-spirv`. Each function does nothing if that is empty.

namespace spvrt::corpus {

/// The file that gets the exported module of an entry.
std::filesystem::path emittedFile(const Entry &entry, const std::filesystem::path &folder);

/// It is an error if two different shaders would get one file, or if the folder holds a capture.
Result<> addEmitted(const Entries &entries, const std::filesystem::path &folder, Outputs &outputs);

/// Makes the folders, and removes the files of an earlier run, which must not pass for results of
/// this one where a shader now fails.
Result<> clearEmitted(const Entries &entries, const std::filesystem::path &folder);

} // namespace spvrt::corpus

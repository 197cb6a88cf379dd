#pragma once

#include "check/input/Dumps.h"
#include "spvrt/Check.h"

#include <filesystem>

namespace spvrt {

/// The bytes of a shader's file. A binary over the limit on modules is refused without being read.
Result<std::string> readInput(const std::filesystem::path &path);

std::optional<InputKind> kindOfSuffix(const std::filesystem::path &path);

/// Assembly is also kept under names such as `a.asm.frag`, and standard input has no name.
InputKind kindOfText(const std::filesystem::path &path, std::string_view text);

/// Whether a file with this name is searched for dumps when it is found in a folder.
bool mayHoldDumps(const std::filesystem::path &path);

/// None if the file cannot be read, or is of another kind.
std::vector<Dump> findDumpsIn(const std::filesystem::path &path);

} // namespace spvrt

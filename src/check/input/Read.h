#pragma once

#include "spvrt/Core.h"

#include <filesystem>

namespace spvrt {

/// The bytes of a shader's file. A binary over the limit on modules is refused without being read.
Result<std::string> readInput(const std::filesystem::path &path);

} // namespace spvrt

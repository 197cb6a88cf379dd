#pragma once

#include <string>

namespace spvrt {

/// A line each for the SPIR-V grammar, SPIRV-Tools, glslang and SPIRV-Cross.
std::string khronosVersions();

} // namespace spvrt

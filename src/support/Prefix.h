#pragma once

#include <filesystem>

namespace spvrt {

/// The folder whose `bin`, `lib` and `share` hold the Khronos tools, a Vulkan loader and lavapipe:
/// the one that an archive carries, or else the one that the project was built with. Empty if the
/// build used the system's.
std::filesystem::path dependencyPrefix();

} // namespace spvrt

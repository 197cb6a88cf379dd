#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace spvrt::plan {

/// What a user may decide about a generated run. The rest follows from the module.
struct Inputs {
  /// The same seed gives the same inputs on every machine.
  uint64_t seed = 1;
  /// Workgroups in x, y and z.
  std::optional<std::array<uint32_t, 3>> dispatch;
  /// Width and height of render targets and images.
  std::optional<std::array<uint32_t, 2>> imageSize;
  /// Values as text, such as `2.5` or `true`, by the constant's id or name.
  std::map<std::string, std::string> specializations;
  /// Bytes, by `SET.BINDING`, by the name of the block or its variable, or for `push`.
  std::map<std::string, std::string> buffers;
};

} // namespace spvrt::plan

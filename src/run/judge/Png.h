#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace spvrt::run {

using Color = std::array<uint8_t, 3>;

struct Picture {
  size_t width = 0;
  /// Whole rows, from the top.
  std::vector<Color> pixels;
  /// Keywords and their texts in UTF-8. A keyword may occur more than once.
  std::vector<std::pair<std::string, std::string>> texts;
};

/// The texts become uncompressed `iTXt` chunks. Empty if memory runs out.
std::string encodePng(const Picture &picture);

} // namespace spvrt::run

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace spvrt::simulate {

constexpr uint32_t kMostLanes = 1024;
/// In ascending order.
using Lanes = std::span<const uint32_t>;

/// A set of lanes. Unlike a bitset, it takes time only for the words up to its last lane.
class Mask {
public:
  bool operator[](uint32_t lane) const { return (words[lane / 64] >> lane % 64 & 1) != 0; }
  bool none() const { return used == 0; }
  uint32_t count() const {
    uint32_t total = 0;
    for (uint32_t index = 0; index < used; ++index)
      total += std::popcount(words[index]);
    return total;
  }
  bool operator==(const Mask &other) const {
    uint64_t differences = used ^ other.used;
    for (uint32_t index = 0; index < used && differences == 0; ++index)
      differences = words[index] ^ other.words[index];
    return differences == 0;
  }

  void add(uint32_t lane) {
    words[lane / 64] |= uint64_t{1} << lane % 64;
    used = std::max(used, lane / 64 + 1);
  }
  Mask &operator|=(const Mask &other) {
    for (uint32_t index = 0; index < other.used; ++index)
      words[index] |= other.words[index];
    used = std::max(used, other.used);
    return *this;
  }
  void reset() { *this = {}; }

private:
  std::array<uint64_t, kMostLanes / 64> words{};
  /// The words from here on are 0, and the one before is not.
  uint32_t used = 0;
};

} // namespace spvrt::simulate

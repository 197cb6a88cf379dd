#pragma once

#include <cstdint>

// A buffer address that is the same on every device and on the CPU: a mark, the number of the
// object that it points into, and an offset in bytes.

namespace spvrt {

constexpr uint64_t portableAddress(uint32_t object, uint64_t offset) {
  return uint64_t{0xADD0} << 48 | uint64_t{object} << 32 | offset;
}

/// Above 0xFFFF if `address` lacks the mark.
constexpr uint64_t objectOf(uint64_t address) { return (address ^ portableAddress(0, 0)) >> 32; }
constexpr uint32_t offsetOf(uint64_t address) { return static_cast<uint32_t>(address); }

} // namespace spvrt

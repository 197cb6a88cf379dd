#include "run/plan/Scalar.h"

#include <algorithm>
#include <bit>

namespace spvrt::plan {

static_assert(std::endian::native == std::endian::little);

uint64_t readBits(ByteSpan bytes, uint64_t offset, uint32_t count) {
  uint64_t value = 0;
  if (offset % 8 == 0 && count % 8 == 0) {
    std::memcpy(&value, &bytes[offset / 8], count / 8);
    return value;
  }
  for (uint32_t bit = 0; bit < count; ++bit, ++offset)
    value |= (std::to_integer<uint64_t>(bytes[offset / 8] >> (offset % 8)) & 1) << bit;
  return value;
}

void writeBits(std::span<std::byte> bytes, uint64_t offset, uint32_t count, uint64_t value) {
  if (offset % 8 == 0 && count % 8 == 0) {
    std::memcpy(&bytes[offset / 8], &value, count / 8);
    return;
  }
  for (uint32_t bit = 0; bit < count; ++bit, ++offset) {
    std::byte place = std::byte{1} << (offset % 8);
    bytes[offset / 8] = (value >> bit) & 1 ? bytes[offset / 8] | place : bytes[offset / 8] & ~place;
  }
}

Bytes toBytes(std::string_view text) {
  ByteSpan bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

} // namespace spvrt::plan

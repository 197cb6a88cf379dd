#pragma once

#include "model/view/Scalar.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace spvrt::plan {

using Bytes = std::vector<std::byte>;
using ByteSpan = std::span<const std::byte>;

using model::kFloat32;
using model::kUint32;
using model::Scalar;

/// `count` bits, at most 64, from bit `offset` of little-endian `bytes`.
uint64_t readBits(ByteSpan bytes, uint64_t offset, uint32_t count);
void writeBits(std::span<std::byte> bytes, uint64_t offset, uint32_t count, uint64_t value);

/// The word at byte `offset`, or as much of it as there is.
inline uint32_t wordAt(ByteSpan bytes, size_t offset) {
  uint32_t word = 0;
  if (bytes.size() - offset >= 4) // A constant size makes this one load.
    std::memcpy(&word, &bytes[offset], 4);
  else
    std::memcpy(&word, &bytes[offset], bytes.size() - offset);
  return word;
}

Bytes toBytes(std::string_view text);
inline std::string_view asText(ByteSpan bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

} // namespace spvrt::plan

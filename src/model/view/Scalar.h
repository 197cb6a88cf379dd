#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace spvrt::model {

/// A type of number. Its values are passed around as bits in the low end of a `uint64_t`.
struct Scalar {
  enum class Kind : uint8_t { Unsigned, Signed, Float, Address };
  Kind kind = Kind::Unsigned;
  /// 0 for what is not a scalar. Floats have 10 or 11 bits and no sign, or 16, 32 or 64.
  uint8_t bits = 0;

  bool isFloat() const { return kind == Kind::Float; }
  uint32_t size() const { return bits / 8U; }
  uint64_t mask() const { return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1; }
  bool operator==(const Scalar &) const = default;

  double toNumber(uint64_t value) const;
  int64_t toSigned(uint64_t value) const;
  /// Floats round to nearest. Integers are truncated and wrap.
  uint64_t fromNumber(double number) const;
  /// A decimal or `0x` number, if `text` is one and the type can hold it.
  std::optional<uint64_t> parse(const std::string &text) const;

  bool isNan(uint64_t value) const;
  /// For floats that are not NaN. The two zeros are 0 apart.
  uint64_t ulpsBetween(uint64_t first, uint64_t second) const;

  std::string toText(uint64_t value) const;
  std::string toHex(uint64_t value) const;
};

constexpr Scalar kUint32{Scalar::Kind::Unsigned, 32};
constexpr Scalar kFloat32{Scalar::Kind::Float, 32};

} // namespace spvrt::model

#include "model/view/Scalar.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace spvrt::model {
namespace {

// The floats of 10, 11 and 16 bits all have five exponent bits, with a bias of 15.
int mantissaBits(int bits) { return bits == 16 ? 10 : bits - 5; }

double smallFloatToNumber(uint64_t value, int bits) {
  int width = mantissaBits(bits);
  auto mantissa = static_cast<double>(value & ((1U << width) - 1));
  int exponent = static_cast<int>(value >> width) & 31;
  double magnitude = std::ldexp(mantissa, -14 - width);
  if (exponent == 31)
    magnitude = mantissa == 0 ? HUGE_VAL : std::nan("");
  else if (exponent > 0)
    magnitude = std::ldexp(mantissa + (1 << width), exponent - 15 - width);
  return bits == 16 && (value & 0x8000) ? -magnitude : magnitude;
}

uint64_t smallFloatFromNumber(double number, int bits) {
  int width = mantissaBits(bits);
  uint64_t infinity = uint64_t{31} << width;
  uint64_t sign = bits == 16 && std::signbit(number) ? 0x8000 : 0;
  if (std::isnan(number))
    return sign | infinity | (1U << (width - 1));
  if (number == 0 || (bits != 16 && number < 0))
    return sign;
  double magnitude = std::min(std::fabs(number), 65536.0);
  int exponent = std::max(std::ilogb(magnitude), -14);
  // A mantissa that rounds up carries into the exponent.
  auto scaled = static_cast<uint64_t>(std::nearbyint(std::ldexp(magnitude, width - exponent)));
  return sign | std::min(infinity, (static_cast<uint64_t>(exponent + 14) << width) + scaled);
}

template <typename... Arguments>
std::string chars(Arguments... arguments) {
  std::array<char, 40> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), arguments...).ptr};
}

} // namespace

int64_t Scalar::toSigned(uint64_t value) const {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

double Scalar::toNumber(uint64_t value) const {
  if (kind == Kind::Signed)
    return static_cast<double>(toSigned(value));
  if (!isFloat())
    return static_cast<double>(value);
  if (bits == 64)
    return std::bit_cast<double>(value);
  if (bits == 32)
    return std::bit_cast<float>(static_cast<uint32_t>(value));
  return smallFloatToNumber(value, bits);
}

uint64_t Scalar::fromNumber(double number) const {
  if (!isFloat()) {
    if (std::isnan(number) || std::fabs(number) >= 0x1p64)
      return 0;
    auto magnitude = static_cast<uint64_t>(std::fabs(number));
    return (number < 0 ? -magnitude : magnitude) & mask();
  }
  if (bits == 64)
    return std::bit_cast<uint64_t>(number);
  if (bits == 32)
    return std::bit_cast<uint32_t>(static_cast<float>(number));
  return smallFloatFromNumber(number, bits);
}

std::optional<uint64_t> Scalar::parse(const std::string &text) const {
  char *end = nullptr;
  errno = 0;
  uint64_t value = 0;
  bool fits = true;
  int base = text.find_first_of("xX") == std::string::npos ? 10 : 16;
  if (isFloat()) {
    value = fromNumber(std::strtod(text.c_str(), &end));
  } else if (text.starts_with('-')) {
    int64_t number = std::strtoll(text.c_str(), &end, base);
    value = static_cast<uint64_t>(number) & mask();
    fits = errno == 0 && toSigned(value) == number;
  } else {
    value = std::strtoull(text.c_str(), &end, base);
    fits = errno == 0 && value <= mask();
  }
  if (text.empty() || *end != '\0' || !fits)
    return std::nullopt;
  return value;
}

bool Scalar::isNan(uint64_t value) const { return isFloat() && std::isnan(toNumber(value)); }

uint64_t Scalar::ulpsBetween(uint64_t first, uint64_t second) const {
  uint64_t sign = bits < 16 ? 0 : uint64_t{1} << (bits - 1);
  if ((first ^ second) & sign)
    return (first & ~sign) + (second & ~sign);
  return std::max(first, second) - std::min(first, second);
}

std::string Scalar::toText(uint64_t value) const {
  if (isFloat())
    return bits == 64 ? chars(toNumber(value)) : chars(static_cast<float>(toNumber(value)));
  return kind == Kind::Signed ? chars(toSigned(value)) : chars(value);
}

std::string Scalar::toHex(uint64_t value) const {
  std::string digits = chars(value, 16);
  size_t width = std::max<size_t>((bits + 3) / 4, digits.size());
  return "0x" + std::string(width - digits.size(), '0') + digits;
}

} // namespace spvrt::model

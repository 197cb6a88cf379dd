#include "run/plan/Format.h"

#include <algorithm>

namespace spvrt::plan {
namespace {

constexpr Format kFormats[] = {
#include "run/FormatTable.inc"
};

template <typename Key>
const Format *findBy(Key Format::*member, Key key) {
  const Format *found = std::find_if(std::begin(kFormats), std::end(kFormats),
                                     [&](const Format &format) { return format.*member == key; });
  return found == std::end(kFormats) ? nullptr : found;
}

} // namespace

Scalar Component::scalar() const {
  switch (numeric) {
  case Numeric::Sfloat:
  case Numeric::Ufloat:
    return {Scalar::Kind::Float, bits};
  case Numeric::Snorm:
  case Numeric::Sint:
  case Numeric::Sscaled:
    return {Scalar::Kind::Signed, bits};
  default:
    return {Scalar::Kind::Unsigned, bits};
  }
}

double Component::toNumber(uint64_t value) const {
  double number = scalar().toNumber(value);
  if (numeric == Numeric::Unorm || numeric == Numeric::Srgb)
    return number / static_cast<double>(scalar().mask());
  if (numeric == Numeric::Snorm)
    return std::max(-1.0, number / static_cast<double>(scalar().mask() >> 1));
  return number;
}

const Component *Format::find(char componentName) const {
  for (const Component &component : components())
    if (component.name == componentName)
      return &component;
  return nullptr;
}

const Format *findFormat(VkFormat format) { return findBy(&Format::format, format); }
const Format *findFormat(std::string_view name) { return findBy(&Format::name, name); }
const Format *findSpirvFormat(std::string_view spirvName) {
  return findBy(&Format::spirvName, spirvName);
}

const Format *findFormat(Scalar scalar, uint32_t count) {
  std::string name;
  for (char letter : std::string_view("RGBA").substr(0, count))
    name += letter + std::to_string(scalar.bits);
  if (scalar.isFloat())
    return findFormat(name + "_SFLOAT");
  return findFormat(name + (scalar.kind == Scalar::Kind::Signed ? "_SINT" : "_UINT"));
}

} // namespace spvrt::plan

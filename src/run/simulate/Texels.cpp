#include "run/simulate/Texels.h"

#include "model/view/Module.h"

#include <algorithm>
#include <cmath>

namespace spvrt::simulate {

using plan::Numeric;

const plan::Format &formatOf(const plan::Resource &image) {
  const plan::Format *format = plan::findFormat(image.format);
  if (image.shape.samples > 1)
    throw model::Unsupported("multisampled images are not simulated");
  if (!format)
    throw model::Unsupported("the format of " + image.name + " is not simulated");
  if (image.format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32 || (format->packed && format->size > 8))
    throw model::Unsupported("the format " + std::string(format->name) + " is not simulated");
  return *format;
}

size_t channelOf(const plan::Component &component) {
  size_t index = std::string_view("RGBA").find(component.name);
  return index < 4 ? index : 0;
}

bool isInteger(const plan::Component &component) {
  return component.numeric == Numeric::Uint || component.numeric == Numeric::Sint;
}

uint64_t decode(const plan::Component &component, uint64_t bits, scalar::Width width) {
  if (component.numeric == Numeric::Sint)
    return scalar::toSigned(bits, component.bits) & scalar::maskOf(width);
  if (component.numeric == Numeric::Uint ||
      (component.numeric == Numeric::Sfloat && component.bits == width))
    return bits & scalar::maskOf(width);
  double number = component.toNumber(bits);
  if (component.numeric == Numeric::Srgb && component.name != 'A')
    number = number <= 0.04045 ? number / 12.92 : std::pow((number + 0.055) / 1.055, 2.4);
  return scalar::fromDouble(number, std::max<scalar::Width>(width, 16));
}

uint64_t encode(const plan::Component &component, scalar::Number number) {
  uint64_t mask = scalar::maskOf(component.bits);
  if (component.numeric == Numeric::Uint)
    return std::min(number.bits, mask);
  if (auto most = static_cast<int64_t>(mask >> 1); component.numeric == Numeric::Sint)
    return std::clamp(scalar::toSigned(number.bits, number.width), -most - 1, most) & mask;
  if (component.numeric == Numeric::Sfloat && component.bits == number.width)
    return number.bits;
  double real = scalar::toDouble(number.bits, std::max<scalar::Width>(number.width, 16));
  if (component.numeric == Numeric::Sfloat || component.numeric == Numeric::Ufloat)
    return component.scalar().fromNumber(real);
  if (component.numeric == Numeric::Srgb && component.name != 'A')
    real = real <= 0.0031308 ? real * 12.92 : 1.055 * std::pow(real, 1 / 2.4) - 0.055;
  bool isSigned = component.scalar().kind == plan::Scalar::Kind::Signed;
  auto most = static_cast<double>(mask >> isSigned);
  if (component.numeric != Numeric::Uscaled && component.numeric != Numeric::Sscaled)
    real = static_cast<float>(real * most);
  return std::isnan(real) ? 0 : std::llrint(std::clamp(real, isSigned ? -most : 0, most)) & mask;
}

uint32_t View::axes() const {
  return shape.view == VK_IMAGE_VIEW_TYPE_1D || shape.view == VK_IMAGE_VIEW_TYPE_1D_ARRAY ? 1
         : shape.view == VK_IMAGE_VIEW_TYPE_3D                                            ? 3
                                                                                          : 2;
}

std::optional<uint64_t> View::find(std::array<int64_t, 3> place, int64_t level) const {
  if (level < 0 || level >= shape.levels)
    return std::nullopt;
  plan::Shape own = shape.level(level);
  uint64_t x = place[0], y = axes() == 1 ? 0 : place[1], z = place[axes() == 1 ? 1 : 2];
  if (x >= own.width || y >= own.height || z >= uint64_t{own.depth} * own.layers)
    return std::nullopt;
  uint64_t texel = skipped + shape.texelsBefore(level) + (z * own.height + y) * own.width + x;
  return texel < region.bytes.size() / format->size ? std::optional(texel) : std::nullopt;
}

} // namespace spvrt::simulate

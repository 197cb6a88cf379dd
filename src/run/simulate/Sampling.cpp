#include "run/simulate/Texels.h"

#include <algorithm>
#include <cmath>

namespace spvrt::simulate {
namespace {

/// For each face of a cube: the axes that become s, t and the distance, and their signs.
struct Face {
  std::array<size_t, 3> axes;
  Point signs;

  Point project(const Point &direction) const {
    return {signs[0] * direction[axes[0]], signs[1] * direction[axes[1]],
            signs[2] * direction[axes[2]]};
  }
};
constexpr std::array<Face, 6> kFaces{{{{2, 1, 0}, {-1, -1, 1}},
                                      {{2, 1, 0}, {1, -1, -1}},
                                      {{0, 2, 1}, {1, 1, 1}},
                                      {{0, 2, 1}, {1, -1, -1}},
                                      {{0, 1, 2}, {1, -1, 1}},
                                      {{0, 1, 2}, {-1, -1, -1}}}};

/// In a tie, z wins over y, and y over x.
uint32_t faceOf(const Point &direction) {
  uint32_t axis = 2;
  for (uint32_t other : {1, 0})
    axis = std::abs(direction[other]) > std::abs(direction[axis]) ? other : axis;
  return 2 * axis + (direction[axis] < 0);
}

/// Whatever the number is, sums of the result do not overflow.
int64_t floorOf(double number) {
  return std::isnan(number) ? 0 : std::llrint(std::clamp(std::floor(number), -0x1p52, 0x1p52));
}

int64_t wrap(int64_t index, int64_t size, VkSamplerAddressMode mode) {
  auto modulo = [&](int64_t period) { return (index % period + period) % period; };
  auto mirror = [](int64_t number) { return number < 0 ? -1 - number : number; };
  // clang-format off
  switch (mode) {
  case VK_SAMPLER_ADDRESS_MODE_REPEAT: return modulo(size);
  case VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT: return size - 1 - mirror(modulo(2 * size) - size);
  case VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE: return std::clamp<int64_t>(index, 0, size - 1);
  case VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE: return std::min(mirror(index), size - 1);
  default: return index;
  }
  // clang-format on
}

std::array<uint32_t, 3> sizeOf(const View &view, uint32_t level) {
  plan::Shape own = view.shape.level(level);
  return {own.width, own.height, own.depth};
}

void addTo(Color &sum, const Color &color, double weight) {
  for (size_t channel = 0; channel < 4; ++channel)
    sum[channel] += weight * color[channel];
}

} // namespace

Sampling::Sampling(const View &view, const plan::Sampler &sampler, const Lookup &lookup,
                   std::function<Color(uint64_t)> read)
    : view(view), sampler(sampler), lookup(lookup), read(std::move(read)),
      coordinate(lookup.coordinate), unclampedLod(lookup.lod) {
  int64_t faces = view.isCube() ? 6 : 1;
  layer = faces * std::clamp<int64_t>(floorOf(std::nearbyint(lookup.layer)), 0,
                                      std::max<int64_t>(view.shape.layers / faces - 1, 0));
  std::array<Point, 2> gradients = lookup.gradients.value_or(std::array<Point, 2>{});
  if (view.isCube()) {
    face = faceOf(coordinate);
    auto [s, t, distance] = kFaces[face].project(coordinate);
    coordinate = {s / distance / 2 + 0.5, t / distance / 2 + 0.5, 0};
    for (Point &gradient : gradients) {
      Point own = kFaces[face].project(gradient);
      double scale = 2 * distance * distance;
      gradient = {(distance * own[0] - s * own[2]) / scale,
                  (distance * own[1] - t * own[2]) / scale};
    }
  }
  if (!lookup.gradients)
    return;
  double longest = 0;
  for (const Point &gradient : gradients) {
    double square = 0;
    for (uint32_t axis = 0; axis < view.axes(); ++axis)
      square += std::pow(gradient[axis] * sizeOf(view, 0)[axis], 2);
    longest = std::fmax(longest, square);
  }
  unclampedLod += std::log2(longest) / 2;
}

double Sampling::clampedLod() const {
  return std::fmin(std::fmax(unclampedLod, std::fmax(sampler.minLod, lookup.leastLod)),
                   sampler.maxLod);
}

std::array<double, 2> Sampling::lod() const {
  double level = std::fmin(std::fmax(clampedLod(), 0), std::max(view.shape.levels, 1U) - 1);
  bool isNearest = sampler.mipmapMode == VK_SAMPLER_MIPMAP_MODE_NEAREST;
  return {isNearest ? std::ceil(level + 0.5) - 1 : level, unclampedLod};
}

Color Sampling::sample() const {
  bool isLinear = (clampedLod() <= 0 ? sampler.magFilter : sampler.minFilter) == VK_FILTER_LINEAR;
  double level = lod()[0], weight = level - std::floor(level);
  Color finer = filter(floorOf(level), isLinear), sum{};
  if (weight == 0)
    return finer;
  addTo(sum, finer, 1 - weight);
  addTo(sum, filter(floorOf(level) + 1, isLinear), weight);
  return sum;
}

Point Sampling::positionIn(uint32_t level) const {
  Point position{};
  for (uint32_t axis = 0; axis < view.axes(); ++axis)
    position[axis] = coordinate[axis] * (sampler.unnormalized ? 1 : sizeOf(view, level)[axis]) +
                     static_cast<double>(lookup.offset[axis]);
  return position;
}

Color Sampling::filter(uint32_t level, bool isLinear) const {
  Point position = positionIn(level);
  if (!isLinear) {
    TexelIndex place{floorOf(position[0]), floorOf(position[1]), floorOf(position[2])};
    for (uint32_t axis = 0; axis < 2 && view.isCube(); ++axis)
      place[axis] = std::clamp<int64_t>(place[axis], 0, sizeOf(view, level)[0] - 1);
    return fetch(place, level);
  }
  Color sum{};
  for (uint32_t corner = 0; corner < 1U << view.axes(); ++corner) {
    TexelIndex place{};
    double weight = 1;
    for (uint32_t axis = 0; axis < view.axes(); ++axis) {
      double low = position[axis] - 0.5, fraction = low - std::floor(low);
      place[axis] = floorOf(low) + (corner >> axis & 1);
      weight *= (corner >> axis & 1) != 0 ? fraction : 1 - fraction;
    }
    if (weight != 0)
      addTo(sum, fetch(place, level), weight);
  }
  return sum;
}

std::array<Color, 4> Sampling::gather() const {
  Point position = positionIn(0);
  int64_t x = floorOf(position[0] - 0.5), y = floorOf(position[1] - 0.5);
  return {fetch({x, y + 1}, 0), fetch({x + 1, y + 1}, 0), fetch({x + 1, y}, 0), fetch({x, y}, 0)};
}

Color Sampling::fetch(TexelIndex place, uint32_t level) const {
  if (view.isCube())
    return fetchFromCube(place, level);
  for (uint32_t axis = 0; axis < view.axes(); ++axis)
    place[axis] = wrap(place[axis], sizeOf(view, level)[axis], sampler.addressModes[axis]);
  if (view.axes() < 3)
    place[view.axes()] = layer;
  if (std::optional<uint64_t> texel = view.find(place, level))
    return compared(read(*texel));
  // The border stands only for the components that the format has.
  Color border{0, 0, 0, 1};
  for (size_t channel = 0; channel < 4; ++channel)
    if (view.channels[channel])
      border[channel] = sampler.border >= (channel == 3 ? VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK
                                                        : VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE);
  return compared(border);
}

/// Beyond an edge lies the next face, and beyond a corner the mean of the three texels around it.
Color Sampling::fetchFromCube(TexelIndex place, uint32_t level) const {
  int64_t size = sizeOf(view, level)[0];
  auto within = [&](int64_t index) { return std::clamp<int64_t>(index, 0, size - 1); };
  int64_t x = within(place[0]), y = within(place[1]);
  uint32_t own = face;
  if (x != place[0] && y != place[1]) {
    Color sum{};
    for (TexelIndex other : {TexelIndex{x, y}, TexelIndex{place[0], y}, TexelIndex{x, place[1]}})
      addTo(sum, fetchFromCube(other, level), 1);
    for (double &channel : sum)
      channel /= 3;
    return sum;
  }
  if (auto side = static_cast<double>(size); x != place[0] || y != place[1]) {
    Point direction{};
    for (size_t axis = 0; axis < 3; ++axis)
      direction[kFaces[face].axes[axis]] =
          kFaces[face].signs[axis] *
          (axis == 2 ? 1 : static_cast<double>(2 * place[axis] + 1) / side - 1);
    own = faceOf(direction);
    auto [s, t, distance] = kFaces[own].project(direction);
    x = within(floorOf((s / distance + 1) / 2 * side));
    y = within(floorOf((t / distance + 1) / 2 * side));
  }
  std::optional<uint64_t> texel = view.find({x, y, layer + own}, level);
  return compared(texel ? read(*texel) : Color());
}

Color Sampling::compared(Color color) const {
  if (!lookup.reference)
    return color;
  double reference = *lookup.reference;
  if (view.channels[0] && view.channels[0]->numeric == plan::Numeric::Unorm)
    reference = std::clamp(reference, 0.0, 1.0);
  // The bits of a VkCompareOp stand for less, equal and greater.
  uint32_t relation = reference < color[0]    ? 1
                      : reference == color[0] ? 2
                      : reference > color[0]  ? 4
                                              : 0;
  bool holds = relation == 0 ? sampler.compareOp == VK_COMPARE_OP_NOT_EQUAL ||
                                   sampler.compareOp == VK_COMPARE_OP_ALWAYS
                             : (sampler.compareOp & relation) != 0;
  return {holds ? 1.0 : 0.0, 0, 0, 1};
}

} // namespace spvrt::simulate

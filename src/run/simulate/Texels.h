#pragma once

#include "model/scalar/Operations.h"
#include "run/plan/Format.h"
#include "run/simulate/Region.h"

#include <functional>

// Where the texels of an image lie, what their bits mean, and how they are sampled.

namespace spvrt::simulate {

/// Throws model::Unsupported.
const plan::Format &formatOf(const plan::Resource &image);
/// From 0 for red to 3 for alpha. Depth and stencil count as red.
size_t channelOf(const plan::Component &component);
bool isInteger(const plan::Component &component);
/// What a shader reads from a component, as a scalar of that width.
uint64_t decode(const plan::Component &component, uint64_t bits, scalar::Width width);
/// What is stored for a shader's scalar. It is clamped to what the component can hold.
uint64_t encode(const plan::Component &component, scalar::Number number);

/// An image or a texel buffer, as one descriptor shows it.
struct View {
  /// The number of the texel at x, y and z, or at a layer in the place after the last axis.
  std::optional<uint64_t> find(std::array<int64_t, 3> place, int64_t level) const;
  bool isCube() const {
    return shape.view == VK_IMAGE_VIEW_TYPE_CUBE || shape.view == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  }
  /// Those of a cube are the two of a face.
  uint32_t axes() const;

  Region region;
  /// The components that a shader sees as red, green, blue and alpha, or null.
  std::array<const plan::Component *, 4> channels{};
  const plan::Format *format = nullptr;
  /// From its base level on.
  plan::Shape shape;
  /// The texels of the resource before that level, and those of all earlier views.
  uint64_t skipped = 0, firstPointer = 0;
};

using Color = std::array<double, 4>;
using Point = std::array<double, 3>;

/// What an instruction asks of a sampler.
struct Lookup {
  /// After any projection. For a cube it is a direction.
  Point coordinate{};
  double layer = 0;
  /// The level of detail follows from the gradients, if there are any, and `lod` is then a bias.
  std::optional<std::array<Point, 2>> gradients;
  double lod = 0, leastLod = 0;
  std::optional<double> reference;
  std::array<int64_t, 3> offset{};
};

/// Sampling.cpp: the operations of Vulkan's chapter on images, in exact arithmetic.
class Sampling {
public:
  /// `read` gives the color of a texel by its number.
  Sampling(const View &view, const plan::Sampler &sampler, const Lookup &lookup,
           std::function<Color(uint64_t)> read);

  /// The level that is accessed, and the level of detail before it is clamped.
  std::array<double, 2> lod() const;
  Color sample() const;
  /// The four texels around the coordinate, in the order of OpImageGather.
  std::array<Color, 4> gather() const;

private:
  using TexelIndex = std::array<int64_t, 3>;

  double clampedLod() const;
  Point positionIn(uint32_t level) const;
  Color filter(uint32_t level, bool isLinear) const;
  Color fetch(TexelIndex place, uint32_t level) const;
  Color fetchFromCube(TexelIndex place, uint32_t level) const;
  Color compared(Color color) const;

  const View &view;
  const plan::Sampler &sampler;
  const Lookup &lookup;
  std::function<Color(uint64_t)> read;
  /// Within the face, for a cube.
  Point coordinate;
  uint32_t face = 0;
  int64_t layer = 0;
  double unclampedLod;
};

} // namespace spvrt::simulate

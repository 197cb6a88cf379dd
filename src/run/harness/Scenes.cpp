#include "run/harness/Scenes.h"

namespace spvrt::harness {
namespace {

/// A bottom-level structure covers the square from -1 to 1: a geometry is a row of primitives.
constexpr uint32_t kRows = 2, kColumns = 3, kInstances = 8;

double between(Filler &random, double least, double most) {
  return least + random.unit() * (most - least);
}

plan::Geometry makeRow(Filler &random, uint32_t row, bool areBoxes) {
  plan::Geometry geometry{areBoxes, VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR};
  if (row == 0)
    geometry.flags |= VK_GEOMETRY_OPAQUE_BIT_KHR;
  for (uint32_t column = 0; column < kColumns; ++column) {
    // Corners within the cell. The margins keep a steep ray from meeting a neighbour.
    auto add = [&](double u, double v, double depth) {
      for (double number : {(column + u + between(random, -0.03, 0.03)) * 2 / kColumns - 1,
                            (row + v + between(random, -0.03, 0.03)) * 2 / kRows - 1,
                            depth + between(random, -0.05, 0.05)})
        geometry.coordinates.push_back(static_cast<float>(number));
    };
    if (areBoxes) {
      add(0.1, 0.1, -0.15);
      add(0.9, 0.9, 0.15);
    } else { // They face both ways.
      add(column % 2 ? 0.05 : 0.95, 0.05, 0);
      add(column % 2 ? 0.95 : 0.05, 0.05, 0);
      add(0.5, 0.95, 0);
    }
  }
  return geometry;
}

/// Six instances are the walls of a room, and two stand in it, where small positive numbers lead.
std::array<float, 12> placeInstance(Filler &random, uint32_t number) {
  bool isWall = number < 6;
  uint32_t normal = isWall ? number / 2 : 2 * (number - 6);
  double side = number % 2 ? -1 : 1;
  std::array<float, 12> transform{};
  for (uint32_t axis = 0; axis < 3; ++axis) {
    float *row = &transform[size_t{(normal + 1 + axis) % 3} * 4];
    for (uint32_t column = 0; column < 3; ++column)
      row[column] = static_cast<float>(between(random, -0.1, 0.1));
    row[axis] = static_cast<float>(
        side * (isWall && axis < 2 ? between(random, 2.5, 3.5) : between(random, 0.8, 1.3)));
    row[3] = static_cast<float>(between(random, -0.3, 0.3) + (!isWall     ? 0.9
                                                              : axis == 2 ? side * 2.5
                                                                          : 0));
  }
  return transform;
}

} // namespace

uint32_t addScene(Draft &draft, uint64_t seed, uint64_t stream, Masks masks) {
  Filler random(draft.hints, seed, 0, stream);
  plan::Scene &scene = draft.plan.scenes.emplace_back();
  for (bool areBoxes : {false, true})
    for (uint32_t row = 0; row < kRows; ++row)
      (row == 0 ? scene.bottoms.emplace_back() : scene.bottoms.back())
          .push_back(makeRow(random, row, areBoxes));
  constexpr std::array<uint32_t, kInstances> kMixed{0xFF, 0xFF, 0xFD, 0x7F, 0xFF, 0xFF, 0x01, 0xF2};
  constexpr std::array<VkGeometryInstanceFlagsKHR, kInstances> kFlags{
      0,
      0,
      VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR,
      VK_GEOMETRY_INSTANCE_FORCE_NO_OPAQUE_BIT_KHR,
      0,
      0,
      VK_GEOMETRY_INSTANCE_TRIANGLE_FLIP_FACING_BIT_KHR};
  // Custom indices are small, since shaders look things up by them.
  uint64_t shift = random.below(kInstances);
  for (uint32_t number = 0; number < kInstances; ++number) {
    bool hasBoxes = number % 3 == 1;
    scene.instances.push_back(
        {.bottom = hasBoxes,
         .transform = placeInstance(random, number),
         .customIndex = static_cast<uint32_t>((3 * number + shift) % kInstances),
         .mask = masks == Masks::Mixed      ? kMixed[number]
                 : masks == Masks::Separate ? 1U << number
                                            : 0,
         .tableOffset = hasBoxes ? kBoxTableOffset : 0,
         .flags = kFlags[number]});
  }
  return static_cast<uint32_t>(draft.plan.scenes.size() - 1);
}

Ray aimRay(const plan::Scene &scene, Filler &random, bool atBox) {
  uint32_t number = 0;
  do
    number = random.below(kInstances);
  while (scene.bottoms[scene.instances[number].bottom].front().areBoxes != atBox);
  const plan::Instance &instance = scene.instances[number];
  const plan::Geometry &geometry = scene.bottoms[instance.bottom][random.below(kRows)];
  const float *corners = &geometry.coordinates[random.below(kColumns) * geometry.primitiveSize()];

  // In object space.
  std::array<double, 3> target{}, direction{},
      weights{between(random, 0.1, 1), between(random, 0.1, 1), between(random, 0.1, 1)};
  double speed = between(random, 0.5, 1.5) * (random.percent(50) ? 1 : -1);
  for (size_t axis = 0; axis < 3; ++axis) {
    for (size_t corner = 0; corner < 3 && !atBox; ++corner)
      target[axis] +=
          corners[3 * corner + axis] * weights[corner] / (weights[0] + weights[1] + weights[2]);
    if (atBox && axis < 2)
      target[axis] =
          corners[axis] + (corners[3 + axis] - corners[axis]) * between(random, 0.05, 0.95);
    direction[axis] = speed * (axis == 2 ? 1 : between(random, -0.1, 0.1));
  }
  double distance = between(random, 0.8, 3);
  Ray ray{.mask = 1U << number,
          .least = random.percent(30) ? 0 : static_cast<float>(between(random, 0, 0.3)),
          .most =
              static_cast<float>(distance + between(random, 0.5, random.percent(50) ? 2 : 1000))};
  for (size_t axis = 0; axis < 3; ++axis) {
    const float *row = &instance.transform[axis * 4];
    double start = row[3], step = 0;
    for (size_t column = 0; column < 3; ++column) {
      start += row[column] * (target[column] - distance * direction[column]);
      step += row[column] * direction[column];
    }
    ray.origin[axis] = static_cast<float>(start);
    ray.direction[axis] = static_cast<float>(step);
  }
  return ray;
}

void confineRay(const AnalyzedShader &shader, EntryBuilder &editor, Id &flags,
                std::span<Id, 4> ray) {
  // Of each set of flags at most one may be given: opacity, culling by face, and skipping by kind.
  constexpr std::array<uint32_t, 3> kExclusive{0xC3, 0x130, 0x300};
  auto bitAnd = [&](Id a, uint32_t b) {
    return editor.apply(Op::OpBitwiseAnd, a, editor.constant(b));
  };
  bool maySkip = shader.module.hasCapability(spv::Capability::RayTraversalPrimitiveCullingKHR);
  flags = bitAnd(editor.asWord(flags), maySkip ? 0x3FF : 0xFF);
  for (uint32_t set : kExclusive) {
    Id given = bitAnd(flags, set);
    Id others =
        editor.apply(Op::OpBitwiseAnd, given, editor.apply(Op::OpISub, given, editor.constant(1)));
    flags = editor.apply(Op::OpBitwiseXor, flags, others);
  }

  // The tests are on bits, since a driver may assume that no float is a NaN.
  constexpr uint32_t kInfinity = 0x7F800000;
  Id real = editor.type(plan::kFloat32), vector = editor.type(plan::kFloat32, 3);
  auto bitsOf = [&](Id value) { return editor.toWords(plan::kFloat32, value)[0]; };
  Id least = bitsOf(ray[1]), most = bitsOf(ray[3]);
  Id isValid = editor.test(Op::OpULessThanEqual, least, most);
  auto require = [&](Op op, Id a) {
    Id holds = editor.test(op, a, editor.constant(kInfinity));
    isValid = editor.test(Op::OpLogicalAnd, isValid, holds);
  };
  require(Op::OpULessThanEqual, most);
  for (Id each : {ray[0], ray[2]})
    for (uint32_t axis = 0; axis < 3; ++axis)
      require(
          Op::OpINotEqual,
          bitAnd(bitsOf(editor.compute(Op::OpCompositeExtract, real, {each, axis})), kInfinity));

  Id zero = editor.declare(Op::OpConstant, real, {0});
  Id far = editor.declare(Op::OpConstant, real,
                          {static_cast<uint32_t>(plan::kFloat32.fromNumber(-1e4))});
  Id outside = editor.declare(Op::OpConstantComposite, vector, {far, far, far});
  Id areValid = editor.compute(Op::OpCompositeConstruct,
                               editor.type(Op::OpTypeVector, {editor.boolType(), 3}),
                               {isValid, isValid, isValid});
  for (size_t at = 0; at < ray.size(); ++at)
    ray[at] = at % 2 ? editor.compute(Op::OpSelect, real, {isValid, ray[at], zero})
                     : editor.compute(Op::OpSelect, vector, {areValid, ray[at], outside});
}

} // namespace spvrt::harness

#include "run/harness/stages/BuiltIns.h"

#include "support/Format.h"

#include <algorithm>
#include <cmath>

namespace spvrt::harness {
namespace {

using spv::BuiltIn;

/// Every device with the feature allows this many.
constexpr uint32_t kViews = 6, kLayers = 256, kViewports = 16, kLargestLevel = 64;
/// The largest tessellation level that is really drawn.
constexpr uint32_t kDrawnLevel = 5;

struct Row {
  BuiltIn which;
  /// For an integer: what is added to it stays below this.
  uint32_t end = 0;
};

constexpr Row kRows[] = {{BuiltIn::ViewIndex, kViews},
                         {BuiltIn::DeviceIndex, 4},
                         {BuiltIn::Layer, kLayers},
                         {BuiltIn::ViewportIndex, kViewports},
                         {BuiltIn::PrimitiveId, 1 << 22},
                         {BuiltIn::VertexIndex, 1 << 22},
                         {BuiltIn::DrawIndex, 1 << 12},
                         {BuiltIn::BaseVertex},
                         {BuiltIn::TessCoord},
                         {BuiltIn::PointCoord},
                         {BuiltIn::TessLevelOuter},
                         {BuiltIn::TessLevelInner}};

bool isLevel(BuiltIn which) {
  return which == BuiltIn::TessLevelOuter || which == BuiltIn::TessLevelInner;
}

/// The entry of `Launch::builtIns` that stands for it. Some must move together.
uint32_t keyOf(BuiltIn which) {
  return word(isLevel(which)                 ? BuiltIn::TessLevelOuter
              : which == BuiltIn::BaseVertex ? BuiltIn::VertexIndex
                                             : which);
}

/// Makes all that points into `variable` point into `copy`, which is private.
void replacePointer(const AnalyzedShader &shader, EntryBuilder &editor, Id variable, Id copy) {
  const Module &module = shader.module;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      edit::Inst &inst = *editor.positionOf(instruction);
      for (uint16_t operand : inst.ids)
        if (inst.operands[operand] == variable)
          inst.operands[operand] = copy;
      if (module.isPointer(instruction.type) && module.rootOf(instruction.result) == variable &&
          !module[instruction.type].has(Trait::Untyped))
        inst.type =
            editor.pointerType(spv::StorageClass::Private, module.element(instruction.type));
    }
}

/// The patch that is drawn stands for a part of one with larger levels. Byte 3 of `number` is the
/// logarithm of their ratio, and the others say which part.
Id zoomIn(EntryBuilder &editor, Id type, Id coordinate, Id number) {
  Id real = editor.type(plan::kFloat32);
  auto byte = [&](uint32_t at) {
    return editor.apply(Op::OpBitwiseAnd,
                        editor.apply(Op::OpShiftRightLogical, number, editor.constant(8 * at)),
                        editor.constant(255));
  };
  // The exponent of 1, less that logarithm.
  Id scale = editor.compute(
      Op::OpBitcast, real,
      {editor.apply(Op::OpShiftLeftLogical, editor.apply(Op::OpISub, editor.constant(127), byte(3)),
                    editor.constant(23))});
  Words parts;
  for (uint32_t axis = 0; axis < 3; ++axis) {
    Id sum = editor.compute(Op::OpFAdd, real,
                            {editor.compute(Op::OpCompositeExtract, real, {coordinate, axis}),
                             editor.compute(Op::OpConvertUToF, real, {byte(axis)})});
    parts.push_back(editor.compute(Op::OpFMul, real, {sum, scale}));
  }
  return editor.compute(Op::OpCompositeConstruct, type, parts);
}

Id combine(const Module &module, EntryBuilder &editor, BuiltIn which, Id variable, Id number) {
  Id type = module.contents(variable);
  if (which == BuiltIn::TessCoord)
    return zoomIn(editor, type, editor.compute(Op::OpLoad, type, {variable}), number);
  if (which != BuiltIn::PointCoord && !isLevel(which))
    return editor.compute(Op::OpIAdd, type, {editor.compute(Op::OpLoad, type, {variable}), number});
  // The whole target is then one point.
  Id source = which == BuiltIn::PointCoord ? editor.builtin(BuiltIn::FragCoord, plan::kFloat32, 4)
                                           : editor.compute(Op::OpLoad, type, {variable});
  Id real = editor.type(plan::kFloat32), factor = editor.compute(Op::OpBitcast, real, {number});
  Words parts;
  for (uint32_t part = 0; part < module.length(type); ++part)
    parts.push_back(editor.compute(
        Op::OpFMul, real, {editor.compute(Op::OpCompositeExtract, real, {source, part}), factor}));
  return editor.compute(Op::OpCompositeConstruct, type, parts);
}

} // namespace

bool isVariedByLaunches(BuiltIn which, Model model) {
  using enum BuiltIn;
  constexpr BuiltIn kVaried[] = {
      // Draws
      Position, PointSize, ClipDistance, CullDistance, VertexIndex, InstanceIndex, BaseVertex,
      BaseInstance, PrimitiveId, InvocationId, TessCoord, FragCoord, FrontFacing, SampleId,
      SamplePosition, SampleMask, HelperInvocation, BaryCoordKHR, BaryCoordNoPerspKHR,
      // Workgroups and subgroups
      NumWorkgroups, WorkgroupSize, WorkgroupId, LocalInvocationId, GlobalInvocationId,
      LocalInvocationIndex, NumSubgroups, SubgroupId, SubgroupLocalInvocationId, SubgroupEqMask,
      SubgroupGeMask, SubgroupGtMask, SubgroupLeMask, SubgroupLtMask,
      // Rays
      LaunchIdKHR, LaunchSizeKHR, WorldRayOriginKHR, WorldRayDirectionKHR, ObjectRayOriginKHR,
      ObjectRayDirectionKHR, RayTminKHR, RayTmaxKHR, InstanceId, InstanceCustomIndexKHR,
      ObjectToWorldKHR, WorldToObjectKHR, HitKindKHR, IncomingRayFlagsKHR, RayGeometryIndexKHR,
      CullMaskKHR, model::newer::kHitTriangleVertexPositions};
  return std::ranges::count(kVaried, which) != 0 || (which == DrawIndex && model == Model::Vertex);
}

FedBuiltIns::FedBuiltIns(std::span<const AnalyzedShader *const> versions, bool isSearched)
    : needsOddLevels(versions[0]->mode(spv::ExecutionMode::SpacingFractionalOdd)),
      hasTriangles(!versions[0]->mode(spv::ExecutionMode::Quads) &&
                   !versions[0]->mode(spv::ExecutionMode::Isolines)) {
  for (Row row : kRows)
    if ((isSearched || row.which == BuiltIn::PointCoord) &&
        std::ranges::any_of(versions, [&](const AnalyzedShader *version) {
          return version->uses.contains(version->builtinInput(row.which));
        }))
      fed.push_back(row.which);
}

bool FedBuiltIns::has(BuiltIn which) const { return std::ranges::count(fed, which) != 0; }

void FedBuiltIns::vary(plan::Launch &launch, Filler &random, bool keepsVertices) const {
  auto isKeyOfFed = [&](BuiltIn key) { return std::ranges::count(fed, word(key), keyOf) != 0; };
  for (auto [which, end] : kRows) {
    // Most shaders index small tables with these, so small numbers prevail.
    auto number = static_cast<uint32_t>(
        random.percent(end > kLayers ? 75 : 30) ? 0 : std::pow(std::max(end, 1U), random.unit()));
    if (which == BuiltIn::TessLevelOuter) // A multiple of a level has all the vertices of that.
      number = random.below(kLargestLevel / kDrawnLevel) & ~uint32_t{needsOddLevels};
    if ((end != 0 || which == BuiltIn::TessLevelOuter) && number != 0 && isKeyOfFed(which) &&
        !(keepsVertices && (which == BuiltIn::VertexIndex || which == BuiltIn::PrimitiveId)))
      launch.builtIns[word(which)] = number;
  }
  if (!has(BuiltIn::TessCoord) || random.percent(50))
    return;
  uint32_t zoom = 1 + random.below(3), last = (1U << zoom) - 1;
  // Most shaders treat the edges specially.
  auto drawPart = [&](uint32_t most) -> uint32_t {
    return random.percent(60) ? most * random.below(2) : random.below(most + 1);
  };
  uint32_t u = drawPart(last), v = drawPart(hasTriangles ? last - u : last);
  launch.builtIns[word(BuiltIn::TessCoord)] =
      u | v << 8 | (hasTriangles ? last - u - v : 0) << 16 | zoom << 24;
  launch.builtIns[word(BuiltIn::TessLevelOuter)] = last + needsOddLevels;
}

Words FedBuiltIns::wordsFor(const plan::Launch &launch, uint32_t side) const {
  Words words;
  for (BuiltIn which : fed) {
    auto found = launch.builtIns.find(keyOf(which));
    uint32_t number = found == launch.builtIns.end() ? 0 : found->second;
    words.push_back(which == BuiltIn::PointCoord ? plan::kFloat32.fromNumber(1.0 / side)
                    : isLevel(which)             ? plan::kFloat32.fromNumber(number + 1)
                                                 : number);
  }
  return words;
}

std::function<void()> FedBuiltIns::redirect(const AnalyzedShader &shader, EntryBuilder &editor,
                                            Id buffer, uint32_t first) const {
  std::vector<std::tuple<uint32_t, Id, Id>> copies;
  for (uint32_t index = 0; index < fed.size(); ++index)
    if (Id variable = shader.builtinInput(fed[index]); shader.uses.contains(variable)) {
      Id copy = editor.variable(spv::StorageClass::Private, shader.module.contents(variable));
      replacePointer(shader, editor, variable, copy);
      copies.emplace_back(index, variable, copy);
    }
  return [this, &shader, &editor, buffer, first, copies] {
    for (auto [index, variable, copy] : copies) {
      Id number = editor.load(editor.wordPointer(buffer, editor.constant(first + index)));
      editor.emit(Op::OpStore,
                  {copy, combine(shader.module, editor, fed[index], variable, number)});
    }
  };
}

std::vector<std::string> describeBuiltIns(const plan::Launch &launch) {
  std::vector<std::string> all;
  for (auto [key, number] : launch.builtIns) {
    std::string name = model::enumerantName("BuiltIn", key);
    auto which = BuiltIn(key);
    if (which == BuiltIn::TessCoord)
      continue;
    all.push_back(isLevel(which)
                      ? formatted("tessellation levels up to {}", (number + 1) * kDrawnLevel)
                  : which == BuiltIn::PrimitiveId || which == BuiltIn::DrawIndex ||
                          which == BuiltIn::VertexIndex
                      ? formatted("{} from {}", name, number)
                      : formatted("{} {}", name, number));
  }
  return all;
}

} // namespace spvrt::harness

#include "run/harness/Varyings.h"

#include "model/view/Slots.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using Decoration = spv::Decoration;
using Storage = spv::StorageClass;

/// In a record, the second sources of a blend lie after so many locations of colors.
constexpr uint32_t kSecondSources = 8;

struct BuiltinPlace {
  spv::BuiltIn builtin;
  const char *name;
  uint32_t word, size;
  /// Whether each vertex has one, which the next stage can read.
  bool passedOn;
};

constexpr BuiltinPlace kBuiltins[] = {
    {spv::BuiltIn::Position, "gl_Position", record::kPosition, 4, true},
    {spv::BuiltIn::PointSize, "gl_PointSize", record::kPointSize, 1, true},
    {spv::BuiltIn::Layer, "gl_Layer", 5, 1, false},
    {spv::BuiltIn::ViewportIndex, "gl_ViewportIndex", 6, 1, false},
    {spv::BuiltIn::PrimitiveId, "gl_PrimitiveID", 7, 1, false},
    {spv::BuiltIn::ClipDistance, "gl_ClipDistance", record::kClip, 8, true},
    {spv::BuiltIn::CullDistance, "gl_CullDistance", record::kCull, 8, true},
    {spv::BuiltIn::TessLevelOuter, "gl_TessLevelOuter", record::kOuterLevels, 4, false},
    {spv::BuiltIn::TessLevelInner, "gl_TessLevelInner", record::kInnerLevels, 2, false},
    {spv::BuiltIn::FragDepth, "gl_FragDepth", 30, 1, false},
    {spv::BuiltIn::SampleMask, "gl_SampleMask", record::kSampleMask, 1, false},
    {spv::BuiltIn::FragStencilRefEXT, "gl_FragStencilRef", 32, 1, false},
    {spv::BuiltIn::PrimitiveShadingRateKHR, "gl_PrimitiveShadingRate", 33, 1, false},
    {spv::BuiltIn::PrimitivePointIndicesEXT, "indices", record::kIndices, 1, false},
    {spv::BuiltIn::PrimitiveLineIndicesEXT, "indices", record::kIndices, 2, false},
    {spv::BuiltIn::PrimitiveTriangleIndicesEXT, "indices", record::kIndices, 3, false},
    {spv::BuiltIn::CullPrimitiveEXT, "gl_CullPrimitiveEXT", record::kIsCulled, 1, false},
};

const BuiltinPlace *findBuiltin(uint32_t builtin) {
  for (const BuiltinPlace &place : kBuiltins)
    if (word(place.builtin) == builtin)
      return &place;
  return nullptr;
}

/// Gives the scalars of one variable their names and their places in a record.
class Placer {
public:
  Placer(const AnalyzedShader &shader, const model::StageVariable &whole)
      : shader(shader), module(shader.module), whole(whole) {}

  std::vector<Leaf> leaves() const {
    std::vector<Leaf> all;
    for (const model::Slot &slot : whole.slots) {
      Leaf leaf{.path = slot.path, .type = slot.type, .scalar = module.scalar(slot.type)};
      if (!slot.address.builtIn)
        placeAtLocation(slot, leaf);
      else if (!placeBuiltin(slot, leaf))
        continue;
      if ((module[leaf.type].opcode() == Op::OpTypeBool && leaf.location) || leaf.scalar.bits < 16)
        throw Unsupported("'" + leaf.name + "' has a type that cannot pass between stages");
      all.push_back(std::move(leaf));
    }
    return all;
  }

private:
  void placeAtLocation(const model::Slot &slot, Leaf &leaf) const {
    if (slot.firstLocation > 255)
      throw Unsupported("the shader uses more than 256 locations");
    leaf.name = variableName() + spellPath(whole.type, slot.path);
    leaf.isSecondSource = slot.address.index != 0;
    uint32_t location = slot.address.location + (leaf.isSecondSource ? kSecondSources : 0);
    leaf.word = record::kLocations + location * 4 + slot.address.component;
    leaf.location = slot.firstLocation;
    leaf.component = slot.firstComponent / (leaf.scalar.bits == 64 ? 2 : 1) +
                     (slot.isComponent ? slot.path.back() : 0);
  }

  /// False for a scalar that is left out of the record.
  bool placeBuiltin(const model::Slot &slot, Leaf &leaf) const {
    uint32_t builtin = word(*slot.address.builtIn);
    const BuiltinPlace *place = findBuiltin(builtin);
    bool isMember = slot.member != kWhole;
    if (!place && !isMember)
      throw Unsupported("the output " + model::enumerantName("BuiltIn", builtin) +
                        " cannot be captured");
    if (!place || slot.address.component >= place->size || !isAllowed(slot))
      return false;
    Id type = isMember ? module.part(slot.owner, slot.member) : whole.type;
    leaf.name = place->name + spellPath(type, std::span(slot.path).last(type == slot.type ? 0 : 1));
    leaf.component = slot.address.component;
    leaf.word = place->word + leaf.component;
    return true;
  }

  /// A block declares built-ins that may be touched only with a capability.
  bool isAllowed(const model::Slot &slot) const {
    using enum spv::Capability;
    spv::BuiltIn builtin = *slot.address.builtIn;
    if (builtin == spv::BuiltIn::PointSize && module.initializer(whole.variable))
      return true; // The block's initializer sets it.
    if (builtin == spv::BuiltIn::PointSize && shader.model != Model::Vertex &&
        shader.model != Model::MeshEXT)
      return module.hasCapability(shader.model == Model::Geometry ? GeometryPointSize
                                                                  : TessellationPointSize);
    return ((builtin != spv::BuiltIn::ClipDistance || module.hasCapability(ClipDistance)) &&
            (builtin != spv::BuiltIn::CullDistance || module.hasCapability(CullDistance))) ||
           isTouched(slot.member);
  }

  /// spirv-val lets a shader use the distances without their capabilities, and some compilers do.
  bool isTouched(uint32_t member) const {
    if (member == kWhole)
      return shader.uses.contains(whole.variable);
    size_t operand = whole.isArrayed ? 2 : 1;
    for (const auto &[function, body] : shader.functions)
      for (const Instruction &chain : body)
        if (chain.has(Trait::PlainAccessChain) && chain.operand(0) == whole.variable &&
            chain.operands.size() > operand && module.value(chain.operand(operand))[0] == member)
          return true;
    return false;
  }

  std::string variableName() const {
    for (Id named : {whole.variable, module.withoutArrays(whole.type)})
      if (std::string name = module.name(named); !name.empty())
        return name;
    return "location" +
           std::to_string(module.decoration(whole.variable, Decoration::Location).value_or(0));
  }

  /// Such as `.colors[2].x`.
  std::string spellPath(Id type, WordSpan path) const {
    std::string text;
    for (uint32_t part : path) {
      Op op = module[type].opcode();
      if (op == Op::OpTypeStruct) {
        std::string member = module.name(type, part);
        text += "." + (member.empty() ? "_m" + std::to_string(part) : member);
      } else if (op == Op::OpTypeVector && part < 4) {
        text += {'.', "xyzw"[part]};
      } else {
        text += "[" + std::to_string(part) + "]";
      }
      type = module.part(type, part);
    }
    return text;
  }

  const AnalyzedShader &shader;
  const Module &module;
  const model::StageVariable &whole;
};

std::vector<Varying> varyingsOf(const AnalyzedShader &shader, Storage storage) {
  const Module &module = shader.module;
  bool isInput = storage == Storage::Input;
  bool hasPatches = shader.isMesh() || shader.model == (isInput ? Model::TessellationEvaluation
                                                                : Model::TessellationControl);
  Decoration marker = shader.isMesh() ? Decoration::PerPrimitiveEXT : Decoration::Patch;
  std::vector<Varying> varyings;
  for (Id variable : shader.interface()) {
    if (module.storage(variable) != storage || (!isInput && !shader.uses.contains(variable)))
      continue;
    std::optional<uint32_t> builtin = module.decoration(variable, Decoration::BuiltIn);
    bool passedOn = !builtin || (findBuiltin(*builtin) && findBuiltin(*builtin)->passedOn);
    if (isInput && !passedOn)
      continue;
    model::StageVariable whole(shader, variable);
    bool patch = hasPatches && (!passedOn || module.decoration(variable, marker) ||
                                module.decoration(module.withoutArrays(whole.type), marker, 0));
    varyings.push_back(
        {variable, whole.type, whole.isArrayed, patch, Placer(shader, whole).leaves()});
  }
  return varyings;
}

} // namespace

std::vector<Varying> inputsOf(const AnalyzedShader &shader) {
  return varyingsOf(shader, Storage::Input);
}
std::vector<Varying> outputsOf(const AnalyzedShader &shader) {
  return varyingsOf(shader, Storage::Output);
}

plan::Field emptyRecords(std::string name, uint32_t count) {
  return {.name = std::move(name),
          .count = count,
          .stride = record::kLocations * 4,
          .members = {plan::Field{}}};
}

void addToRecord(plan::Field &records, const std::vector<Varying> &varyings) {
  std::vector<plan::Field> &members = records.members.front().members;
  for (const Varying &varying : varyings)
    for (const Leaf &leaf : varying.leaves) {
      Scalar stored = leaf.scalar == Scalar{Scalar::Kind::Float, 16} ? plan::kFloat32 : leaf.scalar;
      if (std::none_of(members.begin(), members.end(),
                       [&](const plan::Field &other) { return other.offset == leaf.word * 4; }))
        members.push_back({.name = leaf.name, .offset = leaf.word * 4, .scalar = stored});
      records.stride = std::max(records.stride, (leaf.word / 4 + 1) * 16);
    }
}

} // namespace spvrt::harness

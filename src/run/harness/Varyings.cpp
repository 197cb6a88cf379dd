#include "run/harness/Varyings.h"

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

/// Takes one variable apart, by Vulkan's rules for assigning locations.
class Walker {
public:
  Walker(const Shader &shader, Varying &varying)
      : shader(shader), index(shader.index), varying(varying) {}

  void walkDecorated(Id owner, uint32_t member, Id type, const std::string &name) {
    if (std::optional<uint32_t> builtin = index.decoration(owner, Decoration::BuiltIn, member))
      return walkBuiltin(*builtin, type);
    // In an array of blocks, the members' locations are those of the first block.
    std::optional<uint32_t> given = index.decoration(owner, Decoration::Location, member);
    if (given && placed.insert({owner, member}).second)
      location = *given;
    isSecondSource |= index.decoration(owner, Decoration::Index, member).value_or(0) != 0;
    walk(type, name, index.decoration(owner, Decoration::Component, member).value_or(0));
  }

private:
  /// A block declares built-ins that may be touched only with a capability.
  bool isAllowed(spv::BuiltIn builtin) const {
    using enum spv::Capability;
    if (builtin == spv::BuiltIn::PointSize && index[varying.variable].operands.size() > 1)
      return true; // The block's initializer sets it.
    if (builtin == spv::BuiltIn::PointSize && shader.model != Model::Vertex &&
        shader.model != Model::MeshEXT)
      return index.hasCapability(shader.model == Model::Geometry ? GeometryPointSize
                                                                 : TessellationPointSize);
    return ((builtin != spv::BuiltIn::ClipDistance || index.hasCapability(ClipDistance)) &&
            (builtin != spv::BuiltIn::CullDistance || index.hasCapability(CullDistance))) ||
           isTouched();
  }

  /// spirv-val lets a shader use the distances without their capabilities, and some compilers do.
  bool isTouched() const {
    if (path.empty())
      return shader.uses.contains(varying.variable);
    size_t member = varying.perVertex ? 2 : 1;
    for (const auto &[function, body] : shader.functions)
      for (const Instruction &chain : body)
        if (chain.opcode() == Op::OpAccessChain && chain.operand(0) == varying.variable &&
            chain.operands.size() > member && index.value(chain.operand(member))[0] == path.back())
          return true;
    return false;
  }

  void walkBuiltin(uint32_t builtin, Id type) {
    const BuiltinPlace *place = findBuiltin(builtin);
    if (!place && path.empty())
      throw Unrunnable("the output " +
                       std::string(binary::operandKind("BuiltIn").find(builtin)->name) +
                       " cannot be captured");
    if (!place || !isAllowed(place->builtin))
      return;
    if (index.scalar(type).bits)
      return addLeaf(type, place->name, place->word, std::nullopt, 0);
    for (uint32_t part = 0; part < std::min(index.length(type), place->size); ++part) {
      path.push_back(part);
      addLeaf(index.element(type), place->name + suffix(type, part), place->word + part,
              std::nullopt, part);
      path.pop_back();
    }
  }

  void walk(Id type, const std::string &name, uint32_t component) {
    if (location > 255)
      throw Unrunnable("the shader uses more than 256 locations");
    const Instruction &definition = index[type];
    bool isScalar = index.scalar(type).bits != 0;
    if (isScalar || definition.opcode() == Op::OpTypeVector) {
      Id scalar = isScalar ? type : index.element(type);
      uint32_t size = index.scalar(scalar).bits == 64 ? 2 : 1;
      uint32_t count = isScalar ? 1 : index.length(type);
      uint32_t first = record::kLocations + (location + (isSecondSource ? kSecondSources : 0)) * 4;
      for (uint32_t part = 0; part < count; ++part) {
        if (!isScalar)
          path.push_back(part);
        addLeaf(scalar, isScalar ? name : name + suffix(type, part),
                first + component + part * size, location, component / size + part);
        if (!isScalar)
          path.pop_back();
      }
      location += (component + count * size + 3) / 4;
      return;
    }
    bool isStruct = definition.opcode() == Op::OpTypeStruct;
    uint32_t count = isStruct ? definition.operands.size() : index.length(type);
    for (uint32_t part = 0; part < count; ++part) {
      path.push_back(part);
      if (isStruct) {
        std::string member = index.name(type, part);
        walkDecorated(type, part, definition.operand(part),
                      name + "." + (member.empty() ? "_m" + std::to_string(part) : member));
      } else {
        walk(index.element(type), name + suffix(type, part), component);
      }
      path.pop_back();
    }
  }

  std::string suffix(Id type, uint32_t part) const {
    if (index[type].opcode() == Op::OpTypeVector && part < 4)
      return {'.', "xyzw"[part]};
    return "[" + std::to_string(part) + "]";
  }

  void addLeaf(Id type, std::string name, uint32_t place, std::optional<uint32_t> start,
               uint32_t component) {
    if ((index[type].opcode() == Op::OpTypeBool && start) || index.scalar(type).bits < 16)
      throw Unrunnable("'" + name + "' has a type that cannot pass between stages");
    varying.leaves.push_back(
        {std::move(name), path, type, index.scalar(type), place, start, component, isSecondSource});
  }

  const Shader &shader;
  const Index &index;
  Varying &varying;
  std::vector<uint32_t> path;
  uint32_t location = 0;
  bool isSecondSource = false;
  std::set<std::pair<Id, uint32_t>> placed;
};

std::vector<Varying> varyingsOf(const Shader &shader, Storage storage) {
  const Index &index = shader.index;
  bool isInput = storage == Storage::Input;
  bool isMesh = shader.model == Model::MeshEXT;
  bool hasPatches = isMesh || shader.model == (isInput ? Model::TessellationEvaluation
                                                       : Model::TessellationControl);
  Decoration marker = isMesh ? Decoration::PerPrimitiveEXT : Decoration::Patch;
  bool hasVertices =
      hasPatches ||
      (isInput && (shader.model == Model::TessellationControl || shader.model == Model::Geometry));
  std::vector<Varying> varyings;
  for (Id variable : shader.interface()) {
    if (index.storage(variable) != storage || (!isInput && !shader.uses.contains(variable)))
      continue;
    std::optional<uint32_t> builtin = index.decoration(variable, Decoration::BuiltIn);
    bool passedOn = !builtin || (findBuiltin(*builtin) && findBuiltin(*builtin)->passedOn);
    if (isInput && !passedOn)
      continue;
    Id type = index.contents(variable), innermost = type;
    while (index.isArray(innermost))
      innermost = index.element(innermost);
    bool patch = hasPatches && (!passedOn || index.decoration(variable, marker) ||
                                index.decoration(innermost, marker, 0));
    bool perVertex =
        index.isArray(type) && ((hasVertices && !patch) || isMesh ||
                                index.decoration(variable, Decoration::PerVertexKHR).has_value());
    Varying &varying = varyings.emplace_back(
        Varying{variable, perVertex ? index.element(type) : type, perVertex, patch, {}});
    std::string name = index.name(variable).empty() ? index.name(innermost) : index.name(variable);
    if (name.empty())
      name =
          "location" + std::to_string(index.decoration(variable, Decoration::Location).value_or(0));
    Walker(shader, varying).walkDecorated(variable, Index::kWhole, varying.type, name);
  }
  return varyings;
}

} // namespace

std::vector<Varying> inputsOf(const Shader &shader) { return varyingsOf(shader, Storage::Input); }
std::vector<Varying> outputsOf(const Shader &shader) { return varyingsOf(shader, Storage::Output); }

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

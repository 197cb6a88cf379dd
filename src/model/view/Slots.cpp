#include "model/view/Slots.h"

#include <set>

namespace spvrt::model {
namespace {

using spv::BuiltIn;

/// More than any device has. It bounds the work on an absurd array.
constexpr size_t kMaxSlots = 4096;

bool hasOuterArray(const Entry &entry, Id variable) {
  const Module &module = entry.module;
  Id type = module.contents(variable);
  auto has = [&](Decoration which) {
    return module.decoration(variable, which) ||
           module.decoration(module.withoutArrays(type), which, 0);
  };
  if (!module.isArray(type) || has(Decoration::Patch) || has(Decoration::PerTaskNV))
    return false;
  bool isInput = module.storage(variable) == StorageClass::Input;
  if (!isInput && entry.isMesh())
    return true;
  if (auto builtIn = module.decoration(variable, Decoration::BuiltIn))
    if (!std::set{BuiltIn::Position, BuiltIn::PointSize, BuiltIn::ClipDistance,
                  BuiltIn::CullDistance}
             .contains(BuiltIn(*builtIn)))
      return false;
  if (entry.model == Model::Fragment)
    return has(Decoration::PerVertexKHR);
  return isInput ? entry.model >= Model::TessellationControl && entry.model <= Model::Geometry
                 : entry.model == Model::TessellationControl;
}

class Walker {
public:
  Walker(const Module &module, std::vector<Slot> &slots) : module(module), slots(slots) {}

  void enter(Slot slot, Id owner, uint32_t member, Id type) {
    slot.owner = owner;
    slot.member = member;
    // In an array of blocks, the members' locations are those of the first block.
    bool isFirstVisit = visited.insert({owner, member}).second;
    for (const Module::Decorated &entry : module.decorations(owner, member)) {
      uint32_t value = entry.arguments.empty() ? 0 : entry.arguments[0];
      slot.decorations[entry.kind] = value;
      if (entry.kind == Decoration::Location && isFirstVisit)
        location = value;
      if (entry.kind == Decoration::Offset)
        feedbackOffset = value;
      if (entry.kind == Decoration::BuiltIn) {
        slot.address.builtIn = BuiltIn(value);
        builtInScalars = 0;
      }
    }
    walk(slot, type);
  }

private:
  void walk(Slot &slot, Id type) {
    Op op = module[type].opcode();
    if (op == Op::OpTypeStruct || op == Op::OpTypeMatrix || module.isArray(type)) {
      uint32_t count = op == Op::OpTypeStruct ? module[type].operands.size() : module.length(type);
      for (uint32_t part = 0; part < count; ++part) {
        slot.path.push_back(part);
        if (op == Op::OpTypeStruct)
          enter(slot, type, part, module.part(type, part));
        else
          walk(slot, module.element(type));
        slot.path.pop_back();
      }
      return;
    }
    auto valueOf = [&](Decoration kind) { return slot.has(kind) ? slot.decorations[kind] : 0; };
    bool isVector = op == Op::OpTypeVector;
    Id scalar = module.component(type);
    uint32_t bits = module.isAddress(scalar) ? 64 : module.scalar(scalar).bits;
    uint32_t component = valueOf(Decoration::Component);
    for (uint32_t part = 0; part < (isVector ? module.length(type) : 1); ++part) {
      if (slots.size() == kMaxSlots)
        throw Unsupported("an input or output has more than 4096 scalars");
      Slot &own = slots.emplace_back(slot);
      own.type = scalar;
      own.isComponent = isVector;
      if (isVector)
        own.path.push_back(part);
      if (own.has(Decoration::Offset))
        own.decorations[Decoration::Offset] = feedbackOffset;
      feedbackOffset += bits / 8;
      if (own.address.builtIn) {
        own.address.component = builtInScalars++;
        continue;
      }
      own.firstLocation = location;
      own.firstComponent = valueOf(Decoration::Component);
      own.address = {{}, location + component / 4, component % 4, valueOf(Decoration::Index)};
      component += bits == 64 ? 2 : 1;
    }
    if (!slot.address.builtIn)
      location += (component + 3) / 4;
  }

  const Module &module;
  std::vector<Slot> &slots;
  std::set<std::pair<Id, uint32_t>> visited;
  uint32_t location = 0, feedbackOffset = 0, builtInScalars = 0;
};

} // namespace

StageVariable::StageVariable(const Entry &entry, Id variable)
    : variable(variable), type(entry.module.contents(variable)),
      isArrayed(hasOuterArray(entry, variable)) {
  if (isArrayed)
    type = entry.module.element(type);
  Walker(entry.module, slots).enter({}, variable, kWhole, type);
}

} // namespace spvrt::model

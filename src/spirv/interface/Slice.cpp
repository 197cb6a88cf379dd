#include "spirv/interface/Slice.h"

#include <algorithm>

namespace spvrt::interface {

Slice::Slice(const Code &code, const Constants &constants,
             std::span<const Instruction *const> roots, Follow follow)
    : code(code), declared(code.declared), constants(constants), follow(follow) {
  for (const Instruction *root : roots)
    need(*root);
  while (!pending.empty()) {
    auto [inst, path] = std::move(pending.back());
    pending.pop_back();
    visit(*inst, path);
  }
}

void Slice::need(Id id, Path path) {
  const Instruction &inst = declared[id];
  if (inst.opcode() == Op::OpLabel)
    return;
  if (!constants.valueOf(id).isConstant())
    need(inst, std::move(path));
  else if (inst.type != 0)
    need(declared[inst.type]);
}

void Slice::need(const Instruction &inst, Path path) {
  if ((code.blockOf(inst) == 0 || constants.runs(inst)) && needed.emplace(&inst, path).second)
    pending.emplace_back(&inst, std::move(path));
}

/// `path` is the part of the result that is needed, or of the value that a store writes.
void Slice::visit(const Instruction &inst, const Path &path) {
  instructions.insert(&inst);
  Op op = inst.opcode();
  Id label = code.blockOf(inst);
  if (label != 0 && follow == Follow::ValuesAndBranches) {
    needBlock(label);
    const Block &block = code.blocks.at(label);
    if (&inst == block.terminator && block.merge != 0)
      needExits(block.function, label);
  }
  if (inst.type != 0)
    need(inst.type);
  if (op == Op::OpStore) {
    need(inst.operand(0));
    return need(inst.operand(1), path);
  }
  if (op == Op::OpFunction) {
    for (const Instruction *exit : code.functions.at(inst.result).returns)
      if (exit->opcode() == Op::OpReturnValue)
        need(exit->operand(0));
    return;
  }
  if (!code.sourcesOf(inst).empty() || op == Op::OpFunctionCall) {
    if (op == Op::OpSelect)
      need(inst.operand(0));
    for (const auto &[source, via] : constants.sourcesOf(inst)) {
      need(source, path);
      if (follow == Follow::ValuesAndBranches && op != Op::OpFunctionParameter && via != &inst)
        need(*via);
    }
    return;
  }
  if (op == Op::OpReturnValue || visitComposite(inst, path))
    return;
  for (size_t i = 0; i < inst.operands.size(); ++i)
    if (inst.operands[i].isId())
      need(inst.operand(i));
  for (const Access &access : code.accessesOf(inst))
    for (Place place : access.places) {
      if (op == Op::OpLoad && place.type != 0)
        place.path = joined(place.path, path);
      if (access.reads)
        visitRead(inst, place);
    }
}

/// Returns false if all operands are needed whole.
bool Slice::visitComposite(const Instruction &inst, const Path &path) {
  bool isOnePart = !path.empty() && path[0] != kAnyIndex;
  switch (inst.opcode()) {
  case Op::OpCompositeExtract:
    need(inst.operand(0), joined(operandsFrom(inst, 1), path));
    return true;
  case Op::OpCompositeInsert: {
    Path inserted = operandsFrom(inst, 2);
    if (overlaps(inserted, path))
      need(inst.operand(0), withoutFirst(path, inserted.size()));
    if (!covers(inserted, path))
      need(inst.operand(1), path);
    return true;
  }
  case Op::OpCompositeConstruct:
    if (!isOnePart || inst.operands.size() != declared.partCount(inst.type) ||
        path[0] >= inst.operands.size())
      return false;
    need(inst.operand(path[0]), withoutFirst(path, 1));
    return true;
  case Op::OpVectorShuffle: {
    Path components = operandsFrom(inst, 2);
    uint32_t count = declared.partCount(declared[inst.operand(0)].type);
    if (count == 0)
      return false;
    for (uint32_t i = 0; i < components.size(); ++i)
      if (uint32_t from = components[i]; from != kAnyIndex && (!isOnePart || path[0] == i))
        need(inst.operand(from < count ? 0 : 1), {from < count ? from : from - count});
    return true;
  }
  default:
    return false;
  }
}

void Slice::visitRead(const Instruction &reader, const Place &place) {
  if (!code.isInternal(place.root)) {
    reads.insert(place);
    return;
  }
  for (const Access *write : code.writesSeenBy(reader, place))
    for (const Place &written : write->places)
      if (written.root == place.root)
        need(*write->inst, write->inst->opcode() == Op::OpStore
                               ? withoutFirst(place.path, written.path.size())
                               : Path());
}

/// Needs the branches and calls that decide whether a block runs.
void Slice::needBlock(Id label) {
  if (!entered.insert(label).second)
    return;
  const Block &block = code.blocks.at(label);
  if (block.parent != 0)
    need(*code.blocks.at(block.parent).terminator);
  if (block.continueTarget != 0)
    need(*block.terminator);
  if (!entered.insert(block.function).second)
    return;
  const Function &function = code.functions.at(block.function);
  for (const Instruction *exit : function.returns)
    need(*exit);
  for (const Instruction *caller : function.callers)
    if (constants.runs(*caller))
      needBlock(code.blockOf(*caller));
  needExits(block.function, 0);
}

/// Needs the branches that leave a construct or go to its next iteration. With no header, needs
/// those that belong to no construct.
void Slice::needExits(Id function, Id header) {
  for (Id label : code.functions.at(function).blocks) {
    const Block &block = code.blocks.at(label);
    auto isExit = [&](Id target) {
      return header != 0 && (target == code.blocks.at(header).merge ||
                             target == code.blocks.at(header).continueTarget);
    };
    if (std::ranges::any_of(block.successors, isExit) ||
        (block.parent == header && block.merge == 0 && block.successors.size() > 1))
      need(*block.terminator);
  }
}

std::vector<const Instruction *> findEffects(const Code &code, const Constants &constants) {
  auto hasEffect = [&](const Instruction &inst) {
    if (nameContains(inst, "Atomic") || nameContains(inst, "ReportIntersection"))
      return true;
    bool writes = false;
    for (const Access &access : code.accessesOf(inst)) {
      writes |= access.writes;
      auto isInternal = [&](const Place &place) { return code.isInternal(place.root); };
      if (access.writes &&
          (access.places.empty() || !std::ranges::all_of(access.places, isInternal)))
        return true;
    }
    Op op = inst.opcode();
    bool isVoid = inst.type == 0 || code.declared[inst.type].opcode() == Op::OpTypeVoid;
    return isVoid && !writes && op != Op::OpFunctionCall && op != Op::OpReturn &&
           op != Op::OpReturnValue && op != Op::OpUnreachable &&
           (inst.spec->role != binary::Role::Terminator ||
            code.blocks.at(code.blockOf(inst)).successors.empty());
  };
  std::vector<const Instruction *> effects;
  for (const Instruction *inst : code.body)
    if (constants.runs(*inst) && hasEffect(*inst))
      effects.push_back(inst);
  return effects;
}

} // namespace spvrt::interface

#include "spirv/interface/Code.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

bool isAccessChain(const Instruction &inst) { return nameContains(inst, "AccessChain"); }

/// Whether an instruction only hands on or compares the pointers and images that it is given.
bool touchesNoMemory(const Instruction &inst) {
  static const std::set<Op> kOps = {
      Op::OpPhi,          Op::OpFunctionCall, Op::OpReturnValue,       Op::OpVariable,
      Op::OpSampledImage, Op::OpImage,        Op::OpImageTexelPointer, Op::OpPtrEqual,
      Op::OpPtrNotEqual,  Op::OpPtrDiff};
  return inst.spec->isPure || isAccessChain(inst) || kOps.contains(inst.opcode());
}

/// The place that an access chain reaches from `base`.
Place throughChain(const Declarations &declared, const Instruction &chain, Place base) {
  size_t first = 1;
  if (nameContains(chain, "Untyped")) {
    first = 2;
    base.type = base.path.empty() ? chain.operand(0) : 0;
  }
  if (nameContains(chain, "PtrAccessChain")) {
    ++first;
    if (!base.path.empty())
      base.path.back() = kAnyIndex;
  }
  if (nameContains(chain, "Raw") || base.type == 0)
    return {.root = base.root};
  for (Id index : operandsFrom(chain, first))
    base.path.push_back(declared[index].opcode() == Op::OpConstant ? declared[index].operand(0)
                                                                   : kAnyIndex);
  return base;
}

/// The variable under a series of access chains.
Id baseOf(const Declarations &declared, Id pointer) {
  while (isAccessChain(declared[pointer]))
    pointer = declared[pointer].operand(nameContains(declared[pointer], "Untyped") ? 1 : 0);
  return pointer;
}

} // namespace

Code::Code(const Declarations &declared, Id entryFunction)
    : declared(declared), entryFunction(entryFunction),
      labels(declared.module.instructions().size()), accesses(labels.size()) {
  std::set<Id> added;
  for (std::vector<Id> pending = {entryFunction}; !pending.empty();) {
    Id id = pending.back();
    pending.pop_back();
    if (added.insert(id).second)
      addFunction(id, pending);
  }
  std::ranges::sort(body);
  for (const Instruction *inst : body) {
    if (inst->opcode() != Op::OpStore)
      continue;
    Id type = declared[inst->operand(1)].type;
    if (declared.isPointer(type) || declared.isHandle(type))
      storedHandles[baseOf(declared, inst->operand(0))].push_back(inst->operand(1));
  }
  for (const Instruction *inst : body)
    addAccesses(*inst);
}

bool Code::isDebugInformation(const Instruction &inst) const {
  if (inst.isExtInst())
    return declared[inst.operand(0)].string(0).find("DebugInfo") != std::string_view::npos;
  return inst.opcode() == Op::OpLine || inst.opcode() == Op::OpNoLine;
}

void Code::addFunction(Id id, std::vector<Id> &callees) {
  Function &function = functions[id];
  Id label = 0;
  for (const Instruction &inst :
       declared.module.instructions().subspan(indexOf(declared[id]) + 1)) {
    if (inst.opcode() == Op::OpFunctionEnd)
      break;
    if (inst.opcode() == Op::OpFunctionParameter) {
      function.parameters.push_back(inst.result);
      owners[inst.result] = id;
    } else if (inst.opcode() == Op::OpLabel) {
      function.blocks.push_back(label = inst.result);
      blocks[label].function = id;
    } else if (inst.opcode() == Op::OpSelectionMerge || inst.opcode() == Op::OpLoopMerge) {
      blocks[label].merge = inst.operand(0);
      blocks[label].continueTarget = inst.opcode() == Op::OpLoopMerge ? inst.operand(1) : 0;
    } else if (label != 0 && !isDebugInformation(inst)) {
      body.push_back(&inst);
      labels[indexOf(inst)] = label;
      blocks[label].terminator = &inst;
      if (inst.opcode() == Op::OpReturn || inst.opcode() == Op::OpReturnValue)
        function.returns.push_back(&inst);
      for (size_t i = 0; i < inst.operands.size(); ++i) {
        Id operand = inst.operand(i);
        Op target = inst.operands[i].isId() ? declared[operand].opcode() : Op::OpNop;
        if (target == Op::OpFunction) {
          functions[operand].callers.push_back(&inst);
          callees.push_back(operand);
        } else if (target == Op::OpLabel && inst.opcode() != Op::OpPhi) {
          blocks[label].successors.push_back(operand);
          blocks[operand].predecessors.push_back(label);
        }
      }
    }
  }
  if (!function.blocks.empty())
    findParents(function);
}

/// A header claims its merge block and its continue target before any branch inside reaches them.
void Code::findParents(const Function &function) {
  std::set<Id> claimed;
  std::vector<Id> pending;
  auto claim = [&](Id label, Id parent) {
    if (label == 0 || !claimed.insert(label).second)
      return;
    blocks[label].parent = parent;
    pending.push_back(label);
  };
  claim(function.blocks[0], 0);
  while (!pending.empty()) {
    Id label = pending.back();
    pending.pop_back();
    const Block &block = blocks[label];
    claim(block.merge, block.parent);
    claim(block.continueTarget, label);
    for (Id successor : block.successors)
      claim(successor, block.merge ? label : block.parent);
  }
}

std::vector<std::pair<Id, const Instruction *>> Code::sourcesOf(const Instruction &inst) const {
  std::vector<std::pair<Id, const Instruction *>> sources;
  switch (inst.opcode()) {
  case Op::OpPhi:
    for (size_t i = 0; i + 1 < inst.operands.size(); i += 2)
      sources.emplace_back(inst.operand(i), blocks.at(inst.operand(i + 1)).terminator);
    break;
  case Op::OpFunctionParameter: {
    const Function &function = functions.at(owners.at(inst.result));
    size_t index =
        std::ranges::find(function.parameters, inst.result) - function.parameters.begin();
    for (const Instruction *caller : function.callers)
      if (caller->opcode() == Op::OpFunctionCall)
        sources.emplace_back(caller->operand(index + 1), caller);
    break;
  }
  case Op::OpFunctionCall:
    for (const Instruction *exit : functions.at(inst.operand(0)).returns)
      if (exit->opcode() == Op::OpReturnValue)
        sources.emplace_back(exit->operand(0), exit);
    break;
  case Op::OpSelect:
    return {{inst.operand(1), &inst}, {inst.operand(2), &inst}};
  case Op::OpCopyObject:
  case Op::OpCopyLogical:
    return {{inst.operand(0), &inst}};
  default:
    break;
  }
  return sources;
}

std::set<Place> Code::placesOf(Id value) const {
  // Each entry is a value, with the access chains that lead on from it, innermost first.
  std::vector<std::pair<Id, std::vector<Id>>> pending = {{value, {}}};
  std::set<std::pair<Id, Id>> visited;
  std::set<Place> places;
  while (!pending.empty()) {
    auto [id, chains] = std::move(pending.back());
    pending.pop_back();
    if (!visited.emplace(id, chains.empty() ? 0 : chains[0]).second && !declared.isVariable(id))
      continue;
    const Instruction &inst = declared[id];
    Op op = inst.opcode();
    std::vector<Id> origins;
    if (isAccessChain(inst)) {
      chains.insert(chains.begin(), id);
      origins = {inst.operand(nameContains(inst, "Untyped") ? 1 : 0)};
    } else if (op == Op::OpSampledImage) {
      origins = {inst.operand(0), inst.operand(1)};
    } else if (op == Op::OpImage || op == Op::OpImageTexelPointer) {
      origins = {inst.operand(0)};
    } else if (op == Op::OpLoad) {
      auto stored = storedHandles.find(baseOf(declared, inst.operand(0)));
      if (stored != storedHandles.end())
        origins = stored->second;
      else if (declared.isHandle(inst.type))
        origins = {inst.operand(0)};
      // What is stored there may lead back to this load, as in a walk along a linked list.
      if (declared.isPointer(inst.type) &&
          declared.storageOf(id) == StorageClass::PhysicalStorageBuffer)
        origins.clear();
    } else {
      for (const auto &[source, via] : sourcesOf(inst))
        origins.push_back(source);
    }
    for (Id origin : origins)
      pending.emplace_back(origin, chains);
    if (!origins.empty() || !declared.isPointer(inst.type))
      continue;
    Place place{.root = id, .type = declared.pointeeOf(id)};
    for (Id chain : chains)
      place = throughChain(declared, declared[chain], std::move(place));
    places.insert(std::move(place));
  }
  return places;
}

void Code::addAccesses(const Instruction &inst) {
  if (touchesNoMemory(inst) || (inst.extended && inst.extended->isPure))
    return;
  Op op = inst.opcode();
  std::vector<Access> &own = accesses[indexOf(inst)];
  for (size_t i = 0; i < (op == Op::OpStore ? 1 : inst.operands.size()); ++i) {
    Id type = inst.operands[i].isId() ? declared[inst.operand(i)].type : 0;
    if (!declared.isPointer(type) && !declared.isHandle(type))
      continue;
    std::set<Place> places = placesOf(inst.operand(i));
    Access access{&inst, inst.operand(i), {places.begin(), places.end()}};
    if (nameContains(inst, "CopyMemory")) {
      access.writes = i == 0;
      access.reads = i != 0;
    } else if (declared.isHandle(type)) {
      access.writes = nameContains(inst, "Write");
      access.reads = !access.writes && !nameContains(inst, "ImageQuery");
    } else if (!nameContains(inst, "ArrayLength")) {
      // An instruction of which nothing is known may do both.
      access.reads = !nameContains(inst, "Store") && !(inst.extended && i == 3);
      access.writes = !nameContains(inst, "Load") && !nameContains(inst, "Interpolate") &&
                      !nameContains(inst, "Get") && !nameContains(inst, "MatrixMul");
    }
    // These go on from the element that they are given.
    if (nameContains(inst, "Cooperative"))
      for (Place &place : access.places)
        if (!place.path.empty())
          place.path.pop_back();
    own.push_back(std::move(access));
  }
  for (const Access &access : own)
    for (const Place &place : access.places)
      if (access.writes)
        writes[place.root].push_back(&access);
}

bool Code::isInternal(Id root) const {
  StorageClass storage = declared.storageOf(root);
  return declared.isVariable(root) &&
         (storage == StorageClass::Function || storage == StorageClass::Private ||
          (storage == StorageClass::Workgroup && !declared.decoration(root, Decoration::Aliased)));
}

const std::vector<const Access *> &Code::writesSeenBy(const Instruction &reader,
                                                      const Place &place) const {
  auto [found, isNew] = seenWrites.try_emplace({&reader, place});
  if (isNew)
    found->second = findWrites(reader, place);
  return found->second;
}

/// Walks back from the reader until stores hide what came before. Writes in other functions or by
/// other invocations can come at any time.
std::vector<const Access *> Code::findWrites(const Instruction &reader, const Place &place) const {
  auto all = writes.find(place.root);
  if (all == writes.end())
    return {};
  Id function = blocks.at(blockOf(reader)).function;
  bool isOrdered = declared.storageOf(place.root) != StorageClass::Workgroup;
  std::vector<const Access *> candidates, seen;
  std::map<Id, std::vector<const Access *>> byBlock;
  for (const Access *write : all->second) {
    if (std::ranges::none_of(write->places, [&](const Place &written) {
          return written.root == place.root && overlaps(written.path, place.path);
        }))
      continue;
    candidates.push_back(write);
    Id label = blockOf(*write->inst);
    (blocks.at(label).function == function ? byBlock[label] : seen).push_back(write);
  }
  if (!isOrdered || candidates.size() == 1)
    return candidates;

  // Each entry is a block, with the instruction before which to look.
  std::vector<std::pair<Id, const Instruction *>> pending = {{blockOf(reader), &reader}};
  std::set<Id> visited;
  Id home = blockOf(declared[place.root]);
  bool outlivesCall = function != entryFunction && (!home || blocks.at(home).function != function);
  while (!pending.empty()) {
    auto [label, end] = pending.back();
    pending.pop_back();
    bool isHidden = false;
    if (auto own = byBlock.find(label); own != byBlock.end())
      for (auto write = own->second.rbegin(); write != own->second.rend() && !isHidden; ++write) {
        if ((*write)->inst >= end)
          continue;
        seen.push_back(*write);
        isHidden = (*write)->inst->opcode() == Op::OpStore && (*write)->places.size() == 1 &&
                   covers((*write)->places[0].path, place.path);
      }
    if (isHidden)
      continue;
    if (outlivesCall && label == functions.at(function).blocks[0])
      return candidates;
    for (Id predecessor : blocks.at(label).predecessors)
      if (visited.insert(predecessor).second)
        pending.emplace_back(predecessor, blocks.at(predecessor).terminator);
  }
  return seen;
}

} // namespace spvrt::interface

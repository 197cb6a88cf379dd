// Builds the graph of plan/ChangedCode.h. A variable is one node, whatever the order of its stores.

#include "run/changes/Changes.h"

#include "run/harness/Reachable.h"
#include "run/instrument/Coverage.h"
#include "run/instrument/Shadow.h"

#include <algorithm>

namespace spvrt::changes {
namespace {

using namespace harness;
using Node = plan::ChangedCode::Node;
using Storage = spv::StorageClass;

constexpr std::array kBarriers{Op::OpControlBarrier,
                               Op::OpMemoryBarrier,
                               Op::OpControlBarrierArriveINTEL,
                               Op::OpControlBarrierWaitINTEL,
                               Op::OpBeginInvocationInterlockEXT,
                               Op::OpEndInvocationInterlockEXT};

bool synchronizes(const Shader &shader) {
  return std::ranges::any_of(kBarriers, [&](Op op) { return shader.has(op); }) ||
         !instrument::findOtherOrdering(shader).empty();
}

/// A node for each instruction of the module, by its index there.
class Builder {
public:
  explicit Builder(const Shader &shader)
      : shader(shader), index(shader.index), points(shader),
        reachable(findReachable(shader, Folding::Literals)) {
    code.nodes.resize(index.module().instructions().size());
    for (const auto &[function, body] : shader.functions)
      for (const Instruction &label : body)
        if (label.opcode() == Op::OpLabel && reachable.contains(label.result))
          for (const Instruction &instruction : blockAt(index, label.result))
            if (!index.isRemark(instruction) && !isVariable(instruction))
              add(instruction, label.result, function);
  }

  plan::ChangedCode finish(const Changes &changes, bool isSynchronized) && {
    std::vector<bool> live = code.findLive(nullptr), steers = code.slice(steering, nullptr);
    findOpenLoops();
    for (const std::vector<size_t> *numbers : {&changes.changed[0], &changes.users[0]})
      for (size_t number : *numbers) {
        Node &node = code.nodes[number - 1];
        if (!live[number - 1] || node.instruction == 0)
          continue;
        node.isChanged = true;
        if (numbers == &changes.users[0])
          keepChangedOutcomes(number - 1, changes);
        for (Id header : loopsAround(points.labels[node.block.index]))
          node.repeats.push_back(points.ofRepeat(header));
        Op op = index.module().instructions()[number - 1].opcode();
        bool movesAccess = numbers == &changes.changed[0] && sharedAccesses.contains(number - 1) &&
                           !changes.storesInPlace.contains(number);
        if (std::ranges::count(kBarriers, op) > 0)
          code.barriers.push_back(node.instruction);
        else if (isSynchronized && (steers[number - 1] || movesAccess))
          code.accesses.push_back(node.instruction);
      }
    return std::move(code);
  }

private:
  uint32_t numberOf(const Instruction &instruction) const {
    return &instruction - index.module().instructions().data();
  }
  Node &nodeOf(Id id) { return code.nodes[numberOf(index[id])]; }

  std::optional<Storage> storageOf(Id value) const {
    Id type = index[value].type;
    if (!type || index[type].opcode() != Op::OpTypePointer)
      return std::nullopt;
    return Storage(index[type].operand(0));
  }

  /// The variable or parameter that a pointer leads into, if only this invocation can see it.
  Id findLocal(Id pointer) const {
    Id root = index.rootOf(pointer);
    bool isPrivate = storageOf(root) == Storage::Function || storageOf(root) == Storage::Private;
    bool isKnown = isVariable(index[root]) || index[root].opcode() == Op::OpFunctionParameter;
    return isPrivate && isKnown ? root : 0;
  }

  /// Whether an operand leads to memory that other invocations may write or read.
  bool isShared(Id operand) const {
    std::optional<Storage> storage = storageOf(operand);
    if (!storage || storage == Storage::Function || storage == Storage::Private)
      return false;
    auto use = shader.uses.find(index.rootOf(operand));
    return use == shader.uses.end() || use->second.written;
  }

  /// A phi or an OpSelect that chooses as its equal does need only take the values that differ.
  void keepChangedOutcomes(uint32_t number, const Changes &changes) {
    Node &node = code.nodes[number];
    auto isNew = [&](const plan::ChangedCode::Use &used) {
      return code.nodes[used.node].instruction != 0 && !changes.partners.contains(used.node + 1);
    };
    auto isNewAt = [&](plan::Coverage::Point point) {
      return std::ranges::any_of(
          node.uses, [&](const auto &used) { return used.point == point && isNew(used); });
    };
    if (!isNewAt({}))
      std::erase_if(node.outcomes, std::not_fn(isNewAt));
  }

  /// Whether a value is read from a buffer, an image or a stage's input, and so can be searched.
  bool isInput(const Instruction &instruction) const {
    if (instruction.opcode() != Op::OpLoad && instruction.opcode() != Op::OpArrayLength)
      return false;
    std::optional<Storage> storage = storageOf(instruction.operand(0));
    return storage != Storage::Function && storage != Storage::Private &&
           storage != Storage::Workgroup &&
           !index.decoration(index.rootOf(instruction.operand(0)), spv::Decoration::BuiltIn);
  }

  /// Finds the loops that can repeat, and that an input can end.
  void findOpenLoops() {
    std::vector<bool> readsInput = findReadersOfInputs();
    for (const auto &[header, loop] : points.loops) {
      std::set<Id> body;
      bool repeats = false, isOpen = false;
      for (std::vector<Id> pending{header}; !pending.empty() && reachable.contains(header);) {
        Id block = pending.back();
        pending.pop_back();
        if (block == loop.merge || !body.insert(block).second)
          continue;
        const Instruction &branch = blockAt(index, block).back();
        std::set<Id> targets = successorsOf(index, branch, Folding::Literals);
        repeats |= targets.contains(header);
        isOpen |= targets.contains(loop.merge) && readsInput[numberOf(branch)];
        pending.insert(pending.end(), targets.begin(), targets.end());
      }
      for (Id block : repeats &&isOpen ? body : std::set<Id>())
        openLoops[block].insert(header);
    }
  }

  std::vector<bool> findReadersOfInputs() const {
    plan::ChangedCode reversed{std::vector<Node>(code.nodes.size())};
    std::vector<uint32_t> inputs;
    for (uint32_t number = 0; number < code.nodes.size(); ++number) {
      for (const plan::ChangedCode::Use &used : code.nodes[number].uses)
        reversed.nodes[used.node].uses.push_back({number});
      if (code.nodes[number].instruction != 0 && isInput(index.module().instructions()[number]))
        inputs.push_back(number);
    }
    return reversed.slice(std::move(inputs), nullptr);
  }

  /// The open loops that a block is in, and those that all calls of its function are in.
  std::set<Id> loopsAround(Id block) {
    Id function = functionOf.at(block);
    auto [outer, isNew] = loopsAroundCalls.try_emplace(function);
    for (size_t at = 0; isNew && at < callers[function].size(); ++at) {
      std::set<Id> own = loopsAround(callers[function][at]);
      if (at == 0)
        outer->second = own;
      std::erase_if(outer->second, [&](Id header) { return !own.contains(header); });
    }
    std::set<Id> loops = openLoops[block];
    loops.insert(outer->second.begin(), outer->second.end());
    return loops;
  }

  void add(const Instruction &instruction, Id block, Id function) {
    functionOf[block] = function;
    if (instruction.opcode() == Op::OpFunctionCall)
      callers[instruction.operand(0)].push_back(block);
    uint32_t number = numberOf(instruction);
    Node &node = code.nodes[number];
    node.instruction = number + 1;
    node.block = points.ofBlock(block);
    Op op = instruction.opcode();
    if (op == Op::OpPhi || op == Op::OpSelect)
      return op == Op::OpPhi ? addPhi(instruction, block) : addSelect(instruction);
    if (op == Op::OpSelectionMerge || op == Op::OpLoopMerge || op == Op::OpUnreachable)
      return;
    std::optional<size_t> written = writtenOperand(instruction);
    node.isEffect = written || !instruction.type || op == Op::OpFunctionCall ||
                    index[instruction.type].opcode() == Op::OpTypeVoid ||
                    op == Op::OpRayQueryProceedKHR || op == Op::OpReportIntersectionKHR;
    if (op == Op::OpFunctionCall)
      return addCall(instruction);
    if (op == Op::OpReturnValue)
      return use(nodeOf(function), instruction.operand(0), node.block);
    if (Id local = written ? findLocal(instruction.operand(*written)) : 0) {
      node.isEffect = false;
      nodeOf(local).uses.push_back({number});
    }
    bool isTexelAccess = op == Op::OpImageRead || op == Op::OpImageWrite;
    for (size_t operand = 0; operand < instruction.operands.size(); ++operand) {
      if (!instruction.operands[operand].isId())
        continue;
      Id id = instruction.operand(operand);
      use(node, id);
      if ((isShared(id) && !instruction.spec->isPure) || (isTexelAccess && operand == 1)) {
        sharedAccesses.insert(number);
        steering.push_back(numberOf(index[id]));
      }
    }
    if (op == Op::OpBranchConditional || op == Op::OpSwitch) {
      steering.push_back(number);
      for (Id target : successorsOf(index, instruction, Folding::Literals))
        if (blockAt(index, target).back().opcode() != Op::OpUnreachable)
          node.outcomes.push_back(points.ofEdge(block, target));
    }
  }

  void use(Node &node, Id id, plan::Coverage::Point point = {}) {
    if (index[id].opcode() != Op::OpLabel)
      node.uses.push_back({numberOf(index[id]), point});
    if (index[id].opcode() == Op::OpFunctionCall) // The function's node uses what it returns.
      node.uses.push_back({numberOf(index[index[id].operand(0)]), point});
  }

  void addOutcome(const Instruction &choice, Id value, plan::Coverage::Point point) {
    use(nodeOf(choice.result), value, point);
    nodeOf(choice.result).outcomes.push_back(point);
  }

  void addPhi(const Instruction &phi, Id block) {
    for (size_t operand = 0; operand < phi.operands.size(); operand += 2)
      if (Id from = phi.operand(operand + 1);
          reachable.contains(from) &&
          successorsOf(index, blockAt(index, from).back(), Folding::Literals).contains(block))
        addOutcome(phi, phi.operand(operand), points.ofEdge(from, block));
  }

  void addSelect(const Instruction &select) {
    use(nodeOf(select.result), select.operand(0));
    std::optional<uint64_t> choice = foldedValue(index, select.operand(0), Folding::Literals);
    for (bool isFirst : {true, false})
      if (!choice || (*choice != 0) == isFirst)
        addOutcome(select, select.operand(isFirst ? 1 : 2), points.ofArm(select.result, isFirst));
  }

  /// A parameter uses its arguments, and a variable that is passed uses what is stored through it.
  void addCall(const Instruction &call) {
    const Instruction *parameter = &index[call.operand(0)];
    for (size_t operand = 1; operand < call.operands.size(); ++operand) {
      while ((++parameter)->opcode() != Op::OpFunctionParameter)
        ;
      plan::Coverage::Point block = nodeOf(call.result).block;
      use(nodeOf(parameter->result), call.operand(operand), block);
      if (Id local = findLocal(call.operand(operand)))
        use(nodeOf(local), parameter->result, block);
      else if (storageOf(call.operand(operand)))
        nodeOf(parameter->result).isEffect = true;
    }
  }

  const Shader &shader;
  const Index &index;
  instrument::CoveragePoints points;
  std::set<Id> reachable;
  plan::ChangedCode code;
  /// The accesses to memory that invocations share, and the addresses and branches that steer them.
  std::set<uint32_t> sharedAccesses;
  std::vector<uint32_t> steering;
  /// By block.
  std::map<Id, Id> functionOf;
  std::map<Id, std::set<Id>> openLoops;
  /// By function: the blocks that call it, and the open loops that all of those are in.
  std::map<Id, std::vector<Id>> callers;
  std::map<Id, std::set<Id>> loopsAroundCalls;
};

} // namespace

plan::ChangedCode findChangedCode(const Shader &shader, const Shader &other) {
  Changes changes = findChanges({shader.index, shader.entryPoint->operand(1)},
                                {other.index, other.entryPoint->operand(1)});
  return Builder(shader).finish(changes, synchronizes(shader) || synchronizes(other));
}

} // namespace spvrt::changes

#include "run/changes/Graph.h"

#include "run/changes/Variables.h"
#include "run/harness/Reachable.h"

#include <algorithm>

namespace spvrt::changes {
namespace {

using namespace harness;
using Point = plan::Coverage::Point;
using Storage = spv::StorageClass;

class Builder {
public:
  explicit Builder(Graph &graph)
      : graph(graph), index(graph.index), points(graph.points), variables(graph) {}

  void add(const Instruction &instruction, Id block) {
    uint32_t node = graph.numberOf(instruction);
    nodes()[node].instruction = node + 1;
    nodes()[node].block = points.ofBlock(block);
    switch (instruction.opcode()) {
    case Op::OpSelectionMerge:
    case Op::OpLoopMerge:
    case Op::OpUnreachable:
      return;
    case Op::OpPhi:
      return addPhi(instruction, block);
    case Op::OpSelect:
      return addSelect(instruction);
    case Op::OpFunctionCall:
      return addCall(instruction, block);
    case Op::OpReturn:
    case Op::OpReturnValue:
      return addReturn(instruction, block);
    default:
      return addOperation(instruction, block);
    }
  }

private:
  std::vector<plan::ChangedCode::Node> &nodes() { return graph.code.nodes; }
  void link(uint32_t node, uint32_t used, Point point = {}) {
    nodes()[node].uses.push_back({used, point});
  }
  void use(uint32_t node, Id id, Point point = {}) {
    if (index[id].opcode() != Op::OpLabel)
      link(node, graph.numberOf(index[id]), point);
    if (index[id].opcode() == Op::OpFunctionCall)
      link(node, graph.numberOf(index[index[id].operand(0)]), point);
  }

  /// Whether it does more than compute a value, or write to the invocation's own memory.
  bool hasEffect(const Instruction &instruction) const {
    if (std::optional<size_t> written = instruction.writtenOperand())
      return !variables.findOwn(instruction.operand(*written));
    Op op = instruction.opcode();
    return !instruction.type || index[instruction.type].opcode() == Op::OpTypeVoid ||
           op == Op::OpRayQueryProceedKHR || op == Op::OpReportIntersectionKHR;
  }

  /// Whether all that a function does is to return a value.
  bool isPure(Id function) {
    auto [known, isNew] = pureFunctions.try_emplace(function, false);
    if (!isNew)
      return known->second;
    return known->second = std::ranges::all_of(
               graph.shader.functions.at(function), [&](const Instruction &each) {
                 Op op = each.opcode();
                 if (op == Op::OpFunctionCall)
                   return isPure(each.operand(0));
                 if (std::optional<size_t> written = each.writtenOperand()) {
                   Id own = variables.findOwn(each.operand(*written));
                   return own && index[own].has(Trait::Variable) &&
                          graph.storageOf(own) == Storage::Function;
                 }
                 constexpr std::array kControl{
                     Op::OpLabel,       Op::OpBranch,      Op::OpBranchConditional,
                     Op::OpSwitch,      Op::OpLoopMerge,   Op::OpSelectionMerge,
                     Op::OpReturnValue, Op::OpUnreachable, Op::OpFunctionEnd};
                 return !hasEffect(each) || index.isRemark(each) ||
                        std::ranges::count(kControl, op) > 0;
               });
  }

  /// Whether an operand leads to memory that other invocations may write or read.
  bool isShared(Id operand) const {
    std::optional<Storage> storage = graph.storageOf(operand);
    if (!storage || storage == Storage::Function || variables.findOwn(operand))
      return false;
    auto known = graph.shader.uses.find(index.rootOf(operand));
    return known == graph.shader.uses.end() || known->second.written;
  }

  void addOperation(const Instruction &instruction, Id block) {
    uint32_t node = graph.numberOf(instruction);
    Op op = instruction.opcode();
    nodes()[node].isEffect = hasEffect(instruction);
    // Workgroup memory matters only as far as it is read. Blocks of it overlap each other.
    if (Id root = op == Op::OpStore ? index.rootOf(instruction.operand(0)) : 0;
        root && index[root].opcode() == Op::OpVariable &&
        index.storage(root) == Storage::Workgroup &&
        !index.decoration(index.contents(root), spv::Decoration::Block)) {
      nodes()[node].isEffect = false;
      link(graph.numberOf(index[root]), node);
    }
    Point isNumber = points.ofNumber(instruction);
    if (isNumber != Point())
      nodes()[node].outcomes.push_back(isNumber);
    bool isTexelAccess = op == Op::OpImageRead || op == Op::OpImageWrite;
    for (size_t operand = 0; operand < instruction.operands.size(); ++operand) {
      if (!instruction.operands[operand].isId())
        continue;
      Id id = instruction.operand(operand);
      use(node, id, isNumber);
      bool isStep = instruction.result && index.rootOf(instruction.result) != instruction.result;
      if (variables.findOwn(id) && !isStep && !(op == Op::OpStore && operand == 0))
        link(node, op == Op::OpLoad ? variables.contentsAt(id, instruction, block)
                                    : variables.allStores(id));
      if ((isShared(id) && !instruction.spec->isPure) || (isTexelAccess && operand == 1)) {
        graph.sharedAccesses[isTexelAccess ? 0 : index.rootOf(id)].push_back(node);
        graph.steering.push_back(graph.numberOf(index[id]));
      }
    }
    if (op == Op::OpBranchConditional || op == Op::OpSwitch) {
      graph.steering.push_back(node);
      nodes()[node].outcomes = graph.outcomesOf(block);
    }
  }

  void addOutcome(const Instruction &choice, Id value, Point point) {
    uint32_t node = graph.numberOf(choice);
    use(node, value, point);
    if (variables.findOwn(value))
      link(node, variables.allStores(value), point);
    nodes()[node].outcomes.push_back(point);
  }

  void addPhi(const Instruction &phi, Id block) {
    for (size_t operand = 0; operand < phi.operands.size(); operand += 2)
      if (Id from = phi.operand(operand + 1); std::ranges::count(graph.predecessors[block], from))
        addOutcome(phi, phi.operand(operand), points.ofEdge(from, block));
  }

  void addSelect(const Instruction &select) {
    use(graph.numberOf(select), select.operand(0));
    std::optional<uint64_t> choice = foldedValue(index, select.operand(0), Folding::Literals);
    for (bool isFirst : {true, false})
      if (!choice || (*choice != 0) == isFirst)
        addOutcome(select, select.operand(isFirst ? 1 : 2), points.ofArm(select.result, isFirst));
  }

  /// The node of a function uses what it returns. The entry point's end uses the stage's outputs.
  void addReturn(const Instruction &end, Id block) {
    Id function = graph.functionOf.at(block);
    nodes()[graph.numberOf(end)].isEffect = true;
    if (end.opcode() == Op::OpReturnValue)
      use(graph.numberOf(index[function]), end.operand(0), points.ofBlock(block));
    else if (!graph.callers.contains(function))
      for (Id output : variables.outputs())
        link(graph.numberOf(end), variables.contentsAt(output, end, block));
  }

  /// The arguments of a pure function matter only as far as the result of that very call does.
  void addCall(const Instruction &call, Id block) {
    uint32_t node = graph.numberOf(call);
    Id callee = call.operand(0);
    bool isValue = isPure(callee);
    nodes()[node].isEffect = !isValue;
    size_t operand = 1;
    for (const Instruction &parameter : graph.shader.functions.at(callee))
      if (parameter.opcode() == Op::OpFunctionParameter) {
        Id argument = call.operand(operand++);
        uint32_t user = isValue ? node : graph.numberOf(parameter);
        use(user, argument, points.ofBlock(block));
        if (variables.findOwn(argument))
          link(user, variables.contentsAt(argument, call, block), points.ofBlock(block));
      }
  }

  Graph &graph;
  const Module &index;
  const instrument::CoveragePoints &points;
  Variables variables;
  std::map<Id, bool> pureFunctions;
};

} // namespace

Graph::Graph(const AnalyzedShader &shader) : shader(shader), index(shader.module), points(shader) {
  code.nodes.resize(index.instructions().size());
  std::set<Id> reachable = findReachable(shader, Folding::Literals);
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &label : body)
      if (reachable.contains(label.result))
        functionOf[label.result] = function;
  for (auto [block, function] : functionOf) {
    for (Id target : successorsOf(index, blockAt(index, block).back(), Folding::Literals))
      predecessors[target].push_back(block);
    for (const Instruction &instruction : blockAt(index, block))
      if (instruction.opcode() == Op::OpFunctionCall)
        callers[instruction.operand(0)].push_back(block);
  }
  Builder builder(*this);
  for (auto [block, function] : functionOf)
    for (const Instruction &instruction : blockAt(index, block))
      if (!index.isRemark(instruction) && !instruction.has(Trait::Variable))
        builder.add(instruction, block);
}

std::optional<Storage> Graph::storageOf(Id value) const {
  Id type = index[value].type;
  if (!type || index[type].opcode() != Op::OpTypePointer)
    return std::nullopt;
  return Storage(index[type].operand(0));
}

std::vector<Point> Graph::outcomesOf(Id block) const {
  std::vector<Point> outcomes;
  for (Id target : successorsOf(index, blockAt(index, block).back(), Folding::Literals))
    if (blockAt(index, target).back().opcode() != Op::OpUnreachable)
      outcomes.push_back(points.ofEdge(block, target));
  return outcomes;
}

} // namespace spvrt::changes

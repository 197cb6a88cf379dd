#include "spirv/repair/Rewrite.h"

#include "spirv/repair/Values.h"

#include <algorithm>

namespace spvrt::repair {
namespace {

using binary::Instruction;
using spv::Op;
using structurize::Edge;
using structurize::Node;

class Rewriter {
public:
  Rewriter(edit::Editor &editor, const binary::Module &module, const cfg::Function &function,
           const structurize::Graph &graph)
      : editor(editor), function(function), graph(graph), code(graph.size()),
        values(editor, module, function, graph, code) {}

  Result<> run() {
    for (Index block = 0; block < graph.size(); ++block)
      code[block].label =
          graph.isAdded(block) ? editor.newId() : function.blocks[block].label->result;
    for (Index block = 0; block < graph.size(); ++block)
      takeBody(block);
    for (Index block = 0; block < graph.size(); ++block)
      addTerminator(block);
    SPVRT_TRY(values.finish());
    replaceBlocks();
    return {};
  }

private:
  void take(std::span<const Instruction> instructions, std::list<Inst> &list) {
    for (const Instruction &instruction : instructions)
      list.splice(list.end(), editor.code, editor.positionOf(instruction));
  }

  void takeBody(Index block) {
    if (graph[block].body == kNone)
      return;
    const cfg::Block &source = function.blocks[graph[block].body];
    std::span<const Instruction> body(
        source.body.data(), source.mergeInstruction ? source.mergeInstruction : source.terminator);
    // Variables stay in the entry block.
    auto rest = std::ranges::find(body.rbegin(), body.rend(), Op::OpVariable, &Instruction::opcode);
    size_t variables = graph[block].body == 0 ? body.rend() - rest : 0;
    take(body.first(variables), code[0].body);
    take(body.subspan(variables), code[block].body);
  }

  /// The input's terminator, with each target replaced and the cases in the order of the edges.
  Inst retargeted(const Node &node) const {
    const Instruction &original = *function.blocks[node.terminator].terminator;
    Inst inst = edit::copyOf(original);
    if (node.isSwitch) {
      inst.operands = {original.operand(0)};
      for (const Edge &edge : node.edges) {
        if (edge.choice != 0)
          std::ranges::copy(original.operandWords(2 * size_t{edge.choice}),
                            std::back_inserter(inst.operands));
        inst.operands.push_back(code[edge.to].label);
      }
    } else {
      for (size_t index = node.edges.size() > 1; const Edge &edge : node.edges)
        inst.operands[index++] = code[edge.to].label;
    }
    if (!node.edges.empty())
      inst.ids.resize(inst.opcode == Op::OpBranch ? 0 : 1);
    return inst;
  }

  void addTerminator(Index block) {
    const Node &node = graph[block];
    std::list<Inst> &list = code[block].terminator;
    if (node.terminator != kNone) {
      list.push_back(retargeted(node));
    } else if (node.edges.empty()) {
      list.emplace_back(Op::OpUnreachable);
    } else if (node.selector == kNone) {
      list.emplace_back(Op::OpBranch, 0, 0, Words{code[node.edges[0].to].label});
    } else {
      addDispatch(block);
    }
  }

  void addDispatch(Index block) {
    const Node &node = graph[block];
    Words operands{0};
    for (const Edge &edge : node.edges) {
      if (node.isSwitch && operands.size() > 1)
        operands.push_back(edge.choice);
      operands.push_back(code[edge.to].label);
    }
    Inst *reader = &code[block].terminator.emplace_back(
        node.isSwitch ? Op::OpSwitch : Op::OpBranchConditional, 0, 0, operands);
    if (!node.isSwitch && graph.selectors[node.selector] > 2) {
      Id test = reader->operands[0] = editor.newId();
      reader = &code[block].body.emplace_back(Op::OpIEqual, editor.boolType(), test,
                                              Words{0, editor.constant(node.edges[0].choice)});
    }
    values.readSelector(block, reader->operands[0]);
  }

  /// Hints such as Unroll stay, unless a selection has become a loop.
  Inst mergeInstructionOf(const Node &node) const {
    bool isLoop = node.merge.continueTarget != kNone;
    Inst inst{isLoop ? Op::OpLoopMerge : Op::OpSelectionMerge, 0, 0, Words(isLoop ? 3 : 2)};
    if (node.declarer != kNone && function.blocks[node.declarer].isLoopHeader() == isLoop)
      inst = edit::copyOf(*function.blocks[node.declarer].mergeInstruction);
    inst.operands[0] = code[node.merge.block].label;
    if (isLoop)
      inst.operands[1] = code[node.merge.continueTarget].label;
    return inst;
  }

  /// The input's order, if no block was added and each comes after its dominators.
  std::vector<Index> blockOrder() const {
    std::vector<Index> order = graph.digraph(true).reversePostOrder();
    auto followsParent = [&](Index block) {
      return !graph.isAdded(block) &&
             (graph[block].parents.empty() || std::ranges::min(graph[block].parents) < block);
    };
    if (std::ranges::all_of(order, followsParent))
      std::ranges::sort(order);
    return order;
  }

  void replaceBlocks() {
    std::list<Inst> blocks;
    for (Index block : blockOrder()) {
      const Node &node = graph[block];
      blocks.emplace_back(Op::OpLabel, 0, code[block].label);
      blocks.splice(blocks.end(), code[block].phis);
      blocks.splice(blocks.end(), code[block].body);
      if (node.merge.block != kNone)
        blocks.push_back(mergeInstructionOf(node));
      blocks.splice(blocks.end(), code[block].terminator);
      if (node.terminator != kNone)
        for (const Instruction *outside : function.blocks[node.terminator].outside)
          if (outside > function.blocks[0].label)
            take({outside, 1}, blocks);
    }

    auto first = editor.positionOf(*function.blocks[0].label),
         end = editor.positionOf(function.instructions.back());
    std::set<Id> removed;
    for (const Inst &inst : std::ranges::subrange(first, end))
      removed.insert(inst.result);
    for (Index block = 0; block < function.blocks.size(); ++block)
      if (graph[block].isKept)
        removed.erase(code[block].label);
    editor.eraseResults(removed, editor.globals);
    editor.code.splice(editor.code.erase(first, end), blocks);
  }

  edit::Editor &editor;
  const cfg::Function &function;
  const structurize::Graph &graph;
  std::vector<Code> code;
  Values values;
};

} // namespace

Result<> rewrite(edit::Editor &editor, const binary::Module &module, const cfg::Function &function,
                 const structurize::Graph &graph) {
  return Rewriter(editor, module, function, graph).run();
}

} // namespace spvrt::repair

#include "prove/interface/Flow.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

using scalar::Arithmetic;
using scalar::kNone;
using scalar::Operation;
using scalar::Value;
using ScalarOp = scalar::Op;

/// The operations and the cells of a program, as one graph. Cells follow the operations.
struct Dependences {
  explicit Dependences(const Version &version)
      : program(version.program), firstCell(program.operations.size()) {
    sources.resize(firstCell + program.cells.size());
    for (const scalar::Program::Output &output : program.outputs)
      roots.push_back(firstCell + output.cell);
    for (size_t index = 0; index < program.blocks.size(); ++index) {
      const scalar::Block &block = program.blocks[index];
      if (!version.behavior.isReached[index])
        continue;
      if (block.condition != kNone)
        roots.push_back(block.condition);
      for (const scalar::Edge &edge : block.edges)
        for (auto [cell, value] : edge.moves)
          sources[firstCell + cell].push_back(value);
      for (uint32_t at = block.first; at < block.last; ++at)
        add(program.schedule[at]);
    }
  }

  void add(Value value) {
    const Operation &operation = program.operations[value];
    std::span<const Value> operands = program.operandsOf(operation);
    if (operation.escape != kNone)
      sources[firstCell + operation.escape].push_back(value);
    if (operation.op == ScalarOp::Set)
      program.forEachCell(
          operation, [&](uint32_t cell) { sources[firstCell + cell].push_back(operands.back()); });
    if (operation.op == ScalarOp::Get || operation.op == ScalarOp::Phi)
      program.forEachCell(operation,
                          [&](uint32_t cell) { sources[value].push_back(firstCell + cell); });
    else
      sources[value].assign(operands.begin(), operands.end());
    if (operation.op == ScalarOp::Get || operation.op == ScalarOp::Set)
      roots.insert(roots.end(), operands.begin(), operands.end() - (operation.op == ScalarOp::Set));
    if (operation.op == ScalarOp::Store ||
        (operation.op == ScalarOp::Call &&
         program.calls[operation.index].effect >= binary::Effect::Writes))
      roots.push_back(value);
  }

  bool isRelax(uint32_t node) const {
    return node < firstCell && program.operations[node].op == ScalarOp::Relax;
  }
  /// Whether it only passes on what its sources give.
  bool isCopy(uint32_t node) const {
    return node >= firstCell || program.operations[node].op == ScalarOp::Get ||
           program.operations[node].op == ScalarOp::Phi || isRelax(node);
  }

  const scalar::Program &program;
  uint32_t firstCell;
  std::vector<std::vector<uint32_t>> sources;
  std::vector<uint32_t> roots;
};

uint8_t ownTaintOf(const Operation &operation) {
  bool isArithmetic = operation.op == ScalarOp::Dot || (operation.op == ScalarOp::Arithmetic &&
                                                        operation.arithmetic >= Arithmetic::FAdd &&
                                                        operation.arithmetic <= Arithmetic::FDiv);
  return isArithmetic && !operation.isPrecise ? Flow::Contractible : 0;
}

} // namespace

Flow::Flow(const Version &version) {
  Dependences graph(version);
  const scalar::Program &program = version.program;
  size_t count = graph.sources.size();
  isUsed.resize(count);
  std::vector<std::vector<uint32_t>> copies(count);
  for (std::vector<uint32_t> pending = graph.roots; !pending.empty();) {
    uint32_t node = pending.back();
    pending.pop_back();
    if (isUsed[node])
      continue;
    isUsed[node] = true;
    for (uint32_t source : graph.sources[node]) {
      pending.push_back(source);
      if (graph.isCopy(node))
        copies[source].push_back(node);
    }
  }

  // The low bits say that a node may have a taint, and the high ones that it may lack it.
  std::vector<uint8_t> may(count);
  std::vector<uint32_t> pending;
  std::vector<bool> isRelaxedAfter(count);
  for (Value value = 0; value < graph.firstCell; ++value)
    if (const Operation &operation = program.operations[value];
        isUsed[value] && !graph.isCopy(value)) {
      uint8_t own = ownTaintOf(operation);
      may[value] = own | (~own & 3) << 4;
      pending.push_back(value);
    } else if (graph.isRelax(value)) {
      isRelaxedAfter[program.operandsOf(operation)[0]] = true;
    }
  while (!pending.empty()) {
    uint32_t node = pending.back();
    pending.pop_back();
    for (uint32_t copy : copies[node])
      if (uint8_t given = graph.isRelax(copy) ? (may[node] | Relaxed) & ~(Relaxed << 4) : may[node];
          (given & ~may[copy]) != 0) {
        may[copy] |= given;
        pending.push_back(copy);
      }
  }

  auto addUse = [&](Value operand, uint64_t user, uint8_t covered) {
    if (version.termsOf(operand).empty())
      return;
    Term term = version.termsOf(operand)[0].second;
    auto &[possible, sure] = taints[{term, user}];
    possible |= (may[operand] & 3) | covered;
    // What the rules have worked out or dropped cannot be contracted.
    prove::Node node = version.pair.graph[term];
    bool isComputed = node.kind == prove::Kind::Arithmetic || node.kind == prove::Kind::Dot;
    sure |= may[operand] & ~(may[operand] >> 4) & (isComputed ? 3 : Relaxed);
  };
  std::map<uint32_t, uint64_t> outputs;
  for (const scalar::Program::Output &output : program.outputs)
    outputs[output.cell] = output.key;
  for (Value value : program.schedule) {
    const Operation &operation = program.operations[value];
    std::span<const Value> operands = program.operandsOf(operation);
    if (auto output = outputs.find(operation.index);
        operation.op == ScalarOp::Set && output != outputs.end())
      addUse(operands.back(), ~output->second, 0);
    bool computes = operation.op == ScalarOp::Arithmetic || operation.op == ScalarOp::Dot ||
                    operation.op == ScalarOp::Store;
    if (computes && isUsed[value] && !version.termsOf(value).empty())
      for (Value operand : operands)
        addUse(operand, version.termsOf(value)[0].second, isRelaxedAfter[value] ? Relaxed : 0);
  }
}

Term findUseThatGains(const Flow &original, const Flow &second, Flow::Taint taint) {
  for (const auto &[use, now] : second.taints)
    if (auto old = original.taints.find(use); (now.second & taint) != 0 &&
                                              old != original.taints.end() &&
                                              (old->second.first & taint) == 0)
      return use.first;
  return prove::kNoTerm;
}

} // namespace spvrt::interface

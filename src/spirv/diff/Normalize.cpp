#include "spirv/diff/Program.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <memory_resource>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

namespace spvrt::graph {
namespace {

using spv::Op;

bool isDecoration(const Node &node) {
  return node.opcode == Op::OpDecorate || node.opcode == Op::OpDecorateString ||
         node.opcode == Op::OpDecorateId;
}

/// Whether the node only says something about its first operand.
bool isAttachment(const Node &node) { return isDecoration(node) || node.opcode == Op::OpName; }

bool isConstant(const Node &node) {
  return isTypeOrConstant(node) &&
         !std::string_view(spvOpcodeString(static_cast<uint32_t>(node.opcode))).starts_with("Type");
}

void appendSized(Words &key, WordSpan words) {
  key.push_back(static_cast<uint32_t>(words.size()));
  key.insert(key.end(), words.begin(), words.end());
}

class Normalizer {
public:
  explicit Normalizer(Program &program)
      : program(program), dead(program.size()), visited(program.size()) {}

  void run() {
    // A large program does not fit in the cache, so it is scanned as seldom as possible.
    std::vector<NodeId> functions, phis;
    for (NodeId id = 0; id < program.size(); ++id) {
      const Node &node = program[id];
      if (node.parent == kNoNode && !node.children.empty())
        functions.push_back(id);
      else if (node.opcode == Op::OpPhi)
        phis.push_back(id);
      else if (isAttachment(node) || node.opcode == Op::OpGroupDecorate)
        attachments.push_back(id);
      else if (node.opcode == Op::OpString || isConstant(node))
        mergeable.push_back(id);
    }
    for (NodeId function : functions)
      orderBlocks(function);
    mergeDuplicates();
    for (NodeId phi : phis)
      orderEntries(program[phi]);
    markKept();
  }

private:
  /// Lists the live blocks in an order that depends only on branches and merge declarations.
  void orderBlocks(NodeId function) {
    std::vector<NodeId> declared = std::move(program[function].children);
    std::vector<NodeId> &ordered = program[function].children;
    ordered.clear();
    bool isEntry = true;
    for (NodeId child : declared) {
      if (!program[child].isLabel())
        ordered.push_back(child);
      else if (std::exchange(isEntry, false))
        appendReachable(child, ordered);
      else if (!visited[child])
        killBlock(child);
    }
    number(function);
  }

  void appendReachable(NodeId entry, std::vector<NodeId> &ordered) {
    visited[entry] = true;
    ordered.push_back(entry);
    for (size_t next = ordered.size() - 1; next < ordered.size(); ++next) {
      number(ordered[next]);
      for (NodeId instruction : program[ordered[next]].children) {
        if (program[instruction].opcode == Op::OpPhi)
          continue;
        for (NodeId target : program[instruction].operands) {
          const Node &label = program[target];
          if (label.isLabel() && label.parent == program[entry].parent && !visited[target]) {
            visited[target] = true;
            ordered.push_back(target);
          }
        }
      }
    }
  }

  void number(NodeId parent) {
    uint32_t position = 0;
    for (NodeId child : program[parent].children)
      program[child].position = position++;
  }

  /// An unreachable merge block may still use a value of this block, which then stands alone.
  void killBlock(NodeId label) {
    for (NodeId instruction : std::exchange(program[label].children, {})) {
      dead[instruction] = true;
      program[instruction].parent = kNoNode;
    }
    dead[label] = true;
    program[label].parent = kNoNode;
  }

  /// Makes a phi's entries a set, without those from dead blocks.
  void orderEntries(Node &phi) {
    entries.clear();
    for (size_t i = 1; i + 1 < phi.operands.size(); i += 2)
      if (NodeId parent = phi.operands[i + 1]; !dead[parent])
        entries.emplace_back(program[parent].position, parent, phi.operands[i]);
    std::ranges::sort(entries);
    entries.erase(std::ranges::unique(entries).begin(), entries.end());
    phi.operands.resize(1);
    for (auto [position, parent, value] : entries)
      phi.operands.insert(phi.operands.end(), {value, parent});
    phi.literals.assign(phi.operands.size() + 1, 0);
  }

  /// Points all uses of equal constants, and of equal strings, at the first of them.
  void mergeDuplicates() {
    std::vector<NodeId> first(program.size());
    std::iota(first.begin(), first.end(), 0);
    std::unordered_map<NodeId, std::multiset<Words>> decorations = decorationsOfConstants();
    std::pmr::monotonic_buffer_resource memory;
    std::pmr::unordered_map<std::pmr::string, NodeId> known(mergeable.size(), &memory);
    Words key;
    bool merged = false;
    for (NodeId id : mergeable) {
      Node &node = program[id];
      if (dead[id])
        continue;
      NodeId file = node.line.file == kNoNode ? kNoNode : first[node.line.file];
      key = {static_cast<uint32_t>(node.opcode), file, node.line.line, node.line.column};
      appendSized(key, node.literals);
      for (NodeId operand : node.operands)
        key.push_back(first[operand]);
      if (auto found = decorations.find(id); found != decorations.end())
        for (const Words &decoration : found->second)
          appendSized(key, decoration);
      first[id] = known.emplace(asBytes(key), id).first->second;
      merged |= first[id] != id;
    }

    std::set<std::pair<NodeId, Words>> names;
    for (NodeId id : attachments) {
      const Node &node = program[id];
      if (isAttachment(node) && isConstant(program[node.operands[0]])) {
        NodeId target = node.operands[0];
        dead[id] = isDecoration(node) ? first[target] != target
                                      : !names.emplace(first[target], node.literals).second;
      }
    }
    for (NodeId id = 0; merged && id < program.size(); ++id)
      for (NodeId &operand : program[id].operands)
        operand = first[operand];
  }

  std::unordered_map<NodeId, std::multiset<Words>> decorationsOfConstants() const {
    std::unordered_map<NodeId, std::multiset<Words>> result;
    for (NodeId id : attachments) {
      const Node &node = program[id];
      if (isDecoration(node) && isConstant(program[node.operands[0]])) {
        Words decoration = node.literals;
        decoration.insert(decoration.end(), node.operands.begin() + 1, node.operands.end());
        result[node.operands[0]].insert(std::move(decoration));
      } else if (node.opcode == Op::OpGroupDecorate) {
        for (NodeId target : node.operands) // A member of a group is never merged.
          result[target].insert(Words{kNoNode, target});
      }
    }
    return result;
  }

  void markKept() {
    std::vector<NodeId> pending;
    auto keep = [&](NodeId id) {
      if (!std::exchange(program[id].kept, true))
        pending.push_back(id);
    };
    for (NodeId id = 0; id < program.size(); ++id) {
      const Node &node = program[id];
      if (!dead[id] && !isTypeOrConstant(node) && !(isAttachment(node) && dead[node.operands[0]]))
        keep(id);
      while (!pending.empty()) {
        NodeId next = pending.back();
        pending.pop_back();
        std::ranges::for_each(program[next].operands, keep);
      }
    }
  }

  Program &program;
  std::vector<bool> dead;
  std::vector<bool> visited;
  /// Names and decorations, and the constants and strings.
  std::vector<NodeId> attachments, mergeable;
  /// The position of a phi's parent, the parent, and the value.
  std::vector<std::tuple<uint32_t, NodeId, NodeId>> entries;
};

} // namespace

void normalize(Program &program) { Normalizer(program).run(); }

} // namespace spvrt::graph

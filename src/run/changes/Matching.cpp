// Pairs the instructions of two versions, as diff pairs lines.

#include "run/changes/Align.h"
#include "run/changes/Changes.h"

#include <algorithm>

namespace spvrt::changes {
namespace {

/// The instructions in a version's functions.
struct Code {
  explicit Code(const Side &side) : index(side.index) {
    std::vector<uint64_t> hashes = hashInstructions(index);
    while (declarations < hashes.size() && hashes[declarations] == 0)
      ++declarations;
    // In the order of the calls, so that a function may move and change its name.
    std::vector<Id> pending{side.entry};
    for (const Instruction &instruction : index.instructions())
      if (instruction.opcode() == Op::OpEntryPoint && side.entry == 0)
        pending.insert(pending.begin(), instruction.operand(1));
    for (std::set<Id> seen{0}; !pending.empty();) {
      Id function = pending.back();
      pending.pop_back();
      if (!seen.insert(function).second)
        continue;
      auto callees = std::ssize(pending);
      for (size_t number = numberOf(function); at(number).opcode() != Op::OpFunctionEnd; ++number) {
        if (hashes[number - 1] == 0)
          continue;
        numbers.push_back(number);
        shapes.push_back(hashes[number - 1]);
        withText.push_back(shapes.back() ^ (side.hashText ? side.hashText(number) : 0));
        for (size_t operand = 0; operand < at(number).operands.size(); ++operand)
          if (Id id = at(number).operand(operand);
              at(number).operands[operand].isId() && index[id].opcode() == Op::OpFunction)
            pending.push_back(id);
      }
      std::reverse(pending.begin() + callees, pending.end());
    }
  }

  const Instruction &at(size_t number) const { return index.instructions()[number - 1]; }
  size_t numberOf(Id id) const { return &index[id] - index.instructions().data() + 1; }

  /// Whether an id is known only by how it is used, and not by how it is computed.
  bool isNamed(Id id) const {
    return index[id].has(Trait::Variable) || isSignature(numberOf(id)) ||
           index[id].opcode() == Op::OpLabel;
  }

  bool isSignature(size_t number) const {
    return at(number).opcode() == Op::OpFunction || at(number).opcode() == Op::OpFunctionParameter;
  }

  const Module &index;
  /// The number of the last declaration.
  size_t declarations = 0;
  std::vector<size_t> numbers;
  std::vector<uint64_t> shapes, withText;
};

class Matching {
public:
  Matching(const Side &first, const Side &second) : code{Code(first), Code(second)} {
    size_t x = 0, y = 0;
    for (auto [nextX, nextY] : align(code[0].withText, code[1].withText)) {
      alignShapes(x, nextX, y, nextY);
      pair(nextX, nextY);
      x = nextX + 1;
      y = nextY + 1;
    }
    alignShapes(x, code[0].shapes.size(), y, code[1].shapes.size());
    pairNames();
  }

  Changes changes() const {
    Changes result{.partners = partners[0]};
    for (size_t side : {0, 1})
      for (size_t number : code[side].numbers) {
        if (code[side].isSignature(number)) // The calls and the uses show how those differ.
          continue;
        auto partner = partners[side].find(number);
        if (partner == partners[side].end() || !(side == 0 ? usesTheSame(number, partner->second)
                                                           : usesTheSame(partner->second, number)))
          result.changed[side].push_back(number);
        else if (usesUnpaired(side, number))
          result.users[side].push_back(number);
      }
    for (auto [first, second] : names)
      if (code[0].index[first].has(Trait::Variable))
        result.keptVariables.insert(first);
    for (size_t number : result.changed[0])
      if (code[0].at(number).opcode() == Op::OpStore && partners[0].contains(number) &&
          isTheSame(operandsOf(number, partners[0].at(number)).front()))
        result.storesInPlace.insert(number);
    for (size_t side : {0, 1}) {
      std::ranges::sort(result.changed[side]);
      std::ranges::sort(result.users[side]);
    }
    return result;
  }

private:
  void pair(size_t x, size_t y) {
    partners[0][code[0].numbers[x]] = code[1].numbers[y];
    partners[1][code[1].numbers[y]] = code[0].numbers[x];
  }

  void alignShapes(size_t x, size_t endX, size_t y, size_t endY) {
    for (auto [stepX, stepY] : align(std::span(code[0].shapes).subspan(x, endX - x),
                                     std::span(code[1].shapes).subspan(y, endY - y)))
      pair(x + stepX, y + stepY);
  }

  /// The ids that two partners have in the same places, and their own if they are labels.
  std::vector<std::pair<Id, Id>> operandsOf(size_t first, size_t second) const {
    const Instruction &a = code[0].at(first), &b = code[1].at(second);
    std::vector<std::pair<Id, Id>> ids;
    if (a.opcode() == Op::OpLabel)
      ids.emplace_back(a.result, b.result);
    for (size_t at = 0; at < std::min(a.operands.size(), b.operands.size()); ++at)
      if (a.operands[at].isId() && b.operands[at].isId())
        ids.emplace_back(a.operand(at), b.operand(at));
    return ids;
  }

  /// A function or a parameter answers to its partner. A variable or a block answers to the one
  /// that most often stands in its place.
  void pairNames() {
    std::map<std::pair<Id, Id>, size_t> votes;
    for (auto [first, second] : partners[0]) {
      if (code[0].isSignature(first))
        names.emplace(code[0].at(first).result, code[1].at(second).result);
      // A block's own code outweighs one branch to it.
      size_t weight = code[0].at(first).opcode() == Op::OpLabel ? 2 : 1;
      for (auto [a, b] : operandsOf(first, second))
        if (code[0].isNamed(a) && code[1].isNamed(b) &&
            code[0].index[a].opcode() == code[1].index[b].opcode() &&
            !code[0].isSignature(code[0].numberOf(a))) {
          std::string name = code[0].index.name(a);
          votes[{a, b}] += !name.empty() && name == code[1].index.name(b) ? 3 : weight;
        }
    }
    std::multimap<size_t, std::pair<Id, Id>, std::greater<>> ranked;
    for (auto [ids, count] : votes)
      ranked.emplace(count, ids);
    std::set<Id> taken;
    for (auto [count, ids] : ranked)
      if (!names.contains(ids.first) && taken.insert(ids.second).second)
        names.insert(ids);
  }

  bool isTheSame(std::pair<Id, Id> ids) const {
    auto [a, b] = ids;
    if (code[0].isNamed(a) || code[1].isNamed(b))
      return names.contains(a) && names.at(a) == b;
    auto partner = partners[0].find(code[0].numberOf(a));
    return partner == partners[0].end() ? !partners[1].contains(code[1].numberOf(b))
                                        : partner->second == code[1].numberOf(b);
  }

  bool usesTheSame(size_t first, size_t second) const {
    return std::ranges::all_of(operandsOf(first, second), [&](auto ids) { return isTheSame(ids); });
  }

  bool usesUnpaired(size_t side, size_t number) const {
    const Instruction &instruction = code[side].at(number);
    return std::ranges::any_of(instruction.operands, [&](const binary::Operand &operand) {
      if (!operand.isId() || code[side].isNamed(instruction.words[operand.offset]))
        return false;
      size_t used = code[side].numberOf(instruction.words[operand.offset]);
      return used > code[side].declarations && !partners[side].contains(used);
    });
  }

  std::array<Code, 2> code;
  std::array<std::map<size_t, size_t>, 2> partners;
  std::map<Id, Id> names;
};

} // namespace

Changes findChanges(const Side &first, const Side &second) {
  return Matching(first, second).changes();
}

} // namespace spvrt::changes

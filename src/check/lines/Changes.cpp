#include "check/lines/Changes.h"

#include "check/lines/Align.h"
#include "run/instrument/Instrument.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt::lines {
namespace {

using binary::Id;
using binary::Instruction;
using spv::Op;

/// The instructions in a version's blocks.
struct Code {
  explicit Code(const Version &version) : index(version.index) {
    std::vector<uint64_t> hashes = instrument::hashInstructions(index);
    // By name, so that a function may move.
    std::map<std::string, std::vector<size_t>> functions;
    std::vector<size_t> *body = nullptr;
    for (size_t number = 1; number <= hashes.size(); ++number)
      if (const Instruction &instruction = at(number); instruction.opcode() == Op::OpFunction)
        body = &functions[index.name(instruction.result)];
      else if (body && hashes[number - 1] != 0)
        body->push_back(number);
    Place last;
    uint64_t text = 0;
    for (const auto &[name, own] : functions)
      for (size_t number : own) {
        if (Place place = version.table.placeOf(number); place != std::exchange(last, place))
          text = place.line == 0 ? 0 : hashOf(version.table.textAt(place));
        numbers.push_back(number);
        shapes.push_back(hashes[number - 1]);
        withText.push_back(hashes[number - 1] ^ text);
      }
  }

  const Instruction &at(size_t number) const { return index.module().instructions()[number - 1]; }
  size_t numberOf(Id id) const { return &index[id] - index.module().instructions().data() + 1; }

  /// Whether an id is known only by how it is used, and not by how it is computed.
  bool isNamed(Id id) const {
    Op op = index[id].opcode();
    return harness::isVariable(index[id]) || op == Op::OpFunctionParameter ||
           op == Op::OpFunction || op == Op::OpLabel;
  }

  const harness::Index &index;
  std::vector<size_t> numbers;
  std::vector<uint64_t> shapes, withText;
};

class Matching {
public:
  Matching(const Version &first, const Version &second) : code{Code(first), Code(second)} {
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
        auto partner = partners[side].find(number);
        if (partner == partners[side].end() || !(side == 0 ? usesTheSame(number, partner->second)
                                                           : usesTheSame(partner->second, number)))
          result.changed[side].push_back(number);
      }
    for (std::vector<size_t> &numbers : result.changed)
      std::ranges::sort(numbers);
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

  /// The ids that two partners have in the same places.
  std::vector<std::pair<Id, Id>> operandsOf(size_t first, size_t second) const {
    const Instruction &a = code[0].at(first), &b = code[1].at(second);
    std::vector<std::pair<Id, Id>> ids;
    for (size_t at = 0; at < std::min(a.operands.size(), b.operands.size()); ++at)
      if (a.operands[at].isId() && b.operands[at].isId())
        ids.emplace_back(a.operand(at), b.operand(at));
    return ids;
  }

  /// A variable, function or block answers to the one that most often stands in its place.
  void pairNames() {
    std::map<std::pair<Id, Id>, size_t> votes;
    for (auto [first, second] : partners[0]) {
      std::vector<std::pair<Id, Id>> ids = operandsOf(first, second);
      if (code[0].at(first).opcode() == Op::OpLabel && code[1].at(second).opcode() == Op::OpLabel)
        ids.emplace_back(code[0].at(first).result, code[1].at(second).result);
      for (auto [a, b] : ids)
        if (code[0].isNamed(a) && code[1].isNamed(b)) {
          std::string name = code[0].index.name(a);
          votes[{a, b}] += !name.empty() && name == code[1].index.name(b) ? 3 : 1;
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

  bool usesTheSame(size_t first, size_t second) const {
    return std::ranges::all_of(operandsOf(first, second), [&](std::pair<Id, Id> ids) {
      auto [a, b] = ids;
      if (code[0].isNamed(a) || code[1].isNamed(b))
        return names.contains(a) && names.at(a) == b;
      auto partner = partners[0].find(code[0].numberOf(a));
      return partner == partners[0].end() ? !partners[1].contains(code[1].numberOf(b))
                                          : partner->second == code[1].numberOf(b);
    });
  }

  std::array<Code, 2> code;
  std::array<std::map<size_t, size_t>, 2> partners;
  std::map<Id, Id> names;
};

} // namespace

Changes findChanges(const Version &first, const Version &second) {
  return Matching(first, second).changes();
}

} // namespace spvrt::lines

#include "check/lines/Locate.h"

#include <algorithm>
#include <set>

namespace spvrt::lines {
namespace {

using Role = SourceLine::Role;
using spv::Op;

/// Of each role and version. More would not point anywhere.
constexpr size_t kMostLines = 50;

/// The numbers of a block's instructions: the first, and one more than the last.
std::pair<size_t, size_t> rangeOf(const ModuleWithLines &version, uint32_t label) {
  std::span<const binary::Instruction> all = version.index.instructions();
  const binary::Instruction *first = version.index.module().definition(label), *last = first;
  if (!first || first->opcode() != Op::OpLabel) // The harness has added it.
    return {};
  while (last->spec->role != binary::Role::Terminator)
    ++last;
  return {first - all.data() + 1, last - all.data() + 2};
}

std::optional<size_t> firstWithLine(const ModuleWithLines &version, uint32_t label) {
  for (auto [number, end] = rangeOf(version, label); number < end; ++number)
    if (version.table.placeOf(number).line != 0)
      return number;
  return std::nullopt;
}

class Locator {
public:
  Locator(Verdict &verdict, Relation relation,
          const std::function<const ModuleWithLines &(size_t)> &version)
      : verdict(verdict), relation(relation), version(version) {}

  void run() {
    addChanged();
    for (bool isSecond : {false, true}) {
      const run::Trace &trace = verdict.traces[isSecond];
      if (trace.store == 0U)
        verdict.lines.push_back({Role::Unwritten, isSecond});
      else if (trace.store)
        add(verdict.lines, Role::Store, isSecond, *trace.store);
      for (uint32_t instruction : trace.faults)
        add(verdict.lines, Role::Fault, isSecond, instruction);
    }
    addSuspects(false);
    if (verdict.lines.empty())
      addSuspects(true);
    if (verdict.evidence.blocks[0].empty())
      return;
    addUnreached();
    if (relation != Relation::Recompiled)
      addCoverage();
  }

private:
  const Changes &changes() {
    if (!knownChanges)
      knownChanges = findChanges(version(0), version(1));
    return *knownChanges;
  }

  /// Does nothing if the instruction has no line, or that line is there in this role.
  void add(std::vector<SourceLine> &lines, Role role, bool isSecond, size_t instruction) {
    std::optional<SourceLine> line = version(isSecond).table.lineOf(instruction, role, isSecond);
    // Each version has a store of its own to name.
    bool isShared = relation == Relation::Transformed && role != Role::Store;
    if (line && named.emplace(role, isSecond && !isShared, line->place()).second)
      lines.push_back(std::move(*line));
  }

  void addChanged() {
    if (relation == Relation::Recompiled || verdict.traces[0].blocks.empty())
      return;
    addChanged(false);
    if (verdict.lines.empty())
      addChanged(true);
  }

  /// A jump that only ends a block has the line of the statement before it, which has not changed
  /// with the block's place. So those count only if nothing else does.
  void addChanged(bool withEndings) {
    for (bool isSecond : {false, true}) {
      const ModuleWithLines &own = version(isSecond);
      std::vector<bool> ran(own.index.instructions().size() + 1);
      for (uint32_t label : verdict.traces[isSecond].blocks)
        for (auto [number, end] = rangeOf(own, label); number < end; ++number)
          ran[number] = true;
      size_t limit = verdict.lines.size() + kMostLines;
      for (size_t number : changes().changed[isSecond])
        if (ran[number] && verdict.lines.size() < limit && (withEndings || !isEnding(own, number)))
          add(verdict.lines, Role::Changed, isSecond, number);
    }
  }

  void addSuspects(bool withEndings) {
    Role role = verdict.kind == Kind::ChangedCodeNotRun ? Role::Unreached
                : verdict.kind == Kind::NotProved       ? Role::Parting
                                                        : Role::Changed;
    for (bool isSecond : {false, true}) {
      std::vector<uint32_t> numbers = verdict.traces[isSecond].suspects;
      std::ranges::sort(numbers);
      size_t limit = verdict.lines.size() + kMostLines;
      for (uint32_t number : numbers)
        if (number != 0 && verdict.lines.size() < limit &&
            (withEndings || !isEnding(version(isSecond), number)))
          add(verdict.lines, role, isSecond, withLine(version(isSecond), number));
    }
  }

  /// A label has no line, so the first instruction of its block that has one stands for it.
  static size_t withLine(const ModuleWithLines &version, size_t number) {
    const binary::Instruction &instruction = version.index.instructions()[number - 1];
    if (instruction.opcode() != Op::OpLabel)
      return number;
    return firstWithLine(version, instruction.result).value_or(number);
  }

  static bool isEnding(const ModuleWithLines &version, size_t number) {
    std::span<const binary::Instruction> all = version.index.instructions();
    Op op = all[number - 1].opcode(), before = all[number - 2].opcode();
    return op == Op::OpLabel ||
           (op == Op::OpBranch && before != Op::OpLine && !all[number - 2].isExtInst() &&
            version.table.placeOf(number) == version.table.placeOf(number - 1));
  }

  void addUnreached() {
    // The version of each, and its first instruction that has a line.
    std::set<std::pair<bool, size_t>> blocks;
    for (bool isSecond : {false, true})
      for (auto [label, wasEntered] : verdict.evidence.blocks[isSecond])
        if (auto number = wasEntered ? std::nullopt : firstWithLine(version(isSecond), label))
          blocks.emplace(isSecond, *number);
    named.clear();
    std::vector<SourceLine> &unreached = verdict.evidence.unreached.emplace();
    for (auto [isSecond, number] : blocks)
      add(unreached, Role::Unreached, isSecond, number);
  }

  void addCoverage() {
    const auto &blocks = verdict.evidence.blocks;
    for (bool isSecond : {false, true})
      for (auto [label, wasEntered] : blocks[isSecond]) {
        if (isSecond && relation != Relation::OtherSource)
          break;
        for (auto [number, end] = rangeOf(version(isSecond), label); number < end; ++number) {
          cover(version(isSecond).table, number, wasEntered);
          // The same program is measured only once.
          if (relation == Relation::OtherSource && blocks[1].empty() &&
              changes().partners.contains(number))
            cover(version(1).table, changes().partners.at(number), wasEntered);
        }
      }
  }

  void cover(const LineTable &table, size_t instruction, bool ran) {
    if (SourcePosition place = table.placeOf(instruction); place.line != 0) {
      run::Reach reach = ran ? run::Reach::Ran : run::Reach::Missed;
      auto &lines = verdict.evidence.coverage[table.files()[place.file].name];
      if (auto [known, isNew] = lines.try_emplace(place.line, reach); known->second != reach)
        known->second = run::Reach::Partly;
    }
  }

  Verdict &verdict;
  Relation relation;
  const std::function<const ModuleWithLines &(size_t)> &version;
  std::optional<Changes> knownChanges;
  std::set<std::tuple<Role, bool, std::string>> named;
};

} // namespace

void locateRun(Verdict &verdict, Relation relation,
               const std::function<const ModuleWithLines &(size_t)> &version) {
  Locator(verdict, relation, version).run();
}

} // namespace spvrt::lines

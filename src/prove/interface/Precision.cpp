// The decorations that say how exactly a value is computed. They are compared term by term where
// both versions compute the same, and else for each kind of operation.

#include "prove/interface/Flow.h"
#include "prove/interface/Version.h"
#include "support/Format.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace spvrt::interface {
namespace {

using prove::Kind;
using prove::Node;
using prove::Terms;
using scalar::Arithmetic;

/// What the operations that give one term say.
struct Marks {
  bool isPrecise = false, isImprecise = false, isRelaxed = false;
  /// FPRoundingMode and FPFastMathMode, in words.
  std::set<std::string> modes;
};

std::string nameOperation(const prove::Graph &graph, const Node &node) {
  if (node.kind == Kind::Dot || node.op == Arithmetic::FMul)
    return "a multiplication";
  if (node.kind == Kind::Call)
    return graph.callOf(node).opcode == Op::OpExtInst ? "a function" : "an operation";
  if (node.op == Arithmetic::FAdd || node.op == Arithmetic::FSub)
    return "an addition";
  if (node.op >= Arithmetic::FDiv && node.op <= Arithmetic::FMod)
    return "a division";
  return node.op == Arithmetic::FConvert ? "a conversion"
                                         : std::string(scalar::infoOf(node.op).name);
}

/// Whether an operation may be fused with another, or be made of several that may.
bool canContract(const prove::Graph &graph, const Node &node) {
  if (node.kind == Kind::Call)
    return graph.callOf(node).effect == binary::Effect::None && !graph.callOf(node).isConvergent;
  return node.kind == Kind::Dot || (node.kind == Kind::Arithmetic &&
                                    ((node.op >= Arithmetic::FAdd && node.op <= Arithmetic::Fma) ||
                                     scalar::isApproximate(node.op)));
}

std::map<Term, Marks> findMarks(const Version &version, const Flow &flow) {
  const prove::Graph &graph = version.pair.graph;
  std::map<Term, Marks> marks;
  for (auto [value, given] : version.behavior.trace) {
    const scalar::Operation &operation = version.program.operations[value];
    Term term = graph[given].is(Arithmetic::FNeg) ? graph[given].operands[0] : given;
    if (flow.isUsed[value])
      marks[given].isRelaxed |= operation.op == scalar::Op::Relax;
    if (operation.op != scalar::Op::Arithmetic && operation.op != scalar::Op::Dot &&
        operation.op != scalar::Op::Call)
      continue;
    for (const auto &each : version.declared.decorations(version.instructionOf(value).result))
      if (each.kind == Decoration::FPRoundingMode)
        marks[term].modes.insert("FPRoundingMode " +
                                 enumerantName("FPRoundingMode", each.arguments[0]));
      else if (each.kind == Decoration::FPFastMathMode)
        marks[term].modes.insert(formatted("FPFastMathMode {:#x}", each.arguments[0]));
    // An operation that a rule has dropped, such as a product with 1, says nothing of its operand.
    auto isOperand = [&](scalar::Value operand) {
      return std::ranges::any_of(version.termsOf(operand), [&](auto step) {
        return step.second == term ||
               (step.second != given && graph[step.second].is(Arithmetic::FNeg) &&
                graph[step.second].operands[0] == term) ||
               step.second == given;
      });
    };
    if (canContract(graph, graph[term]) &&
        std::ranges::none_of(version.program.operandsOf(operation), isOperand))
      (operation.isPrecise ? marks[term].isPrecise : marks[term].isImprecise) = true;
  }
  return marks;
}

bool hasAnyMark(const Version &version) {
  return std::ranges::any_of(version.declared.globals(), [](const Instruction &each) {
    if (each.opcode() != Op::OpDecorate && each.opcode() != Op::OpMemberDecorate)
      return false;
    auto kind = Decoration(each.operand(each.opcode() == Op::OpDecorate ? 1 : 2));
    return kind == Decoration::NoContraction || kind == Decoration::RelaxedPrecision ||
           kind == Decoration::FPRoundingMode || kind == Decoration::FPFastMathMode;
  });
}

class Comparison {
public:
  Comparison(const Version &original, const Version &second, Congruent congruent, Changes &changes)
      : original(original), second(second), graph(original.pair.graph), changes(changes),
        flows{Flow(original), Flow(second)}, before(findMarks(original, flows[0])),
        after(findMarks(second, flows[1])) {
    for (auto [a, b] : congruent)
      if (original.isLive(a) && second.isLive(b)) {
        partners.emplace(b, a);
        matched.insert(a);
      }
  }

  void compareContraction() {
    if (Term term = findUseThatGains(flows[0], flows[1], Flow::Contractible))
      return report(second, term, "loses NoContraction");
    struct Counts {
      size_t precise = 0, imprecise = 0;
      Term example = prove::kNoTerm;
    };
    std::map<std::string, Counts> oldOnly, newOnly;
    for (const auto &[term, old] : before)
      if (original.isLive(term) && !second.isLive(term) && !matched.contains(term)) {
        Counts &counts = oldOnly[nameOperation(graph, graph[term])];
        counts.precise += old.isPrecise;
        counts.imprecise += old.isImprecise;
      }
    for (const auto &[term, now] : after) {
      if (!second.isLive(term) || !now.isImprecise)
        continue;
      std::vector<Term> olds = counterpartsOf(term);
      for (Term each : olds)
        if (const Marks &old = before[each]; old.isPrecise && (!old.isImprecise || !now.isPrecise))
          return report(second, term, "loses NoContraction");
      if (olds.empty())
        newOnly[nameOperation(graph, graph[term])].example = term;
    }
    for (const auto &[term, now] : after)
      if (second.isLive(term) && now.isPrecise && counterpartsOf(term).empty())
        ++newOnly[nameOperation(graph, graph[term])].precise;
    for (const auto &[kind, now] : newOnly)
      if (const Counts &old = oldOnly[kind];
          now.example && old.precise != 0 && (old.imprecise == 0 || now.precise == 0))
        return report(second, now.example, "loses NoContraction");
  }

  void compareModes() {
    auto modesOf = [&](const Version &version, const std::map<Term, Marks> &marks) {
      std::map<std::pair<std::string, std::string>, Term> modes;
      for (const auto &[term, own] : marks)
        for (const std::string &mode : own.modes)
          if (version.isLive(term))
            modes[{nameOperation(graph, graph[term]), mode}] = term;
      return modes;
    };
    auto old = modesOf(original, before), now = modesOf(second, after);
    for (const auto &[key, term] : old)
      if (!now.contains(key))
        return report(original, term, "loses " + key.second);
    for (const auto &[key, term] : now)
      if (!old.contains(key))
        return report(second, term, "gains " + key.second);
  }

  void compareRelaxation() {
    bool hasRelaxed = false, hasRelaxedOwn = false;
    for (const auto &[term, old] : before) {
      hasRelaxed |= old.isRelaxed;
      hasRelaxedOwn |= old.isRelaxed && !after.contains(term);
    }
    auto report = [&](Term term) {
      changes.add(formatted("a value{} gains RelaxedPrecision", findDestination(second, term)),
                  hasRelaxed ? Change::Effect::MoreRelaxed : Change::Effect::Behavior);
    };
    for (const auto &[term, now] : after) {
      if (!now.isRelaxed || isNarrow(term))
        continue;
      std::vector<Term> olds = before.contains(term) ? std::vector{term} : counterpartsOf(term);
      if (olds.empty() ? !hasRelaxedOwn && !isSumOfNarrow(term)
                       : std::ranges::none_of(olds, [&](Term old) { return isNarrow(old); }))
        return report(term);
    }
    if (Term term = findUseThatGains(flows[0], flows[1], Flow::Relaxed);
        term && !isNarrow(term, false))
      report(term);
  }

private:
  /// The terms of the original that are, or are known to equal, one of the second version.
  std::vector<Term> counterpartsOf(Term term) const {
    if (original.isLive(term))
      return {term};
    std::vector<Term> olds;
    for (auto [at, end] = partners.equal_range(term); at != end; ++at)
      olds.push_back(at->second);
    return olds;
  }

  /// Whether it has no more bits to lose than the original lets it: it is relaxed there, a small
  /// constant, a choice among such values, or a small integer that is made from the built-ins of a
  /// subgroup.
  bool isNarrow(Term root, bool trustsOriginal = true) const {
    std::set<Term> &known = knownNarrow[trustsOriginal];
    std::set<Term> visited;
    for (Terms pending{root}; !pending.empty();) {
      Term term = pending.back();
      pending.pop_back();
      auto old = before.find(term);
      if ((trustsOriginal && old != before.end() && old->second.isRelaxed) ||
          known.contains(term) || !visited.insert(term).second)
        continue;
      Terms choices = choicesOf(term);
      if (choices.empty() && !isSmallConstant(term) && graph.kindOf(term) != Kind::Undefined &&
          !isOfSubgroup(term))
        return false;
      pending.insert(pending.end(), choices.begin(), choices.end());
    }
    known.merge(visited);
    return true;
  }

  /// The values that a merge, a pick or a value that a loop carries can take. None for other terms.
  Terms choicesOf(Term term) const {
    Node node = graph[term];
    Terms choices;
    if (node.kind == Kind::Merge) {
      for (size_t index = 0; index < node.operands.size(); index += 2)
        choices.push_back(node.operands[index]);
    } else if (node.kind == Kind::Pick) {
      choices.assign(node.operands.begin() + 1, node.operands.end());
    } else if (choices = second.pair.definitionOf(1, term); !choices.empty()) {
      choices.pop_back(); // The condition of the loop.
    }
    return choices;
  }

  /// As an integer, or as a float.
  bool isSmallConstant(Term term) const {
    Node node = graph[term];
    double magnitude = std::fabs(scalar::toDouble(node.data, 32));
    return node.kind == Kind::Constant &&
           (std::abs(scalar::toSigned(node.data, 32)) < 1 << 16 || magnitude == 0 ||
            (magnitude >= 0x1p-24 && magnitude <= 65504));
  }

  /// Optimizers regroup sums of integers.
  bool isSumOfNarrow(Term term) const {
    Node node = graph[term];
    return node.kind == Kind::Sum &&
           std::ranges::all_of(node.operands, [&](Term each) { return isNarrow(each); });
  }

  bool isOfSubgroup(Term term) const {
    Node node = graph[term];
    if (node.kind == Kind::Sum)
      return node.operands.size() == 2 && isOfSubgroup(node.operands[1]) &&
             std::abs(scalar::toSigned(node.data, node.width)) < 256 &&
             std::abs(scalar::toSigned(graph[node.operands[0]].data, node.width)) < 64;
    // These make no number larger.
    if (node.is(scalar::Arithmetic::LShr) || node.is(scalar::Arithmetic::UDiv) ||
        node.is(scalar::Arithmetic::And))
      return std::ranges::all_of(
                 node.operands,
                 [&](Term each) { return graph.bitsOf(each) || isOfSubgroup(each); }) &&
             isOfSubgroup(node.operands[0]);
    auto builtIn = spv::BuiltIn(std::bit_cast<scalar::StageKey>(node.data).builtIn - 1);
    return node.kind == Kind::Input && (builtIn == spv::BuiltIn::SubgroupSize ||
                                        builtIn == spv::BuiltIn::SubgroupLocalInvocationId);
  }

  /// Names the first output or buffer that depends on a term.
  std::string findDestination(const Version &version, Term term) const {
    std::vector<bool> visited(graph.size());
    for (const Use &use : version.uses) {
      prove::Terms pending;
      for (scalar::Value value : use.access->scalars)
        for (auto step :
             use.access->writes ? version.termsOf(value) : decltype(version.termsOf(value))())
          pending.push_back(step.second);
      while (!pending.empty()) {
        Term next = pending.back();
        pending.pop_back();
        if (next == term)
          return " on the way to " + version.describe(use.place);
        if (visited[next])
          continue;
        visited[next] = true;
        std::ranges::copy(graph[next].operands, std::back_inserter(pending));
        std::ranges::copy(version.pair.definitionOf(version.number, next),
                          std::back_inserter(pending));
      }
    }
    return "";
  }

  void report(const Version &version, Term term, const std::string &change) {
    changes.add(formatted("{}{} {}", nameOperation(graph, graph[term]),
                          findDestination(version, term), change));
  }

  const Version &original, &second;
  const prove::Graph &graph;
  Changes &changes;
  std::array<Flow, 2> flows;
  std::map<Term, Marks> before, after;
  std::multimap<Term, Term> partners;
  std::set<Term> matched;
  /// By `trustsOriginal`.
  mutable std::array<std::set<Term>, 2> knownNarrow;
};

} // namespace

void comparePrecision(const Version &original, const Version &second, Congruent congruent,
                      Changes &changes) {
  if (!hasAnyMark(original) && !hasAnyMark(second))
    return;
  Comparison comparison(original, second, congruent, changes);
  comparison.compareContraction();
  comparison.compareModes();
  comparison.compareRelaxation();
}

} // namespace spvrt::interface

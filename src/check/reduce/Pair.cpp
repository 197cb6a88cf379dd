// Shrinks two versions together. Each step does the same to both, so none brings in a difference.
// What is left is to keep one difference from taking the place of another:
//
// - While several changes are left, the word that differs keeps its two values. So only changes
//   that have no share in those can go.
// - Once a single change is left, all of its code stays, and the values are free.

#include "check/reduce/Parting.h"
#include "check/reduce/Shrink.h"
#include "model/view/Module.h"

#include <algorithm>

namespace spvrt::reduce {
namespace {

/// The first under which the pair still fails is used. Launches and outputs are known by names.
constexpr Tidying kTidyings[] = {
    {.removesNames = false, .removesUnusedInterface = true},
    {.removesNames = false},
    {.definesUndefined = false, .removesNames = false},
    {.definesUndefined = false, .removesDead = false, .removesNames = false}};

size_t codeSizeOf(const Versions &versions) {
  return versions[0].codeSize() + versions[1].codeSize();
}

/// The edits that make each branch go the only way that it went.
std::set<Edit> findTakenBranches(const Traced &version, const std::vector<uint32_t> &entered) {
  model::Module module(version.words);
  std::set<uint32_t> blocks(entered.begin(), entered.end());
  std::set<Edit> edits;
  for (const model::Instruction &branch : module.instructions())
    if (branch.opcode() == spv::Op::OpBranchConditional &&
        blocks.contains(branch.operand(1)) != blocks.contains(branch.operand(2)))
      edits.insert({Edit::Kind::Branch, blocks.contains(branch.operand(1)) ? 0U : 1U,
                    version.originOf(module.numberOf(branch))});
  return edits;
}

bool holdsAll(const Versions &versions, const InstructionSets &code) {
  return std::ranges::all_of(std::array{0, 1}, [&](size_t side) {
    auto isWanted = [&](uint32_t origin) { return code[side].contains(origin); };
    return std::cmp_equal(std::ranges::count_if(versions[side].origins, isWanted),
                          code[side].size());
  });
}

class PairReducer {
public:
  PairReducer(Oracle &oracle, Candidate &best)
      : oracle(oracle), best(best),
        inputs{Traced(*wordsFromBytes(best.bytes)), Traced(*wordsFromBytes(best.against->bytes))},
        counterparts(inputs), state{inputs, best.launch} {}

  /// Whether the witness sees the failure in the pair as it is now.
  bool begin(Witness chosen) {
    witness = chosen;
    refused.clear();
    std::optional<Symptom> seen = observe(oracle, witness, best, state.versions);
    if (!seen || (witness.type != Witness::Type::Worker &&
                  !oracle.isTheFailure(seen->identity.kind, seen->identity.output)))
      return false;
    symptom = std::move(*seen);
    oracle.startsUndefined |= symptom.isUndefined;
    history = {state};
    return true;
  }

  void run() {
    auto keepsLaunch = [&](const Candidate &other) {
      return offer({state.versions, other.launch});
    };
    for (Tidying each : kTidyings)
      if (tidying = each; offer({edited({}), state.launch}))
        break;
    if (Candidate copy = best; oracle.needsLaunch())
      tryOneWorkgroup(copy, keepsLaunch);
    for (size_t before = SIZE_MAX; codeSizeOf(state.versions) < before && !oracle.isOver();) {
      before = codeSizeOf(state.versions);
      if (witness.type != Witness::Type::Simulator)
        takeLargestSteps();
      slice();
      Counterparts::Steps common = counterparts.findCommonSteps(state.versions);
      offerByKind(common.leads, offerer(common.steps));
    }
    if (Candidate copy = best; oracle.needsLaunch()) {
      shrinkLaunch(oracle, copy, keepsLaunch);
      history.back().launch = copy.launch; // Without the options that later ones replace.
    }
  }

  /// Goes back to the last pair in which the checks find the failure. False if it had to.
  bool confirm() {
    auto fails = [&](const State &each) {
      take(each);
      std::optional<report::Shader> shader = oracle.check(best, {}, false);
      return shader && oracle.isTheFailure(*shader);
    };
    if (fails(history.back()))
      return true;
    take(*std::prev(std::partition_point(history.begin() + 1, history.end(), fails)));
    return false;
  }

private:
  struct State {
    Versions versions;
    Arguments launch;
  };

  void take(State next) {
    state = std::move(next);
    best = withVersions(std::move(best), state.versions);
    best.launch = state.launch;
    oracle.progress.now = state.versions[0].origins.size() + state.versions[1].origins.size();
  }

  Versions edited(const Step &step) const {
    return {tidy(applyEdits(state.versions[0], step[0]), tidying),
            tidy(applyEdits(state.versions[1], step[1]), tidying)};
  }

  /// A difference of the interfaces counts as a change.
  void lookForOnlyChange() {
    InstructionSets changed = counterparts.changedIn(state.versions);
    if (counterparts.statementsOf(changed).size() + (oracle.interfaceDiffers ? 1 : 0) <= 1)
      onlyChange = std::move(changed);
  }

  bool offer(State next) {
    Candidate candidate = withVersions(best, next.versions);
    candidate.launch = next.launch;
    if (oracle.isOver() || refused.contains(keyOf(candidate)) ||
        (onlyChange && !holdsAll(next.versions, *onlyChange)))
      return false;
    std::optional<Symptom> seen = observe(oracle, witness, candidate, next.versions);
    if (!seen || seen->identity != symptom.identity ||
        (seen->isUndefined && !symptom.isUndefined) ||
        (!onlyChange && seen->values != symptom.values)) {
      refused.insert(keyOf(candidate));
      return false;
    }
    symptom = std::move(*seen);
    history.push_back(next);
    take(std::move(next));
    lookForOnlyChange();
    return true;
  }

  bool removesTheStore(const Step &step) const {
    return std::ranges::any_of(std::array{0, 1}, [&](size_t side) {
      return std::ranges::count(step[side], symptom.identity.stores[side].value_or(0),
                                &Edit::origin) != 0;
    });
  }

  /// Makes a range of the steps at once, and returns false if that is refused.
  std::function<bool(size_t, size_t)> offerer(std::span<const Step> steps,
                                              const InstructionSets &mustStay = {}) {
    return [=, this](size_t begin, size_t end) {
      if (oracle.isOver())
        return true;
      Step all;
      for (const Step &step : steps.subspan(begin, end - begin))
        for (size_t side = 0; side < 2 && !removesTheStore(step); ++side)
          std::ranges::copy(step[side], std::back_inserter(all[side]));
      Versions next = edited(all);
      return codeSizeOf(next) >= codeSizeOf(state.versions) ||
             (holdsAll(next, mustStay) && offer({std::move(next), state.launch}));
    };
  }

  /// A driver is slow on large modules, so the single steps that take most with them come first.
  void takeLargestSteps() {
    constexpr size_t kMostWeighed = 1000, kLeastShare = 16;
    std::vector<Step> steps = counterparts.findCommonSteps(state.versions).steps;
    auto isLarge = [&](const Versions &next) {
      return codeSizeOf(next) + codeSizeOf(state.versions) / kLeastShare <
             codeSizeOf(state.versions);
    };
    std::multimap<size_t, size_t> bySize;
    for (size_t at = 0; at < steps.size() && !oracle.isOver();
         at += 1 + steps.size() / kMostWeighed)
      if (Versions next = edited(steps[at]); isLarge(next))
        bySize.emplace(codeSizeOf(next), at);
    for (auto [size, at] : bySize)
      if (!oracle.isOver() && isLarge(edited(steps[at])))
        offerer(steps)(at, at + 1);
  }

  /// Removes what the output does not depend on: the other outputs, the inputs that a constant can
  /// stand for, and the ways that the launch does not take.
  void slice() {
    std::vector<Step> steps = findInterfaceSteps(state.versions);
    // Constants must not take the place of two inputs of which one is read for the other.
    InstructionSets parting =
        onlyChange ? InstructionSets()
                   : findParting(counterparts, state.versions, best.input.entryPoint);
    for (size_t index = 0; index < steps.size(); ++index)
      offerer(steps, parting)(index, index + 1);

    std::array<std::set<Edit>, 2> taken;
    for (size_t side : {0, 1})
      taken[side] = findTakenBranches(state.versions[side], symptom.blocks[side]);
    steps = counterparts.findCommonSteps(state.versions).steps;
    std::erase_if(steps, [&](const Step &step) {
      return step[0].empty() || step[1].empty() || !taken[0].contains(step[0][0]) ||
             !taken[1].contains(step[1][0]);
    });
    offerInParts(0, steps.size(), offerer(steps));
  }

  Oracle &oracle;
  Candidate &best;
  const Versions inputs;
  const Counterparts counterparts;
  State state;
  /// All states since `begin`.
  std::vector<State> history;
  Witness witness;
  Symptom symptom;
  Tidying tidying;
  /// Its code, once a single change is left.
  std::optional<InstructionSets> onlyChange;
  std::set<std::string> refused;
};

/// Many edits make a loop endless, so the simulator gets little more work than the input needs.
std::vector<Witness> witnessesOf(Witness::Type type, const Oracle &oracle, const Candidate &pair) {
  using enum Witness::Type;
  if (type != Worker &&
      (!oracle.needsLaunch() || (type == Device && oracle.optionsFor(pair).noRun)))
    return {};
  if (type == Simulator)
    return {{type, 0.02}, {type, 0.2}, {type, 2}, {type}};
  return {{type}};
}

} // namespace

bool shrinkPair(Oracle &oracle, Candidate &best) {
  using Type = Witness::Type;
  PairReducer reducer(oracle, best);
  bool hasBegun = false;
  for (Type type : {Type::Simulator, Type::Device, Type::Worker}) {
    if (std::ranges::none_of(witnessesOf(type, oracle, best), [&](const Witness &witness) {
          return !oracle.isOver() && reducer.begin(witness);
        }))
      continue;
    hasBegun = true;
    reducer.run();
    if (reducer.confirm())
      break;
  }
  return hasBegun;
}

} // namespace spvrt::reduce

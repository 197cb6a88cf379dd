// Shrinks two versions together, while they fail in the same way and for the same cause.

#include "check/reduce/Cause.h"
#include "check/reduce/Shrink.h"
#include "model/view/Module.h"
#include "prove/proof/Proof.h"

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

/// `edited` need not be valid.
bool isProvedEqual(const Traced &version, const Traced &edited, const InputOptions &options) {
  auto refines = [&](const Traced &first, const Traced &second) {
    Result<prove::Proof> proof = prove::prove(first.words, second.words, {options.entryPoint});
    return proof && proof->isProved();
  };
  return validate(edited.words, {.env = *options.env, .scalarBlockLayout = true}) &&
         refines(version, edited) && refines(edited, version);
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
    // Changed code that is dead is no part of the cause.
    cause.reset();
    for (Tidying each : kTidyings)
      if (tidying = each; offer({edited({}), state.launch}))
        break;
    findCause();
    if (Candidate copy = best; oracle.needsLaunch())
      tryOneWorkgroup(copy, keepsLaunch);
    for (size_t before = SIZE_MAX; codeSizeOf(state.versions) < before && !oracle.isOver();) {
      before = codeSizeOf(state.versions);
      slice();
      Counterparts::Steps common = counterparts.findCommonSteps(state.versions);
      offerByKind(common.leads, offerer(common.steps));
      if (codeSizeOf(state.versions) == before && !cause->isSingle())
        simplifyEach();
      if (!cause->isSingle())
        findCause();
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

  void findCause() {
    cause.emplace(counterparts, state.versions, best.input.entryPoint, !hasSimplifiedOne);
  }

  bool keepsCause(const Versions &next, const Symptom &seen) const {
    bool keepsValues = seen.values == symptom.values;
    return cause ? cause->isKeptBy(next, keepsValues) : keepsValues;
  }

  bool offer(State next) {
    Candidate candidate = withVersions(best, next.versions);
    candidate.launch = next.launch;
    if (oracle.isOver() || refused.contains(keyOf(candidate)))
      return false;
    std::optional<Symptom> seen = observe(oracle, witness, candidate, next.versions);
    if (!seen || seen->identity != symptom.identity ||
        (seen->isUndefined && !symptom.isUndefined) || !keepsCause(next.versions, *seen)) {
      refused.insert(keyOf(candidate));
      return false;
    }
    symptom = std::move(*seen);
    history.push_back(next);
    take(std::move(next));
    return true;
  }

  bool removesTheStore(const Step &step) const {
    return std::ranges::any_of(std::array{0, 1}, [&](size_t side) {
      return std::ranges::count(step[side], symptom.identity.stores[side].value_or(0),
                                &Edit::origin) != 0;
    });
  }

  /// Makes a range of the steps at once, if `isAllowed`. It returns false if that is refused.
  std::function<bool(size_t, size_t)>
  offerer(std::span<const Step> steps,
          const std::function<bool(const Versions &)> &isAllowed = {}) {
    return [=, this](size_t begin, size_t end) {
      if (oracle.isOver())
        return true;
      Step all;
      for (const Step &step : steps.subspan(begin, end - begin))
        for (size_t side = 0; side < 2 && !removesTheStore(step); ++side)
          std::ranges::copy(step[side], std::back_inserter(all[side]));
      Versions next = edited(all);
      return codeSizeOf(next) >= codeSizeOf(state.versions) ||
             ((!isAllowed || isAllowed(next)) && offer({std::move(next), state.launch}));
    };
  }

  /// Removes what the output does not depend on: the ways that the launch does not take, the other
  /// outputs, and the inputs that a constant can stand for.
  void slice() {
    std::array<std::set<Edit>, 2> taken;
    for (size_t side : {0, 1})
      taken[side] = findTakenBranches(state.versions[side], symptom.blocks[side]);
    std::vector<Step> steps = counterparts.findCommonSteps(state.versions).steps;
    std::erase_if(steps, [&](const Step &step) {
      return step[0].empty() || step[1].empty() || !taken[0].contains(step[0][0]) ||
             !taken[1].contains(step[1][0]);
    });
    offerInParts(0, steps.size(), offerer(steps));
    steps = findInterfaceSteps(state.versions);
    for (size_t index = 0; index < steps.size(); ++index)
      offerer(steps)(index, index + 1);
  }

  /// Code that only one version has can go if that version is proved to stay the same, on all
  /// inputs. Anything less would bring in a difference that the pair did not have.
  void simplifyEach() {
    for (size_t side : {0, 1}) {
      std::vector<Edit> edits = findEdits(state.versions[side]);
      std::vector<Step> steps(edits.size());
      for (size_t index = 0; index < edits.size(); ++index)
        steps[index][side] = {edits[index]};
      size_t before = history.size();
      const InputOptions options = side == 0 ? best.input : best.against->input;
      offerByKind(edits, offerer(steps, [&](const Versions &next) {
                    return isProvedEqual(state.versions[side], next[side], options);
                  }));
      hasSimplifiedOne |= history.size() != before;
    }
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
  std::optional<Cause> cause;
  /// The versions may then differ in code that was the same.
  bool hasSimplifiedOne = false;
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

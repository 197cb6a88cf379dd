#include "prove/proof/Proof.h"

#include "prove/execute/Partners.h"
#include "prove/execute/Variations.h"
#include "prove/interface/Interface.h"
#include "prove/proof/Explain.h"

#include <algorithm>

namespace spvrt::prove {
namespace {

/// Z3 takes roughly a second for four million steps.
constexpr uint64_t kSolverSteps = 900'000;

/// The attempts at one entry point, each of which costs more or proves less than the one before.
class Ladder {
public:
  Ladder(const model::Entry &original, const model::Entry &second, const Options &options)
      : options(options), premises(options.premises.of(original.name)),
        programs(original, second, {}, premises) {}

  Proof climb() {
    std::optional<Proof> proof = tryAll(programs);
    if (std::set<uint32_t> all = programs.specIds();
        !proof && !isSettled && all != programs.choices.fixed)
      proof = tryAll(Programs(*programs.entries[0], *programs.entries[1], {all}, premises));
    if (proof && !proof->fixedConstants.empty() && !holdsForOtherValues(proof->fixedConstants))
      proof.reset();
    if (proof) { // Only other values of constants are left to try.
      proof->reads = {.specIds = programs.specIds()};
      return std::move(*proof);
    }
    return firstFailure.value_or(Proof{.reason = "the proof ran out of its budget"});
  }

private:
  /// Versions that agree only at the defaults are the commonest kind of fault with constants.
  bool holdsForOtherValues(const std::set<uint32_t> &fixed) {
    const auto [original, second] = programs.entries;
    return std::ranges::all_of(
        varyConstants(original->module), [&](const model::Specializations &values) {
          try {
            Variation before(original->module, original->declaration, values),
                after(second->module, second->declaration, values);
            return tryAll(Programs(before.entry, after.entry, {fixed}, premises)).has_value();
          } catch (const model::Unsupported &) { // Not all values make a valid module.
            return true;
          }
        });
  }

  std::optional<Proof> tryAll(const Programs &own) {
    std::optional<Proof> proof = attempt(own, {.givesUpEarly = true});
    // Conditions can grow quickly. Versions with the same branches need not simplify them.
    if (!proof && wasOverBudget && !(proof = attempt(own, {.isCoarse = true}))) {
      firstFailure.reset();
      proof = attempt(own, {});
    }
    if (!proof && wasOverBudget && own.choices.mostCells != kFewCells && own.hasLargeArrays())
      return tryAll(
          Programs(*own.entries[0], *own.entries[1], {own.choices.fixed, kFewCells}, premises));
    if (!proof && wasOverBudget)
      return std::nullopt;
    std::vector<Pair::Settings> rungs;
    if (own.hasLoops())
      rungs = {{{.constantTrips = kConstantTrips}},
               {{.splitsFirstExit = true}},
               {{.constantTrips = kConstantTrips, .splitsFirstExit = true}},
               {{.splitsFirstExit = true, .countsTrips = true}}};

    for (const Pair::Settings &settings : rungs)
      if (!proof && !isSettled)
        proof = attempt(own, settings);
    if (!proof && !isSettled && options.makeSolver && !(options.isRefuted && options.isRefuted()))
      proof = attempt(own, {{.splitsFirstExit = true}, false, options.makeSolver, &solverSteps});
    return proof;
  }

  std::optional<Proof> attempt(const Programs &own, Pair::Settings settings) {
    wasOverBudget = false;
    try {
      Pair pair(own, settings);
      Refinement refinement(pair);
      std::vector<Refinement::Gap> gaps = refinement.findGaps(!firstFailure);
      if (gaps.empty())
        return conclude(refinement);
      if (!firstFailure)
        firstFailure = describeGaps(refinement, gaps);
      if (settings.strategy.sharesUndefined || !pair.computesWithUndefined())
        return std::nullopt;
    } catch (const OverBudget &) {
      wasOverBudget = true;
      return std::nullopt;
    }
    settings.strategy.sharesUndefined = true;
    return attempt(own, settings);
  }

  /// Equal values are not enough, if the versions promise or ask for different things.
  std::optional<Proof> conclude(const Refinement &refinement) {
    std::vector<std::pair<Term, Term>> congruent = refinement.equality.congruent;
    std::ranges::copy(refinement.pair.classes.congruent(), std::back_inserter(congruent));
    std::vector<interface::Change> changes =
        interface::compare(refinement.pair, interface::Host::Stays, congruent);
    if (changes.empty())
      return describeProof(refinement);
    firstFailure = Proof{Proof::Outcome::Open, changes.front().what};
    isSettled = refinement.pair.strategy.constantTrips != 0 || !refinement.pair.programs.hasLoops();
    return std::nullopt;
  }

  const Options &options;
  const model::Premises *premises;
  Programs programs;
  std::optional<Proof> firstFailure;
  bool wasOverBudget = false;
  /// No further attempt can succeed.
  bool isSettled = false;
  /// What is left for all attempts together.
  uint64_t solverSteps = kSolverSteps;
};

Proof proveEntry(const model::Module &original, const model::Module &second, Partners partners,
                 const Options &options) {
  if (!partners.second || partners.second->operand(0) != partners.original->operand(0))
    return {Proof::Outcome::Open, "the second version has no such entry point"};
  try {
    model::Entry before(original, *partners.original), after(second, *partners.second);
    return Ladder(before, after, options).climb();
  } catch (const model::Unsupported &cause) {
    return {.reason = std::string("no proof is tried, as ") + cause.what()};
  }
}

} // namespace

Result<Proof> prove(WordSpan original, WordSpan second, const Options &options) try {
  model::Module before(original, options.specializations), after(second, options.specializations);
  Result<std::vector<Partners>> pairs = pairEntryPoints(before, after, options.entryPoint);
  if (!pairs)
    return pairs.error();
  if (pairs->empty())
    return Proof{.reason = "no proof is tried, as the module has no entry point"};
  Proof all{.outcome = Proof::Outcome::Proved, .reads = Proof::Reads()};
  for (Partners partners : *pairs) {
    Proof own = proveEntry(before, after, partners, options);
    if (!own.isProved() && pairs->size() > 1) {
      own.reason.insert(0,
                        "in the entry point '" + std::string(partners.original->string(2)) + "', ");
      own.reads.reset(); // Nothing is known of the entry points after it.
    }
    if (!own.isProved())
      return own;
    for (std::string &assumption : own.assumptions)
      if (std::ranges::count(all.assumptions, assumption) == 0)
        all.assumptions.push_back(std::move(assumption));
    all.fixedConstants.merge(own.fixedConstants);
    all.reads->specIds.merge(own.reads->specIds);
    all.reliesOnUndefined |= own.reliesOnUndefined;
    all.hasOutput |= own.hasOutput;
  }
  return all;
} catch (const model::Unsupported &cause) {
  return Error{ErrorKind::InvalidInput, cause.what()};
}

} // namespace spvrt::prove

#include "prove/proof/Proof.h"

#include "prove/execute/Partners.h"
#include "prove/proof/Explain.h"

#include <algorithm>

namespace spvrt::prove {
namespace {

constexpr uint32_t kConstantTrips = 64;

/// The attempts at one entry point, each of which costs more or proves less than the one before.
class Ladder {
public:
  Ladder(const model::Entry &original, const model::Entry &second, const Options &options)
      : options(options), programs(original, second) {}

  Proof climb() {
    if (std::optional<Proof> proof = tryAll(programs))
      return std::move(*proof);
    if (std::set<uint32_t> all = programs.specIds(); all != programs.fixed)
      if (std::optional<Proof> proof =
              tryAll(Programs(*programs.entries[0], *programs.entries[1], all)))
        return std::move(*proof);
    return firstFailure.value_or(Proof{.reason = "the proof ran out of its budget"});
  }

private:
  std::optional<Proof> tryAll(const Programs &own) {
    bool hasLoops = !own.outlines[0].loops.empty() || !own.outlines[1].loops.empty();
    std::optional<Proof> proof = attempt(own, {});
    bool isCoarse = wasOverBudget;
    if (!proof && isCoarse)
      proof = attempt(own, {.isCoarse = true});
    if (!proof && hasLoops && !isCoarse)
      proof = attempt(own, {.strategy = {.constantTrips = kConstantTrips}});
    if (!proof && !isCoarse && (hasLoops || options.makeSolver))
      proof = attempt(own, {{.splitsFirstExit = true}, false, options.makeSolver});
    if (!proof && !isCoarse && hasLoops)
      proof = attempt(own, {{.constantTrips = kConstantTrips, .splitsFirstExit = true}, false, options.makeSolver});
    return proof;
  }

  std::optional<Proof> attempt(const Programs &own, Pair::Settings settings) {
    wasOverBudget = false;
    try {
      Pair pair(own, settings);
      Refinement refinement(pair);
      std::vector<Refinement::Gap> gaps = refinement.findGaps(!firstFailure);
      if (gaps.empty())
        return describeProof(refinement, settings.strategy);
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

  const Options &options;
  Programs programs;
  std::optional<Proof> firstFailure;
  bool wasOverBudget = false;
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
  Proof all{Proof::Outcome::Proved};
  for (Partners partners : *pairs) {
    Proof own = proveEntry(before, after, partners, options);
    if (!own.isProved() && pairs->size() > 1)
      own.reason.insert(0,
                        "in the entry point '" + std::string(partners.original->string(2)) + "', ");
    if (!own.isProved())
      return own;
    for (std::string &assumption : own.assumptions)
      if (std::ranges::count(all.assumptions, assumption) == 0)
        all.assumptions.push_back(std::move(assumption));
    all.fixedConstants.merge(own.fixedConstants);
    all.reliesOnUndefined |= own.reliesOnUndefined;
    all.hasOutput |= own.hasOutput;
  }
  return all;
} catch (const model::Unsupported &cause) {
  return Error{ErrorKind::InvalidInput, cause.what()};
}

} // namespace spvrt::prove

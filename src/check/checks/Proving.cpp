#include "check/checks/Proving.h"

#include "prove/solve/Z3.h"
#include "run/harness/Constants.h"

#include <algorithm>

namespace spvrt {
namespace {

/// A script has constants of its own, and takes none from the options.
Result<model::Specializations> findGivenConstants(const Walk &walk, std::array<WordSpan, 2> both) {
  const run::Inputs &inputs = walk.options.run.inputs;
  if (inputs.specializations.empty() || walk.subject->has(Subject::Trait::Expectations))
    return model::Specializations();
  try {
    return harness::Constants(both, inputs).given();
  } catch (const harness::BadOverride &cause) {
    return Error{ErrorKind::Usage, cause.what()};
  }
}

/// A proof says nothing of the bits of NaNs, nor of two drivers.
bool settles(const prove::Proof &proof, const model::Specializations &given,
             const run::Options &options) {
  return !options.exactNans && options.againstDevice.empty() &&
         std::ranges::all_of(proof.fixedConstants, [&](uint32_t id) { return given.contains(id); });
}

} // namespace

Verdict proveShader(const Walk &walk, const Forms &shader, WordSpan second,
                    const std::string &entryPoint, std::optional<run::Likeness> &proved,
                    std::function<bool()> isRefuted) {
  walk.announcer(nullptr, Step::Phase::Proving)("the prover");
  Result<model::Specializations> given = findGivenConstants(walk, {shader.input.words, second});
  if (!given)
    return failureOf(given.error(), Kind::UsageError);
  prove::Options options{entryPoint, *given};
  options.isRefuted = std::move(isRefuted);
  if (walk.job.solver != Job::Solver::Nothing)
    options.makeSolver = prove::makeZ3Solver;
  Result<prove::Proof> proof = prove::prove(shader.input.words, second, options);
  if (!proof)
    return Verdict::skipped(Kind::NotProved, proof.error().message);
  if (!proof->isProved()) {
    Verdict open = Verdict::skipped(Kind::NotProved, std::move(proof->reason));
    open.openOutputs = std::move(proof->outputs);
    for (size_t version : {0, 1})
      open.traces[version].suspects = std::move(proof->parting[version]);
    return open;
  }
  Verdict verdict = Verdict::pass();
  verdict.proof = {proof->assumptions, settles(*proof, *given, walk.options.run), proof->hasOutput};
  if (verdict.proof->settles)
    proved = proof->reliesOnUndefined ? run::Likeness::ProvedWhereDefined : run::Likeness::Proved;
  return verdict;
}

void joinProofs(std::optional<Verdict> &all, Verdict next) {
  if (!all || isWorse(next.status, all->status)) {
    all = std::move(next);
  } else if (all->passed()) {
    ProofScope &scope = *all->proof;
    for (std::string &assumption : next.proof->assumptions)
      if (std::ranges::count(scope.assumptions, assumption) == 0)
        scope.assumptions.push_back(std::move(assumption));
    scope.settles &= next.proof->settles;
    scope.hasOutput |= next.proof->hasOutput;
  }
}

Verdict proveAllShaders(const Walk &walk, const std::function<Verdict(size_t)> &prove) {
  std::optional<Verdict> all;
  Verdict worst = walk.worstAmongShaders([&](size_t index) {
    Verdict own = prove(index);
    joinProofs(all, own);
    return own;
  });
  return worst.passed() ? *all : worst;
}

} // namespace spvrt

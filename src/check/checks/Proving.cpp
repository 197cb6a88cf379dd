#include "check/checks/Proving.h"

#include "prove/solve/Z3.h"
#include "run/harness/Constants.h"
#include "run/plan/Inputs.h"

#include <algorithm>

namespace spvrt {
namespace {

/// A proof says nothing of the bits of NaNs, nor of two drivers.
bool settles(const prove::Proof &proof, const model::Specializations &given,
             const run::Options &options) {
  return !options.exactNans && options.againstDevice.empty() &&
         std::ranges::all_of(proof.fixedConstants, [&](uint32_t id) { return given.contains(id); });
}

Verdict describeOpen(prove::Proof proof) {
  Verdict open = Verdict::skipped(Kind::NotProved, std::move(proof.reason));
  open.openOutputs = std::move(proof.outputs);
  for (size_t version : {0, 1})
    open.traces[version].suspects = std::move(proof.parting[version]);
  return open;
}

} // namespace

Result<model::PremisesByEntry> findPremises(const Walk &walk, const run::Inputs &inputs) {
  model::PremisesByEntry all;
  if (inputs.assumptions.empty() || walk.subject->has(Subject::Trait::Expectations))
    return all;
  run::Options options = walk.options.run;
  options.inputs = inputs;
  Result<plan::Workload> workload = walk.subject->makeRuns(walk.subject->shaders, false, options);
  if (!workload)
    return workload.error();
  for (const plan::Job &job : workload->jobs)
    if (plan::OpenJob open(job); open->launches && open->launches->premises())
      all.emplace(job.entryPoint, *open->launches->premises());
  return all;
}

Verdict proveShader(const Walk &walk, WordSpan original, WordSpan second,
                    const std::string &entryPoint, Proven &proven,
                    std::function<bool()> isRefuted) try {
  prove::Options options{entryPoint};
  options.isRefuted = std::move(isRefuted);
  if (walk.job.solver != Job::Solver::Nothing)
    options.makeSolver = prove::makeZ3Solver;
  // A script has constants of its own, and takes none from the options.
  const run::Inputs none,
      &given = walk.subject->has(Subject::Trait::Expectations) ? none : walk.options.run.inputs;
  std::array<WordSpan, 2> both{original, second};

  std::optional<Verdict> all;
  bool reliesOnUndefined = false;
  std::vector<plan::Alternative> combinations(1);
  for (size_t index = 0; index < combinations.size(); ++index) {
    walk.announcer(nullptr, Step::Phase::Proving)("the prover");
    run::Inputs inputs = plan::combined(given, combinations[index].added);
    harness::Constants constants(both, inputs);
    auto premises = findPremises(walk, inputs);
    if (!premises)
      return failureOf(premises.error(), Kind::UsageError);
    options.specializations = constants.taken();
    options.premises = std::move(*premises);
    Result<prove::Proof> proof = prove::prove(both[0], both[1], options);
    if (!proof)
      return Verdict::skipped(Kind::NotProved, proof.error().message);
    proven.focus.reset();
    if (proof->reads && index == 0 && constants.listed().empty())
      proven.focus = {proof->reads->builtIns, proof->reads->specIds};
    if (!proof->isProved())
      return describeOpen(std::move(*proof));

    Verdict verdict = Verdict::pass();
    verdict.proof = {proof->assumptions, settles(*proof, constants.given(), walk.options.run),
                     proof->hasOutput};
    joinProofs(all, std::move(verdict));
    reliesOnUndefined |= proof->reliesOnUndefined;
    if (index == 0 && (!proof->fixedConstants.empty() || !options.premises.empty())) {
      std::ranges::move(constants.listed(), std::back_inserter(combinations));
      if (!proof->fixedConstants.empty())
        std::ranges::copy(constants.notes, std::back_inserter(all->proof->assumptions));
    }
  }
  if (all->proof->settles)
    proven.likeness = reliesOnUndefined ? run::Likeness::ProvedWhereDefined : run::Likeness::Proved;
  return *all;
} catch (const harness::BadOverride &cause) {
  return failureOf({ErrorKind::Usage, cause.what()}, Kind::UsageError);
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

#include "check/checks/Counterexamples.h"

#include "check/checks/Proving.h"
#include "prove/solve/Z3.h"
#include "run/harness/Constants.h"
#include "run/judge/Sources.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt {
namespace {

/// Of the time limit. The rest is for the solver to notice that its time is up.
constexpr double kSolverShare = 0.5;

bool isWorthRefuting(const Walk &walk, const Verdict &searched) {
  const run::Options &options = walk.options.run;
  const Verdict *proof = walk.verdictOf("proof");
  bool hasSearched = options.launches != 0 && options.inputs.fill.empty() &&
                     searched.evidence.launches != 0 && !searched.evidence.wasDisturbed;
  if (!proof || (proof->proof && proof->proof->settles) || !hasSearched || searched.failed() ||
      searched.status == Status::Skipped || walk.subject->has(Subject::Trait::Expectations))
    return false;
  // The solver would offer inputs on which the versions round differently, and no others.
  if (!searched.evidence.roundedOutputs.empty())
    return false;
  const Forms &shader = walk.subject->shaders.front();
  return run::findLikeness(shader.input.words, shader.mlir.words, run::Likeness::Changed) ==
         run::Likeness::Changed;
}

std::vector<prove::Counterexample> askSolver(const Walk &walk) {
  walk.announcer(nullptr, Step::Phase::Refuting)("the solver");
  const run::Options &options = walk.options.run;
  const Forms &shader = walk.subject->shaders.front();
  std::array<WordSpan, 2> both{shader.input.words, shader.mlir.words};
  // The search has run, so the user's constants fit.
  harness::Constants constants(both, options.inputs);
  auto premises = findPremises(walk, options.inputs);
  if (!premises)
    return {};
  return prove::findCounterexamples(both[0], both[1],
                                    {.entryPoint = options.entryPoint,
                                     .specializations = constants.fixed(0),
                                     .premises = std::move(*premises)},
                                    options.timeoutSeconds * kSolverShare);
}

/// The harness has no option for the inputs of a stage, so those are left out.
plan::Wish wishOf(const prove::Counterexample &example) {
  plan::Wish wish{.dispatch = example.dispatch};
  for (const auto &[place, element, scalars, length] : example.buffers) {
    plan::Wish::Buffer &buffer = wish.buffers.emplace_back(plan::Wish::Buffer{
        .key = place ? formatted("{}.{}", place->first, place->second) : "push", .length = length});
    for (auto [offset, size, bits] : scalars)
      for (uint32_t at = 0; at < size; ++at)
        buffer.bytes.emplace(offset + at, static_cast<uint8_t>(bits >> 8 * at));
  }
  return wish;
}

/// The overrides that make a launch of a counterexample, if there can be one.
std::optional<run::Inputs> overridesFor(const Walk &walk, const prove::Counterexample &example) {
  walk.announcer(nullptr, Step::Phase::Refuting)("making a launch of a counterexample");
  Result<plan::Workload> workload =
      walk.subject->makeRuns(walk.subject->shaders, false, walk.options.run);
  if (!workload)
    return std::nullopt;
  auto job = std::ranges::find(workload->jobs, example.entryPoint, &plan::Job::entryPoint);
  if (job == workload->jobs.end())
    return std::nullopt;
  plan::OpenJob open(*job);
  return open->launches ? open->launches->grant(wishOf(example)) : std::nullopt;
}

} // namespace

std::span<const run::Inputs> findCounterexamples(Walk &walk, Verdict &searched) {
  if (walk.job.solver == Job::Solver::Nothing || !isWorthRefuting(walk, searched))
    return {};
  if (walk.job.solver == Job::Solver::Proofs) {
    searched.evidence.notes.emplace_back(
        "the solver crashed or reached a limit, and gave no counterexample");
    return {};
  }
  if (!walk.counterexamples) {
    walk.counterexamples.emplace();
    for (const prove::Counterexample &example : askSolver(walk))
      if (std::optional<run::Inputs> added = overridesFor(walk, example))
        walk.counterexamples->push_back(std::move(*added));
  }
  return *walk.counterexamples;
}

void creditSolver(Verdict &failure, const Verdict &searched) {
  failure.evidence.notes.push_back(
      formatted("the solver chose this launch, after a search of {} had found no failure",
                searched.evidence.launches));
}

} // namespace spvrt

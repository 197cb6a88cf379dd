// `run`: the exported module gives the bits of the original on Vulkan.

#include "check/checks/Blame.h"
#include "check/checks/Counterexamples.h"
#include "check/checks/Simulation.h"
#include "run/plan/Inputs.h"

namespace spvrt {
namespace {

/// What the device makes of a launch that another witness has chosen, and the inputs that it needs.
struct Witnessed {
  Verdict verdict;
  run::Inputs inputs;
};

/// Runs the launch on which the simulator has found a failure. Returns nothing if the device should
/// have shown that too, and has not.
Result<std::optional<Witnessed>> confirm(Walk &walk) {
  Simulated &found = *walk.simulated;
  Suspect suspect = *found.suspect;
  auto execute = [&] {
    return walk.execute({.forms = walk.subject->shaders,
                         .keep = walk.job.keep,
                         .inputs = &found.inputs,
                         .isSearched = true,
                         .suspect = &suspect});
  };
  // Most failures show with any subgroups, and then the device's own are the ones to name.
  uint32_t size = std::exchange(suspect.launch.subgroupSize, found.inputs.subgroupSize.value_or(0));
  auto verdicts = execute();
  if (verdicts && !verdicts->front().failed() &&
      std::exchange(suspect.launch.subgroupSize, size) != size)
    verdicts = execute();
  if (!verdicts)
    return verdicts.error();
  Verdict &verdict = verdicts->front();
  found.isContradicted = found.verdict.kind == Kind::BitsDiffer && verdict.passed();
  if (found.isContradicted)
    return std::optional<Witnessed>();
  if (verdict.passed() || verdict.kind == Kind::MissingFeature) {
    verdict.reason = verdict.passed()
                         ? "the device does not show what the simulator has found"
                         : "the simulator's launch cannot be run, as " + verdict.reason;
    verdict.status = Status::Skipped;
    verdict.kind = Kind::NeedsOtherCheck;
    verdict.evidence = {};
  }
  if (!verdict.failed())
    return std::optional(Witnessed{std::move(verdict)});
  std::ranges::copy(found.addedOptions, std::back_inserter(verdict.repeatOptions));
  // The search that has led here was the simulator's.
  verdict.evidence = found.verdict.evidence;
  return std::optional(Witnessed{std::move(verdict), found.inputs});
}

/// Runs the launches that the solver proposes.
Result<std::optional<Witnessed>> refute(Walk &walk, Verdict &searched) {
  for (const run::Inputs &added : findCounterexamples(walk, searched)) {
    run::Inputs inputs = plan::combined(walk.options.run.inputs, added);
    auto verdicts = walk.execute({.forms = walk.subject->shaders, .inputs = &inputs});
    // Only a launch that fails may replace the pictures of the search.
    if (verdicts && verdicts->front().failed() && !walk.job.keep.empty())
      verdicts =
          walk.execute({.forms = walk.subject->shaders, .keep = walk.job.keep, .inputs = &inputs});
    if (!verdicts)
      return verdicts.error();
    Verdict &verdict = verdicts->front();
    if (!verdict.failed() || verdict.kind == Kind::UsageError)
      continue;
    std::ranges::move(plan::optionsOf(added), std::back_inserter(verdict.repeatOptions));
    creditSolver(verdict, searched);
    return std::optional(Witnessed{std::move(verdict), std::move(inputs)});
  }
  return std::optional<Witnessed>();
}

} // namespace

Result<Verdict> checkRun(Walk &walk) {
  if (wantsSimulation(walk))
    SPVRT_TRY(simulate(walk));
  Result<std::optional<Witnessed>> witnessed = std::optional<Witnessed>();
  if (walk.simulated && walk.simulated->suspect && !(witnessed = confirm(walk)))
    return witnessed.error();
  bool isSearched = walk.simulated && walk.simulated->verdict.passed();
  if (!*witnessed || walk.hasGlsl()) {
    auto verdicts = walk.execute(
        {.forms = walk.subject->shaders,
         .withGlsl = walk.hasGlsl(),
         .keep = walk.job.keep,
         .isSearched = *witnessed || isSearched,
         .wasSimulated = walk.simulated && walk.simulated->verdict.status != Status::Skipped});
    if (!verdicts)
      return verdicts.error();
    walk.runs = std::move(*verdicts);
    if (!*witnessed && !isSearched && !(witnessed = refute(walk, walk.runs.front())))
      return witnessed.error();
  }
  if (*witnessed) {
    walk.runs.resize(std::max<size_t>(walk.runs.size(), 1));
    walk.runs.front() = (*witnessed)->verdict;
  }
  return blamePass(
      walk, walk.runs.front(), [&](std::span<const Forms> forms, const Verdict &verdict) {
        auto again = walk.execute({.forms = forms,
                                   .failure = &verdict,
                                   .inputs = *witnessed ? &(*witnessed)->inputs : nullptr});
        return again && !again->front().failed();
      });
}

} // namespace spvrt

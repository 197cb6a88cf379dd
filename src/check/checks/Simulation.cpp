// `simulation`: no launch makes a changed shader differ, race or be undefined, on any device that
// the specification allows.

#include "check/checks/Simulation.h"

#include "check/checks/Blame.h"
#include "check/checks/Counterexamples.h"
#include "check/report/Describe.h"
#include "run/plan/Inputs.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt {
namespace {

/// These take less time than the solver does, and find nearly all that a search can.
constexpr uint32_t kBriefLaunches = 64;

/// The verdict on the user's inputs with any that are added. A failure is kept in the walk.
Result<Verdict> search(Walk &walk, const run::Inputs *added, Walk::Execution execution) {
  Simulated found;
  if (added) {
    found = {.inputs = plan::combined(walk.options.run.inputs, *added),
             .addedOptions = plan::optionsOf(*added)};
    execution.inputs = &found.inputs;
  }
  execution.forms = walk.subject->shaders;
  execution.simulated = &found.suspect;
  Result<std::vector<Verdict>> verdicts = walk.execute(execution);
  if (!verdicts)
    return verdicts.error();
  Verdict &verdict = verdicts->front();
  verdict.device.clear();
  if (verdict.failed() || verdict.difference)
    std::ranges::copy(found.addedOptions, std::back_inserter(verdict.repeatOptions));
  found.verdict = verdict;
  // A difference by rounding, or one that it may yet excuse, must wait for the whole search.
  bool isPreliminary = execution.isBrief && !added && verdict.difference &&
                       (verdict.kind == Kind::RoundingDiffers || verdict.difference->isOutOfRange);
  if (found.suspect && !isPreliminary) {
    found.inputs =
        plan::combined(added ? found.inputs : walk.options.run.inputs, found.suspect->added);
    std::ranges::move(plan::optionsOf(found.suspect->added),
                      std::back_inserter(found.addedOptions));
    walk.simulated = std::move(found);
  }
  return std::move(verdict);
}

/// Returns whether one of them has led to a failure. A difference that is none still takes the
/// place of a pass in `usual`.
Result<bool> searchEach(Walk &walk, std::span<const run::Inputs> additions, Verdict &usual) {
  for (const run::Inputs &added : additions) {
    Result<Verdict> verdict =
        search(walk, &added, {.launches = (walk.options.run.launches + 9) / 10, .isBrief = true});
    if (!verdict)
      return verdict.error();
    if (verdict->difference && !verdict->failed() && usual.passed())
      usual = std::move(*verdict);
    if (walk.simulated)
      return true;
  }
  return false;
}

bool canBeSimulated(const Walk &walk) {
  // It knows nothing of the bits of NaNs, nor of two drivers.
  if (walk.options.run.exactNans || !walk.options.run.againstDevice.empty())
    return false;
  const Verdict *mlir = walk.verdictOf("mlir");

  if ((mlir && (mlir->isSameProgram || !mlir->passed())) || !walk.hasInput() ||
      walk.subject->has(Subject::Trait::Expectations) || walk.job.purpose == Job::Purpose::Bundle)
    return false;
  return std::ranges::any_of(walk.subject->entryPoints(0), [](const EntryPoint &each) {
    return each.stage == ShaderStage::Compute || each.stage == ShaderStage::Task ||
           each.stage == ShaderStage::Mesh;
  });
}

/// Where the simulator could compare nothing, the device may yet do so.
Verdict leaveToDevice(Verdict verdict) {
  constexpr std::array kKinds{Kind::NoOutput, Kind::NothingWritten, Kind::FewCleanLaunches,
                              Kind::DoesNotEnd};
  if (verdict.status == Status::Inconclusive && !verdict.difference &&
      std::ranges::count(kKinds, verdict.kind) != 0)
    verdict.status = Status::Skipped;
  if (verdict.kind == Kind::MissingFeature)
    verdict.kind = Kind::Unsupported;
  return verdict;
}

} // namespace

bool wantsSimulation(const Walk &walk) {
  const Verdict *proof = walk.verdictOf("proof");
  return proof && !(proof->proof && proof->proof->settles) && !proof->failed() &&
         canBeSimulated(walk);
}

bool failsBriefSimulation(Walk &walk) {
  return canBeSimulated(walk) &&
         search(
             walk, nullptr,
             {.launches = std::min(walk.options.run.launches, kBriefLaunches), .isBrief = true}) &&
         walk.simulated;
}

Result<> simulate(Walk &walk) {
  if (walk.simulated)
    return {};
  Result<Verdict> usual = search(walk, nullptr, {});
  if (!usual)
    return usual.error();
  Result<bool> isRefuted = searchEach(walk, findCounterexamples(walk, *usual), *usual);
  if (!isRefuted)
    return isRefuted.error();
  if (*isRefuted)
    creditSolver(walk.simulated->verdict, *usual);
  if (!walk.simulated)
    walk.simulated = {leaveToDevice(std::move(*usual))};
  return {};
}

Result<Verdict> checkSimulation(Walk &walk) {
  SPVRT_TRY(simulate(walk));
  const Simulated &found = *walk.simulated;
  Verdict verdict = found.verdict;
  if (!found.suspect)
    return verdict;
  if (found.isContradicted) {
    verdict.status = Status::Inconclusive;
    verdict.reason.insert(0, "the device does not confirm what the simulator finds: ");
    return verdict;
  }
  const Verdict &run = *walk.verdictOf("run");
  bool isConfirmed =
      run.failed() && run.kind == verdict.kind && verdict.difference && verdict.kind != Kind::Race;
  verdict.advice +=
      (verdict.advice.empty() ? "" : "; ") + std::string(report::describeWitness(isConfirmed));
  if (run.failed()) {
    verdict.wrongPass = run.wrongPass;
    return verdict;
  }
  return blamePass(
      walk, std::move(verdict), [&](std::span<const Forms> forms, const Verdict &failure) {
        std::optional<Suspect> suspect;
        auto again = walk.execute(
            {.forms = forms, .failure = &failure, .inputs = &found.inputs, .simulated = &suspect});
        return again && !suspect;
      });
}

} // namespace spvrt

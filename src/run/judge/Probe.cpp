#include "run/judge/Probe.h"

#include "run/judge/Simulated.h"

#include <algorithm>
#include <chrono>

namespace spvrt::run {
namespace {

using plan::Outcome;

/// The iterations of all invocations of a launch, before its budget is raised.
constexpr uint64_t kShortLaunch = 1 << 26;
constexpr uint32_t kBudgetStep = 8;
/// Moving this many bytes takes about as long as one iteration of one invocation.
constexpr uint64_t kBytesPerIteration = 8;
/// The work that the simulator may spend to spare an instrumented copy.
constexpr uint64_t kShortSimulation = 1 << 28;
/// Of a launch with more, the simulator first runs only some workgroups.
constexpr uint64_t kMostWholeInvocations = 1 << 13;

/// Adds to the profile of an instrumented copy what only the simulator sees.
void addFindings(plan::Profile &profile, const plan::Profile &simulated) {
  if (simulated.has(Kind::Race))
    profile.faults[Kind::Race] = simulated.faults.at(Kind::Race);
  profile.undefined = simulated.undefined;
  profile.mayMissRaces = simulated.mayMissRaces;
  profile.blindSpot = simulated.blindSpot;
  if (simulated.has(Kind::DoesNotEnd) || simulated.has(Kind::OutOfBounds))
    profile.blindSpot = {"races are not sought on a launch that the simulator cannot finish"};
}

uint32_t clampBudget(uint64_t budget) { return std::min<uint64_t>(budget, 1U << 30); }

/// For a version that may do the same work in more iterations than the original took.
uint32_t secondBudget(const Probe &probe) {
  uint64_t budget = probe.budget + uint64_t{8} * probe.first->iterations;
  return clampBudget(std::min(budget, std::max<uint64_t>(probe.budget, probe.affordableBudget)));
}

/// A proof says that the candidate ends and stays in bounds wherever the original does. The
/// simulator checks that all the same, since it needs no compilation.
bool needsSecondTrial(const Pair &pair, const Probe &probe) {
  bool isSafe = pair.likeness == Likeness::Proved && !pair.policy.spansBackends();
  return !pair.isSameProgram() &&
         (!isSafe || probe.wasSimulated || pair.policy.needsSecondCoverage);
}

} // namespace

Kind Probe::secondFault() const {
  if (!second)
    return Kind::None;
  if (second->gravestFault() == Kind::UndefinedResult && !usesUndefined && !second->isUnsafe())
    return second->has(Kind::Race) ? Kind::Race : Kind::None;
  return second->gravestFault();
}

Probe withOtherStart(Probe probe) {
  plan::Start &start = probe.launch.start;
  start = start == plan::Start::Low ? plan::Start::Usual : plan::Start::Low;
  return probe;
}

bool Prober::simulate(Trial &trial, bool isCandidate) const {
  const Policy &policy = pair.policy;
  const Probe &probe = *trial.probe;
  const plan::Form &form = trial.form;
  plan::Conditions conditions{.noise = form.noise,
                              .mostIterations = form.budget,
                              .mostWork = kShortSimulation,
                              .watch = form.watch,
                              .marksAccesses = form.marksAccesses};
  if (policy.isSimulated)
    conditions.mostWork =
        std::min(form.totalBudget, mostWorkOf(policy) / kWorkPerIteration) * kWorkPerIteration;
  if (!probe.isWhole && !form.findsAllRaces && !form.marksAccesses &&
      pair.launches->invocations(probe.launch) > kMostWholeInvocations)
    conditions.sample = probe.launch.number;
  auto start = std::chrono::steady_clock::now();
  Result<plan::Simulation> simulation =
      pair.simulate(probe.plan, probe.launch, isCandidate, conditions);
  // A workgroup may be waiting for one that was left out.
  if (simulation && simulation->isSampled && simulation->usesAtomics &&
      simulation->profile.has(Kind::DoesNotEnd)) {
    conditions.sample.reset();
    simulation = pair.simulate(probe.plan, probe.launch, isCandidate, conditions);
  }
  if (!simulation) {
    trial.outcome = {Outcome::Kind::Unsupported, simulation.error().message};
    return policy.isSimulated;
  }
  trial.cost += simulation->work / kWorkPerIteration;
  plan::Profile &profile = trial.profile.emplace(std::move(simulation->profile));
  profile.totalIterations = simulation->work / kWorkPerIteration;
  profile.mayMissRaces = simulation->isSampled;
  if (!simulation->isFinished &&
      profile.faults.size() ==
          profile.faults.count(Kind::Race) + profile.faults.count(Kind::UndefinedResult))
    profile.blindSpot = {"races are not sought after an undefined value has gone astray"};
  // Two drivers, and the bits of NaNs, can be compared only on the device.
  bool standsIn = !simulation->mayDifferOnDevice && !simulation->isSampled &&
                  !policy.spansDevices() && !policy.options.exactNans;
  if (!policy.isSimulated && !standsIn)
    return false;
  trial.outcome = std::move(simulation->outcome);
  // What the simulator can finish, a device does in a fraction of the time.
  trial.outcome.seconds =
      static_cast<double>(simulation->work) * (policy.isSimulated ? 1e-9 : 1e-10);
  trial.outcome.shaderSeconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  trial.wasSimulated = true;
  trial.hasAtomics = simulation->hasAtomics;
  trial.wasSampled = simulation->isSampled;
  return true;
}

void Prober::run(std::span<Trial> trials, bool isCandidate) {
  std::vector<std::pair<Trial *, plan::Prepared>> prepared;
  for (Trial &trial : trials) {
    trial.profile.reset();
    trial.wasSimulated = trial.wasSampled = false;
    for (const plan::Resource &resource : trial.probe->plan.resources)
      trial.cost += resource.data.size() / kBytesPerIteration;
    if (simulate(trial, isCandidate))
      continue;
    trial.form.seeksRaces = !trial.profile;
    trial.outcome = {Outcome::Kind::Refused, "no instrumented copy can be made, so it is not run"};
    if (std::optional<plan::Prepared> own =
            pair.prepare(trial.probe->plan, trial.probe->launch, isCandidate, trial.form))
      prepared.emplace_back(&trial, std::move(*own));
    else
      trial.profile.reset();
  }
  if (prepared.empty())
    return;
  std::vector<plan::Execution> executions;
  executions.reserve(prepared.size());
  for (const auto &[trial, own] : prepared)
    executions.push_back({own.plan, *own.program});
  std::vector<Outcome> outcomes = pair.backend(isCandidate).executeAll(executions);
  for (size_t index = 0; index < prepared.size(); ++index) {
    Trial &trial = *prepared[index].first;
    trial.outcome = std::move(outcomes[index]);
    std::optional<plan::Profile> simulated = std::exchange(trial.profile, std::nullopt);
    if (!trial.outcome.done())
      continue;
    trial.profile = prepared[index].second.readReport(executions[index].plan, trial.outcome);
    if (simulated)
      addFindings(*trial.profile, *simulated);
    longestSeconds = std::max(longestSeconds, trial.outcome.seconds);
    trial.cost += trial.profile->totalIterations;
  }
}

double Prober::longestSubmission(bool isCandidate) const {
  // The kernel resets a GPU that one submission keeps busy: amdgpu after 2 s, and i915 after 2.5 s.
  constexpr double kLongestOnGpu = 1;
  double limit = pair.policy.options.timeoutSeconds / 2;
  return pair.backend(isCandidate).device().isCpu ? limit : std::min(limit, kLongestOnGpu);
}

void Prober::lengthen(Trial &trial, bool isCandidate, uint32_t most) {
  double limit = longestSubmission(isCandidate);
  // The first time may include that of compiling, or of other launches.
  bool isTimedAlone = false;
  while (trial.profile && trial.profile->has(Kind::DoesNotEnd) && trial.form.budget < most) {
    double seconds = std::max(trial.outcome.seconds, 1e-6);
    if (seconds * kBudgetStep <= limit) {
      trial.form.budget = std::min<uint64_t>(uint64_t{trial.form.budget} * kBudgetStep, most);
      auto total = static_cast<double>(trial.profile->totalIterations);
      trial.form.totalBudget = std::max(
          trial.form.totalBudget, static_cast<uint64_t>(std::min(total / seconds * limit, 1e12)));
    } else if (isTimedAlone) {
      return;
    }
    run({&trial, 1}, isCandidate);
    isTimedAlone = true;
  }
}

/// A buffer that cannot grow enough becomes the profile's fault.
bool Prober::grow(Probe &probe, bool isCandidate) {
  plan::Profile &profile = isCandidate ? *probe.second : *probe.first;
  if (profile.has(Kind::DoesNotEnd))
    return false;
  plan::Launch grown = probe.launch;
  for (auto [resource, bytes] : profile.neededBytes)
    if (!pair.launches->grow(grown, resource, bytes, pair.versionOf(isCandidate),
                             neededByFirstFill)) {
      profile.tooShort = resource;
      profile.faults[Kind::OutOfBounds] = {"an index lies past the end of " +
                                           probe.plan.resources[resource].name};
      return false;
    }
  for (auto [resource, bytes] : profile.neededBytes)
    if (grown.source == plan::Launch::Source::Fill && grown.number == 0)
      neededByFirstFill = std::max(neededByFirstFill, bytes);
  probe.launch = std::move(grown);
  return !profile.neededBytes.empty();
}

bool Prober::takeFirst(Probe &probe, Trial &trial) {
  if (probe.mayBeLong)
    lengthen(trial, false, kLongestRun);
  probe.budget = trial.form.budget;
  probe.wasSimulated = trial.wasSimulated;
  probe.wasSampled = trial.wasSampled;
  probe.cost += trial.cost;
  probe.second.reset();
  if (!(probe.first = std::move(trial.profile))) {
    probe.failure = trial.outcome;
    return false;
  }
  if (grow(probe, false))
    return true;
  if (probe.budget > kShortRun)
    probe.affordableBudget = static_cast<uint64_t>(
        probe.first->iterations * longestSubmission(true) / std::max(trial.outcome.seconds, 1e-6));
  if (probe.isWhole)
    probe.outcome = trial.outcome;
  if (!probe.isUnclean())
    probe.written = plan::findWritten(probe.plan, trial.outcome, probe.first->undefined);
  return false;
}

bool Prober::takeSecond(Probe &probe, Trial &trial, const Outcome &before) {
  constexpr uint32_t kSecondChance = 1 << 20;
  uint32_t farMore = clampBudget(uint64_t{64} * probe.first->iterations);
  lengthen(trial, true, std::max(farMore, kSecondChance));
  probe.cost += trial.cost;
  if (trial.profile && trial.profile->has(Kind::DoesNotEnd) && trial.form.budget < farMore) {
    trial.outcome = {Outcome::Kind::TimedOut, "its loops take longer than one submission may"};
    trial.profile.reset();
  }
  if (!(probe.second = std::move(trial.profile))) {
    probe.failure = trial.outcome;
    return false;
  }
  if (grow(probe, true))
    return true;
  bool needsTest = !trial.wasSimulated && probe.second->has(Kind::UndefinedResult);
  followPoison(probe, trial, before);
  bool hadFault = probe.second->has(Kind::UndefinedResult);
  findUndefinedOutputs(probe.plan, *probe.first, before, *probe.second, trial.outcome);
  probe.storesUndefined = !hadFault && probe.second->has(Kind::UndefinedResult);
  excuseUndefined(*probe.first, before, trial.outcome);
  probe.usesUndefined = probe.second->gravestFault() == Kind::UndefinedResult &&
                        !probe.second->isUnsafe() &&
                        (!needsTest || usesUndefined(probe, trial.form));
  std::vector<plan::DifferingScalar> differing;
  probe.mayDiffer = pair.compare(probe.plan, before, trial.outcome,
                                 probe.second->has(Kind::Race) ? &differing : nullptr)
                        .has_value();
  probe.leavesOutputUnwritten =
      std::ranges::any_of(differing,
                          [&](const plan::DifferingScalar &each) {
                            return each.after ==
                                   plan::readBits(probe.plan.resources[each.resource].data,
                                                  each.place.offset, each.place.scalar.bits);
                          }) &&
      probe.second->faults.at(Kind::Race).isOfTwoStores;
  probe.isDelayed = pair.policy.isSimulated && trial.hasAtomics && !probe.mayDiffer &&
                    probe.second->faults.empty() && !probe.wasSampled &&
                    differsIfDelayed(pair, probe, before);
  probe.mayDiffer |= probe.isDelayed;
  return false;
}

void Prober::probeAll(std::span<Probe> probes) {
  // An index may come from another buffer, which must first be long enough itself.
  constexpr int kMostGrowths = 8;
  longestSeconds = 0;
  std::vector<Probe *> pending;
  for (Probe &probe : probes)
    pending.push_back(&probe);
  for (int growths = 0; growths < kMostGrowths && !pending.empty(); ++growths) {
    std::vector<Probe *> round = std::exchange(pending, {});
    std::vector<Trial> firsts, seconds;
    for (Probe *probe : round) {
      probe->wasPinned = pair.isPinned;
      probe->plan = pair.launches->plan(probe->launch);
      uint64_t total = std::max(kShortLaunch, 256 * pair.launches->invocations(probe->launch));
      if (probe->isWhole)
        total = UINT64_MAX;
      firsts.push_back(
          {probe,
           {.budget = probe->budget, .totalBudget = total, .marksAccesses = probe->marksAccesses}});
    }
    run(firsts, false);
    std::vector<size_t> clean;
    for (size_t index = 0; index < round.size(); ++index) {
      Probe &probe = *round[index];
      if (takeFirst(probe, firsts[index])) {
        pending.push_back(&probe);
      } else if (probe.first && !probe.isUnclean() && needsSecondTrial(pair, probe)) {
        clean.push_back(index);
        seconds.push_back({&probe, {.budget = secondBudget(probe)}});
      }
    }
    run(seconds, true);
    for (size_t index = 0; index < clean.size(); ++index)
      if (takeSecond(*round[clean[index]], seconds[index], firsts[clean[index]].outcome))
        pending.push_back(round[clean[index]]);
  }
  for (Probe *probe : pending)
    probe->first->faults[Kind::OutOfBounds] = {"its buffers are too short, however they grow"};
}

Probe Prober::probe(Probe wanted) {
  probeAll({&wanted, 1});
  return wanted;
}

Prober::Trial Prober::runForm(const Probe &probe, bool isCandidate, plan::Form form) {
  form.budget = std::max(secondBudget(probe), probe.second ? 2 * probe.second->iterations : 0);
  Trial trial{&probe, form};
  run({&trial, 1}, isCandidate);
  return trial;
}

} // namespace spvrt::run

#include "check/reduce/Symptom.h"

#include "check/subjects/Subject.h"
#include "run/judge/Probe.h"
#include "run/judge/Runner.h"

#include <algorithm>

namespace spvrt::reduce {
namespace {

/// A verdict excuses what the original leaves undefined, so that takes a look of its own.
bool writesUndefined(const plan::Job &job, const run::Policy &policy) {
  if (!job.launches || !job.launches->chosenLaunch())
    return false;
  run::Pair original(job, policy);
  run::Probe probe = run::Prober(original).probe({.launch = *original.chosenLaunch});
  return probe.first && (!probe.first->undefined.empty() ||
                         (probe.first->poison && !probe.first->isPoisonFollowed));
}

Symptom symptomOf(const Verdict &verdict, const Versions &versions) {
  Symptom symptom{.identity = {.kind = verdict.kind}};
  if (const std::optional<run::Difference> &difference = verdict.difference) {
    symptom.identity.output = difference->resource;
    symptom.values = {difference->place, difference->beforeBits, difference->afterBits};
  }
  for (size_t side : {0, 1}) {
    if (std::optional<uint32_t> store = verdict.traces[side].store)
      symptom.identity.stores[side] = versions[side].originOf(*store);
    symptom.blocks[side] = verdict.traces[side].blocks;
  }
  for (uint32_t instruction : verdict.traces[1].faults)
    symptom.identity.faults.insert(versions[1].originOf(instruction));
  return symptom;
}

} // namespace

Candidate withVersions(Candidate pair, const Versions &versions) {
  pair.bytes = asBytes(versions[0].words);
  pair.against->bytes = asBytes(versions[1].words);
  return pair;
}

std::optional<Symptom> observe(Oracle &oracle, Witness witness, const Candidate &pair,
                               const Versions &versions) {
  Candidate candidate = withVersions(pair, versions);
  if (witness.type == Witness::Type::Worker)
    return oracle.keepsFailure(candidate) ? std::optional(Symptom()) : std::nullopt;

  oracle.countTry();
  std::unique_ptr<Subject> subject = makePairSubject(
      candidate.path, candidate.against->path, candidate.against->bytes, candidate.against->input);
  if (!subject->load(candidate.bytes, candidate.input).passed())
    return std::nullopt;
  run::Options options = oracle.optionsFor(candidate).run;
  options.timeoutSeconds =
      std::min(options.timeoutSeconds, witness.seconds.value_or(options.timeoutSeconds));
  Result<plan::Workload> workload = subject->makeRuns(subject->shaders, false, options);
  Result<run::Policy> policy = witness.type == Witness::Type::Simulator
                                   ? run::simulatorPolicy(options)
                                   : run::connect(oracle.session, options);
  if (!workload || !policy)
    return std::nullopt;
  // A pass is of no interest, so nothing needs to know which code has changed.
  for (plan::Job &job : workload->jobs) {
    plan::OpenJob open(job);
    for (plan::Candidate &version : job.candidates)
      version.isSearched = open->launches && open->launches->chosenLaunch();
  }
  policy->isTryOfReduction = policy->isBrief = true;
  // To find a store, a device has to compile both versions several times.
  policy->traces = witness.type == Witness::Type::Simulator || !oracle.isOfValues();
  Result<std::vector<Verdict>> verdicts = run::judge(workload->jobs, 1, *policy);
  if (!verdicts || !verdicts->front().failed())
    return std::nullopt;
  Symptom symptom = symptomOf(verdicts->front(), versions);
  symptom.isUndefined =
      std::ranges::any_of(
          workload->jobs,
          [&](const plan::Job &job) { return writesUndefined(*plan::OpenJob(job), *policy); }) ||
      (witness.type == Witness::Type::Device && oracle.restsOnUndefined(candidate));
  return symptom;
}

} // namespace spvrt::reduce

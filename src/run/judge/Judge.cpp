#include "run/judge/Judge.h"

#include "run/judge/Comparison.h"
#include "run/judge/Probe.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::run {
namespace {

/// Joins the verdict on one more entry point to those before.
void join(Verdict &all, Verdict next) {
  if (isWorse(next.status, all.status) ||
      (next.failed() && all.kind == Kind::RoundingDiffers && next.kind != all.kind)) {
    std::swap(all, next);
    std::swap(all.evidence, next.evidence);
    all.pictures.swap(next.pictures);
  }
  for (uint32_t Evidence::*count :
       {&Evidence::fills, &Evidence::launches, &Evidence::blocksExecuted, &Evidence::blocksTotal,
        &Evidence::secondBlocksExecuted, &Evidence::secondBlocksTotal,
        &Evidence::changedBlocksExecuted, &Evidence::changedBlocksTotal})
    all.evidence.*count += next.evidence.*count;
  for (auto [kind, count] : next.evidence.unclean)
    all.evidence.unclean[kind] += count;
  for (size_t version = 0; version < all.evidence.blocks.size(); ++version)
    for (auto [label, wasEntered] : next.evidence.blocks[version])
      all.evidence.blocks[version][label] |= wasEntered;
  if (all.evidence.subgroupSizes.empty())
    all.evidence.subgroupSizes = next.evidence.subgroupSizes;
  all.evidence.wordsWritten += next.evidence.wordsWritten;
  all.evidence.wasDisturbed |= next.evidence.wasDisturbed;
  all.evidence.isSingleInvocation |= next.evidence.isSingleInvocation;
  all.evidence.notes.insert(all.evidence.notes.end(), next.evidence.notes.begin(),
                            next.evidence.notes.end());
  std::ranges::copy(next.evidence.roundedOutputs, std::back_inserter(all.evidence.roundedOutputs));
  all.arrays.insert(all.arrays.end(), next.arrays.begin(), next.arrays.end());
  all.pictures.insert(all.pictures.end(), next.pictures.begin(), next.pictures.end());
}

/// The first of the expectations that are missed, and how many are.
std::string firstMiss(const std::vector<std::string> &misses) {
  auto isMiss = [](const std::string &miss) { return !miss.empty(); };
  auto first = std::find_if(misses.begin(), misses.end(), isMiss);
  if (first == misses.end())
    return "";
  return formatted("{} ({} of {} expectations)", *first, std::count_if(first, misses.end(), isMiss),
                   misses.size());
}

/// For the original and the first candidate.
Verdict judgeExpectations(const plan::Job &job, const Policy &policy) {
  plan::Plan plan = job.plan(0);
  if (plan.expectations.empty())
    return Verdict::skipped(Kind::NotApplicable, "the script expects nothing");
  Pair pair(job, policy, job.candidates.front().likeness, 1);
  Probe probe = Prober(pair).probe({.mayBeLong = true});
  if (probe.failure)
    return verdictOf(*probe.failure);
  for (const std::optional<plan::Profile> &profile : {probe.first, probe.second})
    if (profile && profile->isUnsafe())
      return Verdict::inconclusive(profile->gravestFault(),
                                   "it is not run, because " + profile->gravest().what);

  std::array<std::vector<std::string>, 2> misses;
  for (size_t version = 0; version < misses.size(); ++version) {
    plan::Outcome outcome = pair.executeUninstrumented(plan, probe.launch, version == 1);
    if (!outcome.done())
      return verdictOf(outcome);
    misses[version] = plan::checkExpectations(plan, outcome);
  }
  for (size_t index = 0; index < misses[0].size(); ++index)
    if (!misses[0][index].empty())
      misses[1][index].clear();
  if (std::string miss = firstMiss(misses[1]); !miss.empty())
    return Verdict::fail(Kind::ExpectationMissed, "only the round trip's result misses " + miss);
  if (std::string miss = firstMiss(misses[0]); !miss.empty())
    return Verdict::fail(Kind::OriginalMissesExpectation,
                         formatted("the original already misses {}, so the driver or the script is "
                                   "the cause, not the round trip",
                                   miss));
  return Verdict::pass();
}

/// A verdict for each candidate. `suffix` keeps the pictures of several entry points apart.
Result<std::vector<Verdict>> judgeJob(const plan::Job &job, const Policy &policy,
                                      const std::string &suffix) {
  policy.reference.beginJob();
  policy.other.beginJob();
  plan::Refusal general = job.refusal;
  if (general && job.planCount == 0 && !job.original.empty())
    if (plan::Outcome outcome =
            policy.reference.execute({.pipelines = {{.stages = {plan::Stage{}}}}}, job.original);
        outcome.kind == plan::Outcome::Kind::Unsupported)
      general = verdictOf(outcome);
  std::vector<Verdict> verdicts;
  uint32_t version = 0;
  for (const plan::Candidate &candidate : job.candidates) {
    version += !candidate.refusal;
    if (const plan::Refusal &refusal = candidate.refusal ? candidate.refusal : general) {
      verdicts.push_back(*refusal);
      continue;
    }
    Pair pair(job, policy, candidate.likeness, version);
    pair.isSearched = candidate.isSearched;
    pair.wasSimulated = candidate.wasSimulated;
    pair.focus = candidate.focus;
    if (candidate.suspect)
      pair.chosenLaunch = candidate.suspect;
    Result<Verdict> verdict = compareVersions(pair, candidate.name + suffix);
    if (!verdict)
      return verdict.error();
    // An original that cannot be run to its end would take as long to show that again.
    if (verdict->status == Status::Inconclusive && verdict->evidence.fills == 0 &&
        verdict->evidence.launches != 0)
      general = *verdict;
    verdicts.push_back(std::move(*verdict));
  }
  return verdicts;
}

} // namespace

Verdict verdictOf(const plan::Outcome &outcome, std::string_view context) {
  using enum plan::Outcome::Kind;
  std::string reason = formatted("{}{}", context, outcome.message);
  if (outcome.kind == Unsupported)
    return Verdict::skipped(Kind::MissingFeature, reason);
  return Verdict::inconclusive(outcome.kind == Crashed || outcome.kind == Lost ? Kind::Crashed
                               : outcome.kind == TimedOut                      ? Kind::TimedOut
                               : outcome.kind == Faulted                       ? Kind::ShaderFault
                                                                               : Kind::Refused,
                               reason);
}

Result<std::vector<Verdict>> judge(std::span<const plan::Job> jobs, size_t candidates,
                                   const Policy &policy) {
  Backend &backend = policy.reference;
  std::vector<Verdict> verdicts(
      candidates, Verdict::skipped(Kind::NotApplicable, "the module has no entry point to run"));
  std::vector<bool> judged(candidates);
  for (size_t number = 0; number < jobs.size(); ++number) {
    const plan::Job &job = jobs[number];
    Result<std::vector<Verdict>> own =
        judgeJob(*plan::OpenJob(job), policy, number ? formatted("-entry{}", number + 1) : "");
    if (!own)
      return own.error();
    if (job.expectCheck != plan::kNone && !own->empty() && job.planCount > 0)
      verdicts[job.expectCheck] = judgeExpectations(job, policy);
    for (size_t position = 0; position < own->size(); ++position) {
      Verdict &verdict = (*own)[position];
      uint32_t index = job.candidates[position].index;
      if (jobs.size() > 1 && !verdict.passed())
        verdict.reason = formatted("entry point '{}': {}", job.entryPoint, verdict.reason);
      if (judged[index])
        join(verdicts[index], std::move(verdict));
      else
        verdicts[index] = std::move(verdict);
      judged[index] = true;
    }
  }
  for (Verdict &verdict : verdicts) {
    verdict.device = backend.device().name;
    verdict.driver = backend.device().driver;
    if (policy.spansDevices()) {
      verdict.againstDevice = policy.other.device().name;
      verdict.againstDriver = policy.other.device().driver;
    }
  }
  return verdicts;
}

} // namespace spvrt::run

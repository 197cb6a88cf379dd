#include "run/judge/Judge.h"

#include "run/judge/Comparison.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::run {
namespace {

/// Joins the verdict on one more entry point to those before.
void join(Verdict &all, Verdict next) {
  if (isWorse(next.status, all.status)) {
    all.status = next.status;
    all.kind = next.kind;
    all.reason = std::move(next.reason);
    all.difference = std::move(next.difference);
  }
  all.evidence.fills += next.evidence.fills;
  all.evidence.wordsWritten += next.evidence.wordsWritten;
  all.evidence.blocksExecuted += next.evidence.blocksExecuted;
  all.evidence.blocksTotal += next.evidence.blocksTotal;
  all.evidence.notes.insert(all.evidence.notes.end(), next.evidence.notes.begin(),
                            next.evidence.notes.end());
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

/// `comparison` is the verdict on the first candidate.
Verdict judgeExpectations(Backend &backend, const plan::Job &job, const Verdict &comparison) {
  plan::Plan plan = job.plan(0);
  if (plan.expectations.empty())
    return Verdict::skipped(Kind::NotApplicable, "the script expects nothing");
  if (comparison.status == Status::Inconclusive && !comparison.evidence.notes.empty() &&
      comparison.evidence.fills == 0)
    return Verdict::inconclusive(comparison.kind, comparison.reason);

  std::array<std::vector<std::string>, 2> misses;
  for (size_t version = 0; version < misses.size(); ++version) {
    plan::Outcome outcome =
        backend.execute(plan, version == 0 ? job.original : job.candidates.front().program);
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

} // namespace

Verdict verdictOf(const plan::Outcome &outcome, std::string_view context) {
  using enum plan::Outcome::Kind;
  std::string reason = formatted("{}{}", context, outcome.message);
  if (outcome.kind == Unsupported)
    return Verdict::skipped(Kind::MissingFeature, reason);
  return Verdict::inconclusive(outcome.kind == Crashed    ? Kind::Crashed
                               : outcome.kind == TimedOut ? Kind::TimedOut
                               : outcome.kind == Faulted  ? Kind::ShaderFault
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
        compareVersions(job, policy, number ? formatted("-entry{}", number + 1) : "");
    if (!own)
      return own.error();
    if (job.expectCheck != plan::kNone && !own->empty() && job.planCount > 0)
      verdicts[job.expectCheck] = judgeExpectations(backend, job, own->front());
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
  }
  return verdicts;
}

} // namespace spvrt::run

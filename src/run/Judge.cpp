#include "run/Judge.h"

#include "run/Trial.h"

#include <algorithm>

namespace spvrt::run {
namespace {

/// Joins the verdict on one more entry point to those before.
void join(Verdict &all, Verdict next) {
  constexpr std::array order{Status::Pass, Status::Skipped, Status::Inconclusive, Status::Fail};
  if (std::find(order.begin(), order.end(), next.status) >
      std::find(order.begin(), order.end(), all.status)) {
    all.status = next.status;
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
  return *first + " (" + std::to_string(std::count_if(first, misses.end(), isMiss)) + " of " +
         std::to_string(misses.size()) + " expectations)";
}

/// `comparison` is the verdict on the first candidate.
Verdict judgeExpectations(Backend &backend, const plan::Job &job, const Verdict &comparison) {
  plan::Plan plan = job.plan(0);
  if (plan.expectations.empty())
    return {Status::Skipped, "the script expects nothing"};
  if (comparison.status == Status::Inconclusive && !comparison.evidence.notes.empty() &&
      comparison.evidence.fills == 0)
    return {Status::Inconclusive, comparison.reason};

  std::array<std::vector<std::string>, 2> misses;
  for (size_t version = 0; version < misses.size(); ++version) {
    plan::Outcome outcome =
        backend.execute(plan, version == 0 ? job.original : job.candidates.front().program);
    if (!outcome.done())
      return {outcome.kind == plan::Outcome::Kind::Unsupported ? Status::Skipped
                                                               : Status::Inconclusive,
              outcome.message};
    misses[version] = plan::checkExpectations(plan, outcome);
  }
  for (size_t index = 0; index < misses[0].size(); ++index)
    if (!misses[0][index].empty())
      misses[1][index].clear();
  if (std::string miss = firstMiss(misses[1]); !miss.empty())
    return {Status::Fail, "only the round trip's result misses " + miss};
  if (std::string miss = firstMiss(misses[0]); !miss.empty())
    return {Status::Fail, "the original already misses " + miss +
                              ", so the driver or the script is the cause, not the round trip"};
  return {Status::Pass};
}

} // namespace

Result<std::vector<Verdict>> judge(Backend &backend, std::span<const plan::Job> jobs,
                                   size_t candidates, const Options &options) {
  std::vector<Verdict> verdicts(candidates, {.reason = "the module has no entry point to run"});
  std::vector<bool> judged(candidates);
  for (size_t number = 0; number < jobs.size(); ++number) {
    const plan::Job &job = jobs[number];
    Result<std::vector<Verdict>> own =
        runTrial(backend, job, options, number ? "-entry" + std::to_string(number + 1) : "");
    if (!own)
      return own.error();
    if (job.expectCheck != plan::kNone && !own->empty() && job.planCount > 0)
      verdicts[job.expectCheck] = judgeExpectations(backend, job, own->front());
    for (size_t position = 0; position < own->size(); ++position) {
      Verdict &verdict = (*own)[position];
      uint32_t index = job.candidates[position].index;
      if (jobs.size() > 1 && !verdict.reason.empty())
        verdict.reason = "entry point '" + job.entryPoint + "': " + verdict.reason;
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

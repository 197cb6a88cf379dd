#include "spvrt/Run.h"

#include "run/harness/Harness.h"
#include "run/judge/Judge.h"
#include "run/judge/Runner.h"

namespace spvrt::run {

Session::Session(std::filesystem::path program)
    : child(std::make_unique<Runner>(
          program.empty() ? currentExecutable().replace_filename("spv-roundtrip-runner")
                          : std::move(program))) {}

Session::~Session() = default;

Result<std::vector<Verdict>>
Session::compare(WordSpan original, std::span<const Candidate> candidates, const Options &options) {
  SPVRT_TRY(child->connect(options));
  Result<std::vector<plan::Job>> jobs =
      harness::makeJobs(original, candidates, options.entryPoint, options.inputs);
  if (!jobs)
    return jobs.error();
  return judge(*child, *jobs, candidates.size(), options);
}

} // namespace spvrt::run

#pragma once

#include "plan/Inputs.h"
#include "run/harness/LoopProbe.h"
#include "run/judge/Sources.h"
#include "run/search/Jobs.h"

namespace spvrt::harness {

using run::Candidate;

inline Result<std::vector<plan::Job>> makeJobs(WordSpan original,
                                               std::span<const Candidate> candidates,
                                               const std::string &entryPoint,
                                               const run::Inputs &inputs) {
  auto workload =
      search::makeWorkload(run::makeSources(original, candidates, {entryPoint, inputs}));
  if (!workload)
    return workload.error();
  return std::move(workload->jobs);
}

} // namespace spvrt::harness

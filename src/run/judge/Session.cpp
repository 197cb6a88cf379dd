#include "spvrt/Run.h"

#include "run/judge/Judge.h"
#include "run/judge/Runner.h"
#include "run/judge/Sources.h"
#include "run/search/Jobs.h"
#include "spvrt/Spirv.h"

namespace spvrt::run {

plan::Sources makeSources(WordSpan original, std::span<const Candidate> candidates,
                          const Options &options) {
  plan::Sources sources{.original = {{original.begin(), original.end()}, options.entryPoint},
                        .inputs = options.inputs};
  for (const auto &[name, words, entryPoint, likeness] : candidates) {
    auto differences = diff(original, words, 1);
    sources.candidates.push_back(
        {name,
         {{words.begin(), words.end()}, entryPoint},
         differences && differences->empty() ? Likeness::SameProgram : likeness});
  }
  return sources;
}

Session::Session(std::filesystem::path program)
    : child(std::make_unique<Runner>(
          program.empty() ? currentExecutable().replace_filename("spv-roundtrip-runner")
                          : std::move(program))) {}

Session::~Session() = default;

Result<std::vector<Verdict>>
Session::compare(WordSpan original, std::span<const Candidate> candidates, const Options &options) {
  SPVRT_TRY(child->connect(options));
  Result<plan::Workload> workload =
      search::makeWorkload(makeSources(original, candidates, options));
  if (!workload)
    return workload.error();
  return judge(*child, workload->jobs, candidates.size(), options);
}

} // namespace spvrt::run

#include "spvrt/Run.h"

#include "run/harness/AnalyzedShader.h"
#include "run/judge/Judge.h"
#include "run/judge/Runner.h"
#include "run/judge/Sources.h"
#include "run/search/Jobs.h"
#include "spirv/binary/Module.h"
#include "spvrt/Spirv.h"

#include <algorithm>

namespace spvrt::run {
namespace {

/// Without the names and the notes on its source, none of which a driver acts on.
Words withoutNames(WordSpan words) {
  using enum spv::Op;
  constexpr std::array kDropped{
      OpName, OpMemberName, OpSource, OpSourceContinued, OpSourceExtension, OpModuleProcessed};
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module)
    return {};
  Words rest(words.begin(), words.begin() + binary::kHeaderSize);
  for (const binary::Instruction &instruction : module->instructions())
    if (std::ranges::count(kDropped, instruction.opcode()) == 0)
      rest.insert(rest.end(), instruction.words.begin(), instruction.words.end());
  return rest;
}

} // namespace

Likeness findLikeness(WordSpan original, WordSpan candidate, Likeness otherwise) {
  // The trip through GLSL often changes nothing but names.
  auto differences = otherwise == Likeness::Recompiled
                         ? diff(withoutNames(original), withoutNames(candidate), 1)
                         : diff(original, candidate, 1);
  return differences && differences->empty() ? Likeness::SameProgram : otherwise;
}

plan::Sources makeSources(WordSpan original, std::span<const Candidate> candidates,
                          const Options &options) {
  plan::Sources sources{.original = {{original.begin(), original.end()}, options.entryPoint},
                        .inputs = options.inputs};
  sources.inputs.wellScaled |=
      !options.extremeFloats && (options.hasTolerance() || !options.againstDevice.empty());
  size_t entryPoints = harness::entryPoints(original).size();
  for (const auto &[name, words, entryPoint, likeness] : candidates) {
    // Another driver makes another program of the same module.
    bool mayBeSame = options.againstDevice.empty() &&
                     (entryPoints == 1 || harness::entryPoints(words).size() == entryPoints);
    sources.candidates.push_back({name,
                                  {{words.begin(), words.end()}, entryPoint},
                                  mayBeSame ? findLikeness(original, words, likeness) : likeness});
  }
  return sources;
}

Result<Policy> connect(Session &session, const Options &options) {
  SPVRT_TRY(session.runner().connect(options));
  if (options.againstDevice.empty())
    return Policy{.reference = session.runner(), .options = options};
  Options second = options;
  second.device = options.againstDevice;
  SPVRT_TRY(session.secondRunner().connect(second));
  return Policy{session.runner(), session.secondRunner(), options};
}

Session::Session(std::filesystem::path program) {
  if (program.empty())
    program = currentExecutable().replace_filename("spv-roundtrip-runner");
  child = std::make_unique<Runner>(program);
  secondChild = std::make_unique<Runner>(std::move(program));
}

Session::~Session() = default;

Result<std::vector<Verdict>>
Session::compare(WordSpan original, std::span<const Candidate> candidates, const Options &options) {
  Result<Policy> policy = connect(*this, options);
  if (!policy)
    return policy.error();
  Result<plan::Workload> workload =
      search::makeWorkload(makeSources(original, candidates, options));
  if (!workload)
    return workload.error();
  return judge(workload->jobs, candidates.size(), *policy);
}

} // namespace spvrt::run

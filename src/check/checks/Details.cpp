#include "check/checks/Details.h"
#include "check/checks/Graphs.h"
#include "run/plan/Inputs.h"
#include "support/Files.h"
#include "support/Format.h"
#include "llvm/Support/Base64.h"

#include <algorithm>

namespace spvrt {
namespace {

namespace fs = std::filesystem;

/// Repeats the failure of `run`, if the simulator or the solver has proposed its launch. A plain
/// search would find another launch, or none.
std::optional<Verdict> repeatProposedLaunch(Walk &walk, const fs::path &keep) {
  auto failureOf = [&](const run::Inputs &inputs, const Suspect *suspect) {
    auto verdicts = walk.execute({.forms = walk.subject->shaders,
                                  .keep = keep,
                                  .inputs = &inputs,
                                  .isSearched = suspect != nullptr,
                                  .suspect = suspect});
    return verdicts && verdicts->front().failed() ? std::optional(std::move(verdicts->front()))
                                                  : std::nullopt;
  };
  if (!walk.runs.front().failed())
    return std::nullopt;
  if (const auto &found = walk.simulated; found && found->suspect && !found->isContradicted)
    return failureOf(found->inputs, &*found->suspect);
  for (const run::Inputs &added : walk.counterexamples.value_or(std::vector<run::Inputs>()))
    if (auto failure = failureOf(plan::combined(walk.options.run.inputs, added), nullptr))
      return failure;
  return std::nullopt;
}

/// Pictures take time to encode, so unless they are kept they come from a second run.
void addPictures(Walk &walk, report::Shader &report) {
  std::vector<Verdict> runs = walk.runs;
  Result<TemporaryFolder> scratch = TemporaryFolder::create();
  auto wasCompared = [](const Verdict &run) { return run.passed() || run.failed(); };
  if (scratch && walk.job.keep.empty() && std::ranges::any_of(runs, wasCompared)) {
    std::optional<Verdict> proposed = repeatProposedLaunch(walk, scratch->path() / "proposed");
    if (!proposed || walk.hasGlsl())
      if (auto again = walk.execute({.forms = walk.subject->shaders,
                                     .withGlsl = walk.hasGlsl(),
                                     .keep = scratch->path()}))
        runs = std::move(*again);
    if (proposed)
      runs.front() = std::move(*proposed);
  }
  for (const Verdict &run : runs)
    for (const std::string &picture : run.pictures)
      if (Result<std::string> bytes = readFile(picture))
        report.stages.push_back(
            {fs::path(picture).stem(), "image/png", llvm::encodeBase64(*bytes)});
}

/// Names the stage that holds a file, or else adds one for it.
void addSource(const lines::File &file, std::vector<report::Stage> &stages) {
  auto own = std::ranges::find_if(stages, [&](const report::Stage &stage) {
    return stage.file == file.name || (stage.file.empty() && stage.content == file.text);
  });
  if (own == stages.end())
    stages.push_back({file.name, "text/plain", file.text, false, file.name});
  else
    own->file = file.name;
}

} // namespace

Result<> addDetails(Walk &walk, const FoundLines &sources, report::Shader &report) {
  const Job &job = walk.job;
  const std::vector<Forms> &shaders = walk.subject->shaders;
  if (job.details != Details::Never || !job.keep.empty())
    walk.announcer()("saving the stages");
  if (!job.keep.empty() && walk.subject->has(Subject::Trait::RoundTrip))
    for (size_t index = 0; index < shaders.size(); ++index)
      SPVRT_TRY(shaders[index].save(fs::path(job.keep) / (shaders[index].name.empty()
                                                              ? ""
                                                              : formatted("shader{}", index + 1))));

  auto failed = [](const report::Check &check) { return check.failed(true); };
  if (job.details == Details::Never ||
      (job.details == Details::IfFailed && std::ranges::none_of(report.checks, failed)))
    return {};
  auto add = [&](const Forms &shader, report::Stage stage) {
    if (!shader.name.empty())
      stage.title += formatted(" ({})", shader.name);
    report.stages.push_back(std::move(stage));
  };
  for (const Forms &shader : shaders)
    for (report::Stage &stage : shader.forReport(job.path, job.against))
      add(shader, std::move(stage));
  for (const lines::File &file : sources.files)
    addSource(file, report.stages);
  if (job.details == Details::TextOnly)
    return {};
  addPictures(walk, report);
  for (const Forms &shader : shaders)
    for (report::Stage &graph : drawControlFlow(shader, sources, walk))
      add(shader, std::move(graph));
  return {};
}

} // namespace spvrt

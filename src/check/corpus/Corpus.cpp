#include "check/corpus/Corpus.h"

#include "check/corpus/Emit.h"
#include "check/input/Compilers.h"
#include "check/report/Describe.h"
#include "check/subjects/Legs.h"
#include "run/search/Jobs.h"
#include "support/Files.h"
#include "support/Format.h"

#include <algorithm>
#include <map>

#include <fnmatch.h>

namespace spvrt::corpus {
namespace {

namespace fs = std::filesystem;

/// Bounds the size of a report in which thousands of shaders fail.
constexpr size_t kMostFailuresInDetail = 200;

bool isChosen(const Entry &entry, const CorpusOptions &options) {
  return std::ranges::any_of(options.detailPatterns, [&](const std::string &pattern) {
    return pattern == entry.label() || fnmatch(pattern.c_str(), entry.path.c_str(), 0) == 0 ||
           fnmatch(pattern.c_str(), fs::path(entry.path).filename().c_str(), 0) == 0;
  });
}

Details detailsOf(const Entry &entry, const CorpusOptions &options) {
  return isChosen(entry, options) ? Details::Always : options.details;
}

Job makeJob(const Entry &entry, const CorpusOptions &options) {
  Job job{.path = entry.path,
          .details = detailsOf(entry, options),
          .against = entry.against.path,
          .purpose = options.purpose,
          .lines = options.lines};
  if (entry.hasOwnOptions())
    job.options = entry.optionsOver(options.pool.checks);
  if (entry.hasOwnOptions() || entry.against.hasOwnOptions())
    job.againstInput = entry.against.optionsOver(options.pool.checks).input;
  // The launches are those of the first version, unless only the second is known with its use.
  if (entry.against.archived && !entry.archived && entry.runArguments.empty())
    job.options.emplace(entry.optionsOver(options.pool.checks)).run =
        entry.against.optionsOver(options.pool.checks).run;
  for (auto [version, bytes] :
       {std::pair<const ShaderFile *, std::optional<std::string> *>(&entry, &job.bytes),
        {&entry.against, &job.againstBytes}}) {
    if (!isStream(version->path) && !version->archived)
      continue;
    if (Result<std::string> read = version->read()) {
      *bytes = std::move(*read);
    } else if (version->path == "-" || version->archived) {
      bytes->emplace(); // A worker's own standard input is its channel.
      job.settled = {report::describe("input", failureOf(read.error(), Kind::InvalidInput))};
    }
  }
  if (entry.refusal)
    job.settled = {report::describe("input", *entry.refusal)};
  job.emit = emittedFile(entry, options.emitSpirv);
  if (!options.keep.empty())
    job.keep = entry.name.empty() ? fs::path(options.keep) : fs::path(options.keep) / entry.name;
  return job;
}

/// The earlier run's report, unless this run asks for stages that it did not save.
std::optional<report::Shader> findReusable(const Entry &entry, CorpusOptions &options) {
  // What another compiler reads is not known, and no digest is stored of a second archive.
  const InputOptions &input = options.pool.checks.input;
  if (!options.earlier.has(entry.label()) || isStream(entry.path) || !options.keep.empty() ||
      !options.emitSpirv.empty() || entry.against.archived || findCompiler(entry.path, input) ||
      findCompiler(entry.against.path, input))
    return std::nullopt;
  std::optional<report::Shader> shader = options.earlier.take(entry.label(), entry.digest());
  if (!shader || entry.refusal || shader->arguments != entry.arguments())
    return std::nullopt;
  Details details = detailsOf(entry, options);
  bool hasFailed =
      std::ranges::any_of(shader->checks, [](auto &check) { return check.failed(true); });
  bool needsStages = details == Details::IfFailed ? hasFailed : details != Details::Never;
  if (!needsStages)
    shader->stages.clear();
  return needsStages && shader->stages.empty() ? std::nullopt : shader;
}

} // namespace

bool isStream(const std::string &path) {
  std::error_code ignored;
  return path == "-" || path.starts_with("/dev/") || fs::is_other(path, ignored);
}

Result<std::vector<report::Shader>> checkAll(const Entries &entries, CorpusOptions &options,
                                             const Listener &listener) {
  std::vector<report::Shader> shaders;
  size_t delivered = 0;
  std::map<size_t, report::Shader> early; // Finished before one that comes first.
  std::map<Status, size_t> inDetail;

  auto deliverNext = [&] {
    auto [index, shader] = std::move(*early.begin());
    early.erase(early.begin());
    if (options.details == Details::IfFailed && !shader.stages.empty() &&
        !isChosen(entries[index], options) && ++inDetail[shader.status()] > kMostFailuresInDetail)
      shader.stages = {};
    listener.onShader(shader);
    ++delivered;
    if (!listener.needs || listener.needs(shader))
      shaders.push_back(std::move(shader));
  };
  auto finish = [&](size_t index, report::Shader shader) {
    if (listener.onFinished)
      listener.onFinished(shader);
    early.emplace(index, std::move(shader));
    while (!early.empty() && early.begin()->first == delivered)
      deliverNext();
  };

  std::vector<size_t> open;
  for (size_t index = 0; index < entries.size(); ++index) {
    if (std::optional<report::Shader> shader = findReusable(entries[index], options))
      finish(index, std::move(*shader));
    else
      open.push_back(index);
  }

  SPVRT_TRY(Pool(options.pool)
                .run({open.size(), [&](size_t job) { return makeJob(entries[open[job]], options); },
                      [&](size_t job, report::Shader shader) {
                        Entry entry = entries[open[job]];
                        shader.path = entry.label();
                        shader.arguments = entry.arguments();
                        shader.dependencies.insert(entry.dependencies.begin(),
                                                   entry.dependencies.end());
                        finish(open[job], std::move(shader));
                      },
                      listener.shouldStop, listener.onStep}));
  while (!early.empty())
    deliverNext();
  return shaders;
}

Result<> checkOverrides(const Entries &entries, std::span<const report::Shader> shaders,
                        const run::Inputs &common) {
  std::set<std::string> forAll = search::overridesOf(common);
  // By where the override was given, and its name.
  std::map<std::pair<std::string, std::string>, bool> fits;
  for (const Entry &entry : entries.all()) {
    if (shaders.empty() || shaders.front().path != entry.label())
      continue;
    const std::optional<std::vector<std::string>> &unused = shaders.front().unusedOverrides;
    shaders = shaders.subspan(1);
    if (unused)
      for (const std::string &each :
           entry.options ? search::overridesOf(entry.options->run.inputs) : forAll)
        fits[{forAll.contains(each) ? ""
                                    : entry.origin.substr(0, entry.defaultOverrides.contains(each)
                                                                 ? entry.origin.rfind(':')
                                                                 : std::string::npos) +
                                          ": ",
              each}] |= std::ranges::count(*unused, each) == 0;
  }
  for (const auto &[given, fitsAny] : fits)
    if (!fitsAny)
      return Error{
          ErrorKind::Usage,
          formatted("{}error: {} fits none of the shaders; give it to one of them alone to see why",
                    given.first, given.second)};
  return {};
}

} // namespace spvrt::corpus

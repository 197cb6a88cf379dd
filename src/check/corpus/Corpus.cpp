#include "check/corpus/Corpus.h"

#include "check/report/Describe.h"
#include "check/report/Formats.h"
#include "support/Files.h"
#include "support/Text.h"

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
    return fnmatch(pattern.c_str(), entry.path.c_str(), 0) == 0 ||
           fnmatch(pattern.c_str(), fs::path(entry.path).filename().c_str(), 0) == 0;
  });
}

/// A stream can be read only once, and a worker may have to start over.
bool isStream(const std::string &path) {
  std::error_code ignored;
  return path == "-" || path.starts_with("/dev/") || fs::is_other(path, ignored);
}

Job makeJob(const Entry &entry, const CorpusOptions &options) {
  Job job{entry.path};
  if (isStream(entry.path)) {
    if (Result<std::string> bytes = readFile(entry.path)) {
      job.bytes = std::move(*bytes);
    } else if (entry.path == "-") {
      job.bytes.emplace(); // A worker's own standard input is its channel.
      job.settled = {
          report::describe("input", Verdict::fail(Kind::UsageError, bytes.error().message))};
    }
  }
  if (!options.keep.empty())
    job.keep = fs::path(options.keep) / entry.name;
  job.details = isChosen(entry, options) ? Details::Always : options.details;
  return job;
}

bool isUnchanged(const Entry &entry, const report::Shader &earlier) {
  if (isStream(entry.path) || earlier.usageError)
    return false;
  Result<std::string> bytes = readFile(entry.path);
  return bytes && digestOf(*bytes) == earlier.digest;
}

} // namespace

Result<std::vector<report::Shader>> checkAll(std::span<const Entry> entries, CorpusOptions options,
                                             const Listener &listener) {
  std::vector<report::Shader> shaders;
  shaders.reserve(entries.size());
  std::map<size_t, report::Shader> early; // Finished before one that comes first.
  size_t failed = 0;
  std::map<Status, size_t> inDetail;

  auto deliverNext = [&] {
    auto [index, shader] = std::move(*early.begin());
    early.erase(early.begin());
    if (options.details == Details::IfFailed && !shader.stages.empty() &&
        !isChosen(entries[index], options) && ++inDetail[shader.status()] > kMostFailuresInDetail)
      shader.stages = {};
    listener.onShader(shaders.emplace_back(std::move(shader)));
  };
  auto finish = [&](size_t index, report::Shader shader) {
    failed += shader.status() == Status::Fail ? 1 : 0;
    early.emplace(index, std::move(shader));
    while (!early.empty() && early.begin()->first == shaders.size())
      deliverNext();
    listener.onProgress(shaders.size() + early.size(), failed);
  };

  std::map<std::string, report::Shader *> earlier;
  for (report::Shader &shader : options.earlier)
    earlier.emplace(shader.path, &shader);
  std::vector<size_t> open;
  for (size_t index = 0; index < entries.size(); ++index) {
    auto found =
        earlier.empty() ? earlier.end() : earlier.find(report::toUtf8(entries[index].path));
    if (found != earlier.end() && isUnchanged(entries[index], *found->second))
      finish(index, std::move(*earlier.extract(found).mapped()));
    else
      open.push_back(index);
  }

  SPVRT_TRY(
      runPool(options.pool,
              {open.size(), [&](size_t job) { return makeJob(entries[open[job]], options); },
               [&](size_t job, report::Shader shader) { finish(open[job], std::move(shader)); },
               listener.shouldStop}));
  while (!early.empty())
    deliverNext();
  return shaders;
}

} // namespace spvrt::corpus

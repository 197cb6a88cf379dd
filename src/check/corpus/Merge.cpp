#include "check/corpus/Merge.h"

#include "check/report/Formats.h"
#include "check/report/Resume.h"
#include "support/Format.h"

#include <map>

namespace spvrt::corpus {
namespace {

using report::Report;

Error refusal(const std::string &file, const std::string &message) {
  return {ErrorKind::Usage, file + ": error: " + message};
}

Result<> checkSameRun(const Report &part, const std::string &file, const Report &first,
                      const std::string &firstFile) {
  if (!part.complete)
    return refusal(file, "its run was interrupted; finish it with --resume");
  if (part.options != first.options || part.command != first.command)
    return refusal(file, "it was made with other options than " + firstFile);
  if (std::optional<std::string> name = report::findOtherEnvironment(part, first))
    return refusal(file, formatted("its '{}' differs from that of {}", *name, firstFile));
  if (part.shard.has_value() != first.shard.has_value() ||
      (part.shard && part.shard->count != first.shard->count))
    return refusal(file, "it is not split into as many shards as " + firstFile);
  if (part.shard && part.shard->corpus != first.shard->corpus)
    return refusal(file, "it is a shard of another corpus than " + firstFile);
  if (part.shard && part.shard->contents != first.shard->contents)
    return refusal(file, "its shaders had other contents than those of " + firstFile);
  if (part.shard && (part.shard->index < 1 || part.shard->index > part.shard->count))
    return refusal(file, "its shard's index is out of range");
  return {};
}

/// What the shaders of all reports must agree on: the device, and the files that they include.
class Agreement {
public:
  Result<> add(const Report &part, const std::string &file) {
    for (const report::Shader &shader : part.shaders) {
      for (const auto &[path, digest] : shader.dependencies)
        if (auto [own, by] = digests.try_emplace(path, digest, file).first->second; own != digest)
          return refusal(file, formatted("{} had other contents than for {}", path, by));
      for (const report::Check &check : shader.checks) {
        std::string own = report::deviceOf(check);
        if (device.first.empty())
          device = {own, file};
        else if (!own.empty() && own != device.first)
          return refusal(file,
                         formatted("it ran on {}, and {} on {}", own, device.second, device.first));
      }
    }
    return {};
  }

private:
  /// A value, and the report that first gave it.
  using Seen = std::pair<std::string, std::string>;
  Seen device;
  std::map<std::string, Seen> digests;
};

Result<> checkNoneMissing(const std::map<size_t, std::string> &present, size_t count) {
  constexpr size_t kMaxLength = 100;
  std::string missing;
  for (size_t index = 1; index <= count && missing.size() < kMaxLength; ++index)
    if (!present.contains(index))
      missing += formatted("{}{}/{}", missing.empty() ? "" : ", ", index, count);
  if (!missing.empty())
    return Error{ErrorKind::Usage, "error: missing shards: " + missing};
  return {};
}

} // namespace

Result<Report> merge(std::span<const std::string> files) {
  Report merged;
  Agreement agreement;
  std::map<size_t, std::string> fileOfShard;
  std::map<std::string, report::Shader> shaders;
  for (const std::string &file : files) {
    Result<Report> part = report::readReport(file);
    if (!part)
      return part.error();
    if (&file == files.data())
      merged = {.options = part->options,
                .shard = part->shard,
                .environment = part->environment,
                .command = part->command};
    SPVRT_TRY(checkSameRun(*part, file, merged, files.front()));
    if (part->shard)
      if (auto [other, isNew] = fileOfShard.emplace(part->shard->index, file); !isNew)
        return refusal(
            file, formatted("shard {} is repeated; {} holds it too", other->first, other->second));
    SPVRT_TRY(agreement.add(*part, file));
    merged.strict |= part->strict;
    for (report::Shader &shader : part->shaders)
      if (std::string path = shader.path; !shaders.emplace(path, std::move(shader)).second)
        return refusal(file, path + " is repeated; an earlier report holds it too");
  }
  if (merged.shard)
    SPVRT_TRY(checkNoneMissing(fileOfShard, merged.shard->count));
  merged.shard.reset();
  for (auto &[path, shader] : shaders)
    merged.shaders.push_back(std::move(shader));
  return merged;
}

} // namespace spvrt::corpus

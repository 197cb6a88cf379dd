#pragma once

#include "check/corpus/Entries.h"

#include <functional>
#include <span>

namespace spvrt::corpus {

struct Search {
  /// They say which suffixes have a compiler, and whether a stage is chosen.
  const InputOptions &options;
  /// Folders to leave out.
  std::vector<std::string> excluded;
  /// Without it, a manifest is a file like any other.
  std::function<Result<std::vector<Entry>>(const std::string &path)> readManifest;
  /// Gets lines of the form `path: warning: ...`. Optional.
  std::function<void(std::string_view)> onWarning;
};

/// The manifest of a capture. The modules that it lists are taken with its options also where only
/// their folder is named.
constexpr std::string_view kCaptureManifest = "capture.toml";

bool isManifest(const std::filesystem::path &path);
/// A folder, a manifest or a Fossilize archive.
bool isCollection(const std::filesystem::path &path);

/// The files among `inputs`, and the shaders in the collections among them, each once, in a fixed
/// order. A file with several stages or modules has an entry for each. Hidden folders are left out.
/// A folder that is unreadable or has no shader is an error.
Result<Entries> discover(std::span<const std::string> inputs, const Search &search);

/// Pairs the shaders of two collections by their names, with or without a further `.spv`. All uses
/// of one binary pair with it. Those that have no partner get a refusal.
Result<Entries> discoverPairs(const std::string &first, const std::string &second,
                              const Search &search);

/// Leaves the entries of one shard, and fills in its `corpus` and `contents`. A shader's shard
/// depends only on its name, so it stays the same when others come and go.
void keepShard(Entries &entries, report::Shard &shard);

} // namespace spvrt::corpus

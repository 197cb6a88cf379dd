#pragma once

#include "check/corpus/Entries.h"

#include <functional>
#include <span>

namespace spvrt::corpus {

struct Search {
  /// They say which suffixes have a compiler, and whether a stage is chosen.
  const InputOptions &options;
  /// A folder to leave out.
  std::string excluded;
  /// Without it, a manifest is a file like any other.
  std::function<Result<std::vector<Entry>>(const std::string &path)> readManifest;
};

bool isManifest(const std::filesystem::path &path);
/// A folder or a manifest.
bool isCollection(const std::filesystem::path &path);

/// The files among `inputs`, and the shaders in the folders and manifests, each once, in a fixed
/// order. A file with several stages has an entry for each. Hidden folders are left out. A folder
/// that is unreadable or has no shader is an error.
Result<Entries> discover(std::span<const std::string> inputs, const Search &search);

/// Pairs the shaders of two collections by their names, with or without a further `.spv`. Those
/// that have no partner get a refusal.
Result<Entries> discoverPairs(const std::string &first, const std::string &second,
                              const Search &search);

/// Leaves the entries of one shard, and fills in its `corpus` and `contents`. A shader's shard
/// depends only on its name, so it stays the same when others come and go.
void keepShard(Entries &entries, report::Shard &shard);

} // namespace spvrt::corpus

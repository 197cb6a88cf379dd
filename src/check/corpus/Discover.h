#pragma once

#include "spvrt/Check.h"
#include "spvrt/Core.h"

#include <span>

namespace spvrt::corpus {

struct Entry {
  std::string path;
  /// A relative path that no other entry has, and that does not depend on where the corpus lies.
  std::string name;
  /// A second version to compare with, in place of the round trip.
  std::string against;
};

/// The files among `inputs` and the shaders in the folders, each once, in a fixed order. Hidden
/// folders and `excluded` are left out. A folder that is unreadable or has no shader is an error.
Result<std::vector<Entry>> discover(std::span<const std::string> inputs,
                                    const std::string &excluded = {});

/// Leaves the entries of one shard, and fills in its `corpus` and `contents`. A shader's shard
/// depends only on its name, so it stays the same when others come and go.
void keepShard(std::vector<Entry> &entries, report::Shard &shard);

} // namespace spvrt::corpus

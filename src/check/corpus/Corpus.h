#pragma once

#include "check/corpus/Discover.h"
#include "check/corpus/Pool.h"

namespace spvrt::corpus {

struct CorpusOptions {
  PoolOptions pool;
  /// A folder that gets a folder of stages for each shader, or nothing.
  std::string keep;
  /// For shaders that match none of `detailPatterns`, which always have their details.
  Details details = Details::Never;
  /// Shell patterns for paths or file names.
  std::vector<std::string> detailPatterns;
  /// Verdicts of an earlier run, which stand for the files that have not changed.
  std::vector<report::Shader> earlier;
};

struct Listener {
  /// Called in the order of the entries, whatever the order in which they finish.
  std::function<void(report::Shader &)> onShader;
  /// Called whenever a shader finishes.
  std::function<void(size_t done, size_t failed)> onProgress;
  std::function<bool()> shouldStop;
};

/// The reports of all entries, in their order; or, after a stop, of those that finished.
Result<std::vector<report::Shader>> checkAll(std::span<const Entry> entries, CorpusOptions options,
                                             const Listener &listener);

} // namespace spvrt::corpus

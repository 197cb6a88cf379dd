#pragma once

#include "check/corpus/Discover.h"
#include "check/corpus/Pool.h"
#include "check/report/Resume.h"

namespace spvrt::corpus {

struct CorpusOptions {
  PoolOptions pool;
  /// A folder that gets a folder of stages for each shader, or nothing.
  std::string keep;
  /// For shaders that match none of `detailPatterns`, which always have their details.
  Details details = Details::Never;
  /// Shell patterns for paths or file names.
  std::vector<std::string> detailPatterns;
  report::EarlierRun earlier;
  bool isForBundle = false;
};

struct Listener {
  /// Called in the order of the entries, whatever the order in which they finish.
  std::function<void(report::Shader &)> onShader;
  /// Called whenever a shader finishes, and for all reused ones before any other. Optional.
  std::function<void(const report::Shader &)> onFinished;
  /// Optional.
  std::function<bool()> shouldStop;
};

/// The reports of all entries, in their order; or, after a stop, of those that finished.
Result<std::vector<report::Shader>> checkAll(std::span<const Entry> entries, CorpusOptions options,
                                             const Listener &listener);

} // namespace spvrt::corpus

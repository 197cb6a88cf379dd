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
  Job::Purpose purpose = Job::Purpose::Check;
  Lines lines = Lines::Never;
  /// A folder that gets each exported module, or nothing.
  std::string emitSpirv;
};

struct Listener {
  /// Called in the order of the entries, whatever the order in which they finish.
  std::function<void(report::Shader &)> onShader;
  /// Called whenever a shader finishes, and for all reused ones before any other. Optional.
  std::function<void(const report::Shader &)> onFinished;
  /// Optional.
  std::function<bool()> shouldStop;
  /// Asked after `onShader` whether the report is still needed. By default all are.
  std::function<bool(const report::Shader &)> needs;
  /// As in `Work`.
  OnStep onStep;
};

/// Whether it can be read only once, though a worker may have to start over.
bool isStream(const std::string &path);

/// The reports that are needed, in the order of the entries. After a stop, some are missing.
Result<std::vector<report::Shader>> checkAll(const Entries &entries, CorpusOptions &options,
                                             const Listener &listener);

/// It is an error if an override fits none of the shaders that it was given for, and that were run.
/// `shaders` are in the order of the entries, and include all that have `unusedOverrides`.
Result<> checkOverrides(const Entries &entries, std::span<const report::Shader> shaders,
                        const run::Inputs &common);

} // namespace spvrt::corpus

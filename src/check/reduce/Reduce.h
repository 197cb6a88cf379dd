#pragma once

#include "check/corpus/Pool.h"

// Shrinks a shader or a pair of versions, and then its launch, while its first failed check fails
// the same way.

namespace spvrt::reduce {

/// Options of a run as the command line spells them, such as `--fill plain`.
using Arguments = std::vector<std::string>;

struct Progress {
  /// Of the input, and of the smallest that fails so far. For a pair, of both versions together.
  size_t before = 0, now = 0;
  /// `instruction`, or `line` for what is reduced as text.
  std::string_view unit;
  /// The checks that were made, less those whose answer was known.
  size_t tries = 0;
};

/// A shader in any language.
struct Source {
  /// It serves for the suffix, includes and messages.
  std::string path;
  std::string bytes;
  InputOptions input;
};

struct Request {
  std::string path, bytes;
  /// A second version to compare with, in place of the round trip.
  std::optional<Source> against;
  /// One worker serves all tries, and keeps its device.
  corpus::PoolOptions pool;
  std::function<void(const Arguments &, run::Options &)> apply;
  /// Once it says so, the smallest so far is the result.
  std::function<bool()> shouldStop;
  /// Hears of the failure first, and then of each try.
  std::function<void(const report::Check &)> onFailure;
  std::function<void(const Progress &)> onProgress;
};

struct Reduction {
  Progress progress;
  /// The names, among `files`, of the one that `verdicts` are of, and of any second version.
  std::string file, againstFile;
  /// If that is a module, how it is read. The options for reading the input then do not apply.
  std::optional<InputOptions> moduleOptions;
  /// With the user's options, they repeat the failure.
  Arguments launch;
  report::Shader verdicts;
  /// The contents of each by its name.
  std::map<std::string, std::string> files;
  /// What could not be done, and what a reader of the files should know.
  std::vector<std::string> notes;
  /// False if it was stopped.
  bool isComplete = true;
};

/// It is an error of the kind `Usage` if no check fails.
Result<Reduction> reduce(const Request &request);

} // namespace spvrt::reduce

#pragma once

#include "harness/Harness.h"
#include "run/Verdict.h"
#include "support/Result.h"
#include "support/Words.h"

#include <filesystem>
#include <memory>

// Do two versions of a shader give the same bits on Vulkan? Drivers are loaded only by a child
// process, so that their crashes and hangs become verdicts.

namespace spvrt::run {

struct Options {
  /// Empty for every entry point of the original.
  std::string entryPoint;
  plan::Inputs inputs;
  /// For one execution, the driver's compilation included.
  double timeoutSeconds = 20;
  /// Part of a device's name, or its index. Empty for the best device.
  std::string device;
  /// Where to save pictures. Empty for nowhere.
  std::filesystem::path keep;
  /// If set, floats at most this far apart count as equal, and so do any two NaNs.
  std::optional<uint64_t> toleranceUlps;
  /// Runs under the Khronos validation layer, whose errors make a verdict inconclusive.
  bool validationLayer = false;
};

using harness::Candidate;

class Runner;

/// Keeps the child process from one shader to the next. It is started on first use, and again after
/// a crash. For one thread at a time.
class Session {
public:
  /// `program` is spv-roundtrip-runner, by default the one beside the running executable.
  explicit Session(std::filesystem::path program = {});
  Session(const Session &) = delete;
  Session &operator=(const Session &) = delete;
  ~Session();

  /// A verdict for each candidate, in order. The original must be valid, and is run once for all.
  ///
  /// Errors: `NoDevice`; `Usage` for an entry point or override that the module has no place for;
  /// `System` if the runner cannot be started or a picture cannot be saved.
  Result<std::vector<Verdict>> compare(WordSpan original, std::span<const Candidate> candidates,
                                       const Options &options);

  Runner &runner() { return *child; }

private:
  std::unique_ptr<Runner> child;
};

} // namespace spvrt::run

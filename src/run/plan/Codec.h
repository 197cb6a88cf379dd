#pragma once

#include "run/plan/Job.h"
#include "spvrt/Core.h"

// Plans in the encoding of support/Codec.h, for bundles and for the runner's connection.

namespace spvrt::plan {

/// What the runner is asked to execute in one submission.
struct Request {
  struct Item {
    Plan plan;
    Program program;
  };
  /// The pipelines of one job are not kept for the next.
  uint64_t job = 0;
  std::vector<Item> items;
  /// No other process may use the GPU between this request and the next.
  bool keepsTurn = false;
};

/// What the runner is doing with a request. Each has a time limit of its own.
enum class Phase : uint8_t { Preparing, CreatingDevice, Compiling, Waiting, Executing };

/// The runner's message: a phase that begins, or else the end of a request.
struct Progress {
  Phase phase = Phase::Preparing;
  /// One for each item, or a single one that says why none was done.
  std::vector<Outcome> outcomes;
};

/// The runner's first message.
struct Greeting {
  /// Why no device was chosen.
  std::string error;
  std::vector<DeviceInfo> devices;
};

/// A Workload as a bundle holds it: its sources, or else its checks and finished jobs.
struct Stored {
  struct Candidate {
    uint32_t check = 0;
    Program program;
    run::Likeness likeness = run::Likeness::Changed;
  };
  struct Job {
    Program original;
    std::vector<Candidate> candidates;
    std::vector<Plan> plans;
    uint32_t expectCheck = kNone;
    /// Why it is skipped, if it is. The kind is by its name.
    std::string refusalKind, refusal;
  };
  std::optional<Sources> sources;
  std::vector<std::string> checks;
  std::vector<Job> jobs;
};

/// For Request, Progress, Greeting, Pipeline, Scene, Plan, Sources and Stored.
template <typename T>
std::string encode(const T &value);

/// Takes any bytes. A plan that comes from outside must then pass `check`.
template <typename T>
Result<T> decode(std::string_view bytes);

} // namespace spvrt::plan

#pragma once

#include "run/judge/Backend.h"
#include "run/plan/Job.h"
#include "spvrt/Run.h"

namespace spvrt::run {

/// How far the freedom that Vulkan gives to float operations can reach in a module.
struct FloatUse {
  /// Some operation may be less than correctly rounded.
  bool isInexact = false;
  bool computes = false;
  /// Some integer or boolean is made from a float.
  bool decides = false;
};

/// Where the two sides of a comparison run, and which differences between them count.
struct Policy {
  /// Runs the original.
  Backend &reference;
  /// Runs the candidates.
  Backend &other = reference;
  /// Those that choose the inputs and the device have been applied already.
  Options options;
  /// Of the original. It matters only on the CPU, whose floats need not agree with a device's.
  FloatUse floats;
  /// Opens a message about what happened only on the candidates' side.
  std::string_view otherSide = "with the second version only, ";
  /// On the CPU: extreme fills are tried too, and floats that may vary on them only get a note.
  bool triesExtremes = false;
  /// Whether verdicts get their `traces`, which takes further compilations.
  bool traces = false;
  /// A chosen launch is treated like a searched one: it gets no longer loops, and ends with the
  /// guarded copies if those agree, so a failure may be missed. The caller must make sure that the
  /// original's result rests on no undefined value.
  bool isHasty = false;

  bool spansBackends() const { return &reference != &other; }
  /// Whether the candidates run without Vulkan.
  bool endsOnCpu() const { return !other.isVulkan(); }
};

/// Runs the jobs of one shader, and returns a verdict for each of `candidates` versions. Where a
/// version has several entry points, the worst verdict stands. The only error is a picture that
/// cannot be saved.
Result<std::vector<Verdict>> judge(std::span<const plan::Job> jobs, size_t candidates,
                                   const Policy &policy);

/// The same with both sides on one back end.
inline Result<std::vector<Verdict>> judge(Backend &backend, std::span<const plan::Job> jobs,
                                          size_t candidates, const Options &options) {
  return judge(jobs, candidates, {.reference = backend, .options = options});
}

struct Executed {
  /// With its buffers grown to what the shader needs.
  plan::Plan plan;
  plan::Outcome outcome;
  /// Why the results may be undefined, if the guarded copy has seen a reason.
  std::string doubt;
};

/// Runs the original of a job on its chosen launch or its first plan, if its guarded copy finishes
/// that safely. Otherwise the outcome is `Faulted`, and says why. A launch that `isTimed` runs
/// twice, since a driver may compile during the first.
Executed executeSafely(const plan::Job &job, Backend &backend, const Options &options,
                       bool isTimed = false);

/// Makes sure of the devices that the options name, and gives the policy of running on them.
Result<Policy> connect(Session &session, const Options &options);

} // namespace spvrt::run

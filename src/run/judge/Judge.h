#pragma once

#include "run/judge/Backend.h"
#include "run/plan/Job.h"
#include "spvrt/Run.h"

namespace spvrt::run {

class Arbiter;
/// For two programs that both run on Vulkan.
const Arbiter &deviceArbiter();

/// Which fills the candidates' side gets.
enum class Schedule : uint8_t {
  /// All that add to the evidence. One that gives no result is set aside.
  Open,
  /// The ordinary ones, each of which must give a result. The others are a last resort, since back
  /// ends rarely agree on extreme inputs.
  OrdinaryFills,
  /// The same, and the extreme ones too.
  AllFills,
};

/// Where the two sides of a comparison run, and which differences between them count.
struct Policy {
  /// Runs the original.
  Backend &reference;
  /// Runs the candidates.
  Backend &other = reference;
  /// Those that choose the inputs and the device have been applied already.
  Options options;
  const Arbiter &arbiter = deviceArbiter();
  Schedule schedule = Schedule::Open;
  /// Opens a message about what happened only on the candidates' side.
  std::string_view otherSide = "with the second version only, ";
  /// Whether verdicts get their `traces`, which takes further compilations.
  bool traces = false;
  /// Whether the coverage of a proved candidate is wanted, which takes an instrumented copy of it.
  bool needsSecondCoverage = options.minCoverage > 0;
  /// A chosen launch is treated like a searched one: it gets no longer loops, and ends with the
  /// instrumented copies if those agree, so a failure may be missed. The caller must make sure that
  /// the original's result rests on no undefined value.
  bool isTryOfReduction = false;
  /// Nothing runs but on the simulator.
  bool isSimulated = false;
  /// Only the fills and the search take place, since only a quick failure is of interest.
  bool isBrief = false;
  /// Called with the launch of each failure, and the inputs that were added to the user's for it.
  std::function<void(const plan::Job &, const plan::Launch &, const Inputs &)> onFailure;
  /// Called after each launch.
  std::function<void()> onProgress;

  bool spansBackends() const { return &reference != &other; }
  bool spansDevices() const { return !options.againstDevice.empty(); }
};

/// Runs the jobs of one shader, and returns a verdict for each of `candidates` versions. Where a
/// version has several entry points, the worst verdict stands. The only error is a picture that
/// cannot be saved.
Result<std::vector<Verdict>> judge(std::span<const plan::Job> jobs, size_t candidates,
                                   const Policy &policy);

/// The policy of running on the simulator alone.
Policy simulatorPolicy(const Options &options);

/// Makes sure of the devices that the options name, and gives the policy of running on them.
Result<Policy> connect(Session &session, const Options &options);

} // namespace spvrt::run

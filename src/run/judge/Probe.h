#pragma once

#include "run/judge/Pair.h"
#include "run/plan/Written.h"

namespace spvrt::run {

/// The loop iterations that an invocation gets at first.
constexpr uint32_t kShortRun = 1 << 14;
/// Those beyond which the original is taken never to end.
constexpr uint32_t kLongestRun = 1 << 23;

/// What the instrumented copies of two versions, or the simulator, make of a launch.
struct Probe {
  /// With its buffers grown to fit.
  plan::Launch launch;
  /// The loop iterations that an invocation of the original is given.
  uint32_t budget = kShortRun;
  /// Whether that budget is raised, step by step, while the original needs more.
  bool mayBeLong = false;
  /// Whether the original's instrumented copy marks its accesses.
  bool marksAccesses = false;
  /// The simulator runs all workgroups, however many there are.
  bool isWhole = false;
  bool wasPinned = false;
  /// The simulator has taken the place of an instrumented copy, and has run only some workgroups.
  bool wasSimulated = false, wasSampled = false;
  plan::Plan plan;
  /// Nothing for a version whose instrumented copy gave no result, or was not run.
  std::optional<plan::Profile> first, second;
  /// Why an instrumented copy gave no result: the second's if there is a `first`. Neither version
  /// may then run on this launch.
  std::optional<plan::Outcome> failure;
  /// False if both instrumented copies ran cleanly and wrote the same.
  bool mayDiffer = true;
  /// Two stores of the second version collide, and it leaves a scalar as it was that the original
  /// changes.
  bool leavesOutputUnwritten = false;
  /// They differ only if the simulator delays the atomics of the second version.
  bool isDelayed = false;
  /// An undefined result of the second version reaches an output, a branch or an address.
  bool usesUndefined = false;
  /// Its fault says that one is stored.
  bool storesUndefined = false;
  /// By the original's instrumented copy.
  plan::Written written;
  /// The original's, if `isWhole`.
  std::optional<plan::Outcome> outcome;
  /// The iterations that fit in one submission, as far as a long launch has shown.
  uint64_t affordableBudget = UINT64_MAX;
  /// A measure of the work that was done, in loop iterations.
  uint64_t cost = 0;

  bool isUnclean() const { return first && !first->faults.empty(); }
  /// The gravest of those that count against the second version, or `None`.
  Kind secondFault() const;
};

/// Runs the simulator where it can, and else instrumented copies.
class Prober {
public:
  explicit Prober(const Pair &pair) : pair(pair) {}

  /// Fills in probes that have their launch and budget, with few submissions. The candidate runs
  /// only on a clean launch, and with a larger budget than the original's. The same program on the
  /// same device has the same instrumented copy, which is not run twice.
  void probeAll(std::span<Probe> probes);
  Probe probe(Probe wanted);

  /// One execution of an instrumented copy.
  struct Trial {
    const Probe *probe;
    plan::Form form;
    plan::Outcome outcome;
    std::optional<plan::Profile> profile;
    uint64_t cost = 0;
    bool wasSimulated = false, wasSampled = false, hasAtomics = false;

    bool isSafe() const { return profile && !profile->isUnsafe(); }
  };
  /// Runs a version in another form on the probe's launch.
  Trial runForm(const Probe &probe, bool isCandidate, plan::Form form);

  /// The longest that a submission of the last `probeAll` took.
  double longestSeconds = 0;

private:
  /// Returns whether that has settled the trial. If not, any profile tells only of races.
  bool simulate(Trial &trial, bool isCandidate) const;
  void run(std::span<Trial> trials, bool isCandidate);
  /// In seconds.
  double longestSubmission(bool isCandidate) const;
  /// Runs it again with larger budgets, up to `most`, while it needs them and the time limit
  /// allows.
  void lengthen(Trial &trial, bool isCandidate, uint32_t most);
  /// These return whether the launch's buffers have grown, so that it must be run again.
  bool takeFirst(Probe &probe, Trial &trial);
  bool takeSecond(Probe &probe, Trial &trial, const plan::Outcome &before);

  bool grow(Probe &probe, bool isCandidate);

  // Poison.cpp

  /// What changes when a version's undefined results do.
  struct Dependents {
    std::vector<plan::ByteRange> outputs;
    bool hasBranch = false;
    /// Or the end of a loop.
    bool hasAddress = false;
  };
  Dependents findDependents(const Probe &probe, plan::Form form, bool isCandidate,
                            std::initializer_list<int32_t> numbers);
  bool usesUndefined(const Probe &probe, const plan::Form &form);
  /// Adds to both profiles the outputs that their poison reaches.
  void followPoison(Probe &probe, const Trial &second, const plan::Outcome &before);

  const Pair &pair;
  uint64_t neededByFirstFill = 0;
  uint32_t agreeingLaunches = 0;
};

/// The probe on the same launch, but for the values with which unwritten memory starts.
Probe withOtherStart(Probe probe);

} // namespace spvrt::run

#pragma once

#include "run/plan/Profile.h"

// What the simulator is asked, and what it answers.

namespace spvrt::plan {

/// A byte whose writers are reported, as are the accesses that reach beyond it.
struct Watch {
  uint32_t resource = 0;
  uint64_t byte = 0;
  /// A stage's outputs have no address. With a shift, each store to them replaces the low byte of
  /// its values by a tag: that of `(its instruction's number >> shift) ^ mask`.
  std::optional<uint32_t> tagShift;
  uint32_t tagMask = 0;
  /// An instruction, counted from 1, of which an instrumented copy also reports one that it races
  /// with.
  uint32_t access = 0;
};

/// Those of real devices, the commonest first.
constexpr std::array<uint32_t, 5> kSubgroupSizes{32, 64, 8, 16, 128};

/// The schedule under which atomics take effect as late as they may.
constexpr uint32_t kDelayingSchedule = 4;

/// Of a large grid.
constexpr uint64_t kSampledGroups = 12;

/// Errors that are added to the results of float operations, to see how far rounding can move an
/// output.
struct Noise {
  /// Each number stands for another pattern of signs.
  uint16_t pattern = 0;
  uint8_t ulps = 1;
  /// A sum or a product whose last bits are zero is taken to be exact, and stays. So ties stay
  /// ties.
  bool sparesExact = false;
  /// A zero, a denormal, and an infinity or NaN that no operand had become `replacement` instead.
  bool staysInRange = false;

  /// Fifteen ULPs of a 16-bit float would hide an error of several percent.
  static constexpr uint8_t kMostUlpsOfHalves = 3;

  double replacement() const { return pattern % 2 == 0 ? 1 : -3; }
};

/// The choices that Vulkan leaves to a device, and the limits of one simulation.
struct Conditions {
  /// Unless the plan requires another.
  uint32_t subgroupSize = kSubgroupSizes[0];
  /// Each number stands for another order of the workgroups, and of the lanes at an atomic.
  uint32_t schedule = 0;
  /// Only the lanes follow the schedule.
  bool keepsWorkgroupOrder = false;
  std::optional<Noise> noise;
  /// Of a large grid, only the `kSampledGroups` run that this number chooses.
  std::optional<uint64_t> sample;
  /// A workgroup has one invocation.
  bool isSingle = false;
  /// The loop iterations of a workgroup, and `Simulation::work`.
  uint32_t mostIterations = UINT32_MAX;
  uint64_t mostWork = UINT64_MAX;
  std::optional<Watch> watch;
  bool marksAccesses = false;
};

struct Simulation {
  Outcome outcome;
  Profile profile;
  /// In units of about a nanosecond, and the same on every machine.
  uint64_t work = 0;

  /// No fault has ended it early.
  bool isFinished = true;
  bool isSampled = false;
  /// A device may take other paths or use other addresses, so that this says nothing of its safety.
  bool mayDifferOnDevice = false;
  /// Of any memory, and of buffers or images.
  bool hasAtomics = false, usesAtomics = false;
  /// The shader can tell the size of a subgroup.
  bool usesSubgroups = false;
  /// It needs full subgroups, and this size does not divide its workgroup.
  bool lacksFullSubgroups = false;
};

} // namespace spvrt::plan

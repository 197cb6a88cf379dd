#pragma once

#include "run/plan/Plan.h"
#include "spvrt/Verdict.h"

namespace spvrt::plan {

/// One choice of inputs, with its dispatch or draw. All but these members follows from its source,
/// its number and the seed.
struct Launch {
  enum class Source : uint8_t {
    /// One of the fixed ways to fill the inputs.
    Fill,
    Search,
    /// A searched launch of one invocation, for a dispatched shader whose invocations always race.
    Single,
  };
  Source source = Source::Fill;
  uint32_t number = 0;
  /// The arguments of the original's step.
  std::array<uint32_t, 4> arguments{};
  uint32_t drawIndex = 0;
  /// A draw covers one pixel only.
  bool isOnePixel = false;
  /// The bits of each parameter. Empty where the fill decides.
  std::vector<uint64_t> values;
  /// The elements of runtime arrays, by resource, where they are not the usual number.
  std::map<uint32_t, uint64_t> lengths;

  bool operator==(const Launch &) const = default;
};

/// A byte whose writers a guarded copy reports, as it does the accesses that reach beyond it.
struct Watch {
  uint32_t resource = 0;
  uint64_t byte = 0;
  /// A stage's outputs have no address. With a shift, each store to them replaces the low byte of
  /// its values by a tag: that of `(its instruction's number >> shift) ^ mask`.
  std::optional<uint32_t> tagShift;
  uint32_t tagMask = 0;
  /// An instruction, counted from 1, of which it also reports one that it races with.
  uint32_t access = 0;
};

/// How a version is rewritten for one execution.
struct Form {
  /// It ends its loops after so many iterations of an invocation, keeps its indices in range, and
  /// reports what it did. 0 for the version as it is.
  uint32_t budget = 0;
  /// The driver may not fuse or reorder its float operations.
  bool isPinned = false;
  /// Memory that it may read unwritten starts with other values than usual.
  bool startsOtherwise = false;
  /// With a budget: the iterations of all invocations together, after which no more of them loop.
  uint64_t totalBudget = UINT64_MAX;
  /// With a budget.
  std::optional<Watch> watch;
};

/// What a guarded copy saw on one launch.
struct Profile {
  /// `None` if the launch is clean; else `DoesNotEnd`, `OutOfBounds`, `UndefinedResult` or `Race`.
  Kind fault = Kind::None;
  /// Such as `an index into 'tile' is out of range`.
  std::string what;
  /// The fault is that of a helper invocation, which can only tell its neighbours.
  bool isInHelper = false;
  /// The loop iterations of the busiest invocation, and of all.
  uint32_t iterations = 0;
  uint64_t totalIterations = 0;
  /// Whether each block was executed.
  std::vector<bool> blocks;
  /// The bytes that it needs in each resource whose runtime array was too short.
  std::map<uint32_t, uint64_t> neededBytes;
  /// The resource that cannot grow as long as that, if this is the fault.
  uint32_t tooShort = kNone;
  /// Instructions, counted from 1, or 0: the one at fault, the last that wrote the watched byte,
  /// and one that reached beyond it.
  uint32_t faultAt = 0, writer = 0, overrunAt = 0;
  /// One that races with the watched access.
  uint32_t rival = 0;

  /// Whether the version itself might hang or fault on this launch.
  bool isUnsafe() const { return fault == Kind::DoesNotEnd || fault == Kind::OutOfBounds; }
};

/// The launches of one entry point, and the programs that run them. Version 0 is the original, and
/// the candidates of its job follow.
class Launcher {
public:
  virtual ~Launcher() = default;

  /// Nothing if the source has no launch of this number.
  virtual std::optional<Launch> launch(Launch::Source source, uint32_t number) const = 0;
  /// The only launch to run, if the user has named one.
  virtual std::optional<Launch> chosenLaunch() const { return std::nullopt; }
  virtual Plan plan(const Launch &launch) const = 0;

  /// Adapts the launch's plan to a version, and returns its program. Null if it has no such form.
  /// Any resources that this adds come after the plan's own.
  virtual const Program *prepare(Plan &plan, const Launch &launch, uint32_t version, Form form) = 0;
  /// Reads the report of a guarded copy, from its prepared plan and its outcome.
  virtual Profile profile(const Plan &plan, const Outcome &outcome, uint32_t version,
                          uint32_t budget) const = 0;

  /// Lengthens the buffers that were too short, and says whether any was. One that cannot grow
  /// enough becomes the profile's fault.
  virtual bool grow(Launch &, Profile &, uint32_t /*version*/) { return false; }
  /// Launches that differ from this one by one smaller number.
  virtual std::vector<Launch> smallerThan(const Launch &) const { return {}; }
  /// The arguments that repeat a launch.
  virtual std::vector<std::string> options(const Launch &) const { return {}; }

  virtual uint64_t invocations(const Launch &) const { return 1; }
  /// Whether integers in its blocks steer the shader, so that a search has much to vary.
  virtual bool hasParameters() const { return false; }
  /// For each block of `version`, whether `other` has no equal one. Empty if that is not known.
  virtual std::vector<bool> changedBlocks(uint32_t /*version*/, uint32_t /*other*/) const {
    return {};
  }
  /// The id of each block's label, in the order of a profile. Empty unless a version is one module.
  virtual std::vector<uint32_t> labels(uint32_t /*version*/) const { return {}; }
  /// The number in a version's own module of an instruction that its guarded copy names.
  virtual uint32_t originOf(uint32_t /*version*/, uint32_t /*instruction*/) const { return 0; }
};

} // namespace spvrt::plan

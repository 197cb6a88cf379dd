#pragma once

#include "run/plan/ChangedCode.h"
#include "run/plan/Launch.h"
#include "run/plan/Simulation.h"

#include <functional>

namespace spvrt::plan {

/// How a version is rewritten for one execution.
struct Form {
  /// The driver may not fuse or reorder its float operations.
  bool isPinned = false;
  /// It ends its loops after so many iterations of an invocation, keeps its indices in range, and
  /// reports what it did. 0 for the version as it is. The members below need a budget.
  uint32_t budget = 0;
  /// The iterations of all invocations together, after which no more of them loop.
  uint64_t totalBudget = UINT64_MAX;
  std::optional<Watch> watch;
  /// Each undefined result is this number, so that it shows whether anything depends on them.
  std::optional<int32_t> undefinedResult;
  /// One number that changes no result, and one that makes a float a NaN.
  static constexpr int32_t kDriversResult = 0x12345678, kNan = 0x7FC00000;
  /// Never together with `undefinedResult`.
  std::optional<Noise> noise;
  /// It reports which bytes of its buffers it has accessed.
  bool marksAccesses = false;
  /// False if the simulator has done that.
  bool seeksRaces = true;
  /// It misses no race for reasons of timing, and is slower to compile.
  bool findsAllRaces = false;

  bool isInstrumented() const { return budget != 0; }
};

/// A version in one form, ready to be executed on one launch.
struct Prepared {
  /// Any resources that the form adds come after the launch's own.
  Plan plan;
  /// Lives as long as the cache.
  const Program *program = nullptr;
  /// For an instrumented copy: reads its report from `plan` and the outcome.
  std::function<Profile(const Plan &, const Outcome &)> readReport;
};

/// Makes the programs of an entry point's versions on demand, and keeps them. Version 0 is the
/// original, and the candidates of its job follow. No call affects the result of another.
class ProgramCache {
public:
  virtual ~ProgramCache() = default;

  /// Nothing if the version has no such form.
  virtual std::optional<Prepared> prepare(Plan plan, const Launch &launch, uint32_t version,
                                          const Form &form) = 0;
  /// The error is `Unsupported`, and names what the simulator lacks.
  virtual Result<Simulation> simulate(const Plan &, uint32_t /*version*/, Conditions) {
    return Error{ErrorKind::Unsupported, "scripts are not simulated"};
  }
  /// Whether `Launch::start` can matter to any version.
  virtual bool mayReadUnwritten() const { return false; }
  /// Whether `Form::isPinned` can.
  virtual bool hasFloats() const { return false; }

  /// The code of `version`, and what `other` lacks of it.
  virtual ChangedCode changedCode(uint32_t version, uint32_t other) const = 0;
  /// The id of each block's label, in the order of a profile. Empty unless a version is one module.
  virtual std::vector<uint32_t> labels(uint32_t /*version*/) const { return {}; }
  /// The number in a version's own module of an instruction that its instrumented copy names, or 0.
  virtual uint32_t originOf(uint32_t /*version*/, uint32_t /*instruction*/) const { return 0; }
};

} // namespace spvrt::plan

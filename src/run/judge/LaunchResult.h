#pragma once

#include "run/plan/Launch.h"
#include "run/plan/Profile.h"
#include "run/plan/Written.h"
#include "spvrt/Run.h"

namespace spvrt::run {

/// What noise has told of the outputs that differ on a launch.
struct RoundingResult {
  /// The outputs in which some scalars differ by rounding.
  std::set<std::string> outputs;
  /// One of those in which many scalars differ by much, or nothing.
  std::string unstableOutput;
  /// Set if all else that differs does so on extreme floats, or where the original's result is not
  /// finite. That is a failure only in an output that differs by rounding on no launch.
  std::set<std::string> outOfRange;
};

/// A launch with what both versions have written.
struct Outputs {
  plan::Plan plan;
  plan::Outcome before, after;
};

/// All that one launch has shown. Nothing changes it afterwards.
struct LaunchResult {
  enum class Type : uint8_t {
    /// The original has a fault on it, and so no one right result.
    Unclean,
    /// Both versions ran. They agree unless there is an objection.
    Compared,
    /// It is of no use for the reason in the objection, and other launches may be.
    SetAside,
    /// No further launch can answer the objection.
    Final,
  };
  Type type = Type::SetAside;
  std::optional<Verdict> objection;

  plan::Launch launch;
  /// That of its plan.
  std::string name;
  /// Its inputs are such that the shader may well misbehave on them.
  bool isExtreme = false;
  /// It has one invocation, where other launches have more.
  bool isSingleInvocation = false;
  /// What the instrumented copies saw, as far as they ran.
  std::optional<plan::Profile> first, second;
  /// By the original.
  plan::Written written;
  /// The versions agree only if all NaNs are equal.
  bool hasOtherNans = false;
  /// The same for zeros and denormals.
  bool hasOtherZeros = false;

  RoundingResult rounding;
  /// For a failure: the smallest launch that shows it, the inputs that were added to the user's for
  /// it and, if they are to be kept, its outputs.
  plan::Launch shownLaunch;
  Inputs addedInputs;
  std::shared_ptr<const Outputs> outputs;

  /// Whether it has a failure that no other launch can outrank or excuse.
  bool endsSearch() const {
    return objection && objection->failed() && objection->kind != Kind::RoundingDiffers &&
           rounding.outOfRange.empty();
  }
  bool isUseful() const { return type == Type::Compared && written.words != 0; }
};

} // namespace spvrt::run

#pragma once

#include "run/plan/Launch.h"
#include "run/plan/Profile.h"
#include "run/plan/Written.h"

namespace spvrt::run {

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
  /// What the guarded copies saw, as far as they ran.
  std::optional<plan::Profile> first, second;
  /// By the original.
  plan::Written written;
  /// The versions agree only if all NaNs are equal.
  bool hasOtherNans = false;
  /// The same for zeros and denormals.
  bool hasOtherZeros = false;

  bool isUseful() const { return type == Type::Compared && written.words != 0; }
};

} // namespace spvrt::run

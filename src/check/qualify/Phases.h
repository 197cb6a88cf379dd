#pragma once

#include "check/corpus/Entry.h"

#include <span>

// What a qualification runs, and in which order.

namespace spvrt::qualify {

/// What a working device does with a shader, unless it lacks a feature.
enum class Demand : uint8_t { None, Runs, Passes };

struct Subject {
  corpus::Entry entry;
  Demand demand = Demand::None;
  std::vector<ShaderStage> stages;
};

struct Phase {
  enum class Type : uint8_t {
    /// Each shader is compared with its round trip.
    RoundTrip,
    /// Each shader on the device is compared with itself on lavapipe.
    AgainstLavapipe,
    /// Pairs whose versions give the same results.
    EqualPairs,
    /// Pairs whose versions do not.
    UnequalPairs,
  };
  std::string name;
  Type type = Type::RoundTrip;
  std::vector<Subject> subjects;
};

/// The shaders that are installed with the tool. They take none of the user's input options.
struct OwnShaders {
  std::vector<Subject> gallery, equalPairs, unequalPairs;
  /// They would hang or fault if they were submitted as they are.
  std::vector<Subject> hazards;

  static Result<OwnShaders> find(const run::Options &options);
};

/// The phases that have subjects, from the least likely to cost the device to the most likely.
/// `common` are the options of the subjects that have none of their own.
std::vector<Phase> planPhases(std::span<const Subject> subjects, const OwnShaders &own,
                              const RoundTripOptions &common, bool hasLavapipe);

} // namespace spvrt::qualify

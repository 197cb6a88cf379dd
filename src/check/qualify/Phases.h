#pragma once

#include "check/corpus/Entry.h"

#include <span>

// What a qualification runs, and in which order.

namespace spvrt::qualify {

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
  std::vector<corpus::Entry> entries;
};

/// An entry, with the report of a survey on it.
struct Subject {
  corpus::Entry entry;
  std::vector<ShaderStage> stages;
};

/// The shaders that are installed with the tool. They take none of the user's input options.
struct OwnShaders {
  std::vector<corpus::Entry> gallery, equalPairs, unequalPairs;
  /// They would hang or fault if they were submitted as they are.
  std::vector<corpus::Entry> hazards;

  static Result<OwnShaders> find(const run::Options &options);
};

/// The phases that have entries, from the least likely to cost the device to the most likely.
/// `common` are the options of the subjects that have none of their own.
std::vector<Phase> planPhases(std::span<const Subject> subjects, const OwnShaders &own,
                              const RoundTripOptions &common, bool hasLavapipe);

} // namespace spvrt::qualify

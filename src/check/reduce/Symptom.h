#pragma once

#include "check/reduce/Oracle.h"
#include "check/reduce/Tidy.h"

namespace spvrt::reduce {

/// The original and the second version.
using Versions = std::array<Traced, 2>;

/// The candidate with these modules in place of its own.
Candidate withVersions(Candidate pair, const Versions &versions);

/// How a pair fails on its launch. Instructions are known by their origins.
struct Symptom {
  /// What every smaller pair must show too.
  struct Identity {
    Kind kind = Kind::None;
    /// Empty for a fault.
    std::string output;
    /// For each version, the store that wrote the word that differs, if that is known. It is 0 if
    /// none did.
    std::array<std::optional<uint32_t>, 2> stores;
    /// The instructions of the second version that have the fault.
    std::set<uint32_t> faults;

    bool operator==(const Identity &) const = default;
  } identity;
  /// The first word that differs.
  struct Values {
    std::string place, before, after;

    bool operator==(const Values &) const = default;
  } values;
  /// The original writes an undefined value somewhere.
  bool isUndefined = false;
  /// For each version, the ids of the blocks that it entered, if those are known.
  std::array<std::vector<uint32_t>, 2> blocks;
};

/// What is asked whether a pair fails.
struct Witness {
  enum class Type : uint8_t {
    /// These two run the launch from this process.
    Simulator,
    Device,
    /// The worker makes the checks, which tells no more than the kind and the cause of the failure.
    Worker,
  };
  Type type = Type::Worker;
  /// If given, it takes the place of a longer `--timeout`.
  std::optional<double> seconds;
};

/// Nothing unless both versions are valid, and fail. `pair` has all else that a launch needs.
std::optional<Symptom> observe(Oracle &oracle, Witness witness, const Candidate &pair,
                               const Versions &versions);

} // namespace spvrt::reduce

#pragma once

#include "prove/execute/Pair.h"

// Does the second version refine the original: is it, for all inputs on which the original is
// defined and ends, defined too, and does it make the same outputs and effects of the same float
// operations? docs/proofs.md has the method.

namespace spvrt::prove {

struct Proof {
  enum class Outcome : uint8_t {
    Proved,
    /// The versions may differ.
    Open,
    /// It ran out of its budget, or met what the scalar form cannot say.
    GaveUp,
  };
  Outcome outcome = Outcome::GaveUp;
  /// Unless it is proved, one line that says what stands in the way.
  std::string reason;

  /// What the proof takes for granted, each in a few words.
  std::vector<std::string> assumptions;
  /// The SpecIds for which it holds only at some values, among them the given or default ones.
  std::set<uint32_t> fixedConstants;
  /// The original leaves a value undefined, to which a driver may give other bits in each version.
  bool reliesOnUndefined = false;
  /// False if the original writes nothing and has no effect, so that anything like it is proved.
  bool hasOutput = false;

  /// If it is open: the outputs that may differ, such as `'Lights' at set 0, binding 1`.
  std::vector<std::string> outputs;
  /// For each version, the instructions at which the two first part, counted from 1 and in order.
  std::array<std::vector<uint32_t>, 2> parting;

  /// The built-ins and the SpecIds that those outputs read. Not set if anything may matter.
  struct Reads {
    std::set<uint32_t> builtIns, specIds;
  };
  std::optional<Reads> reads;

  bool isProved() const { return outcome == Outcome::Proved; }
};

struct Options {
  /// Empty for all of the original's.
  std::string entryPoint;
  /// The values that constants have where the proof needs any. The others keep their defaults.
  model::Specializations specializations;
  /// Gets what the rules leave open. May be null.
  MakeSolver makeSolver;
  /// Asked before the solver is, which is spared if the versions are known to differ. May be null.
  std::function<bool()> isRefuted;
  /// What the host guarantees. The constants that it names must be
  /// among `specializations`.
  model::PremisesByEntry premises;
};

/// Both modules must be valid. It is an error if the original lacks the entry point.
Result<Proof> prove(WordSpan original, WordSpan second, const Options &options);

} // namespace spvrt::prove

#pragma once

#include "spvrt/Check.h"

// The one place where a verdict's evidence becomes words.

namespace spvrt::report {

Check describe(std::string name, Verdict verdict);

/// Whether the reason for an `input` of this kind has the form `place: error: cause`.
constexpr bool isDiagnostic(Kind kind) {
  return kind == Kind::InvalidInput || kind == Kind::InvalidForVulkan || kind == Kind::UsageError;
}

/// Adds the note and the warnings that came of loading `input`.
void addRemarks(Check &check, const Input &input);

/// `word`, quoted if a shell would not take it as it is.
std::string shellWord(const std::string &word);

/// The evidence of a run in a few words, such as `256 words written, 7 of 7 blocks, 6 fills`.
std::string summary(const Verdict &verdict);

/// Whether a check is the simulation, and has no pass for the same cause as the run.
bool repeatsRun(const Shader &shader, const Check &check);

/// On whose word a failure of the simulation rests.
constexpr const char *describeWitness(bool isConfirmed) {
  return isConfirmed ? "the device confirms it" : "this rests on the simulator's word";
}

} // namespace spvrt::report

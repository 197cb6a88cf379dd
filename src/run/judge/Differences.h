#pragma once

#include "run/judge/Confirm.h"

namespace spvrt::run {

Difference describe(const plan::Plan &plan, const plan::Mismatch &mismatch, uint64_t seed);

/// All of a difference, on one line.
std::string explain(const Difference &difference);

/// A line, after a line feed, for each class of outputs. Nothing if there is only one output.
std::string listOutputs(const Difference &difference);

/// Corrects the difference and the reason by what the traces tell of the stores.
void settleWrites(Verdict &verdict);

/// Both versions were compared. The objection holds the difference, and tells of it after
/// `context`.
Finding findingOn(const Disagreement &found, Status status, Kind kind, std::string_view context);

} // namespace spvrt::run

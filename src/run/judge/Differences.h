#pragma once

#include "run/judge/Confirm.h"

namespace spvrt::run {

Difference describe(const plan::Plan &plan, const plan::Mismatch &mismatch, uint64_t seed);

/// All of a difference, on one line.
std::string explain(const Difference &difference);

/// Both versions were compared. The objection holds the difference, and tells of it after
/// `context`.
Finding findingOn(const Disagreement &found, Status status, Kind kind, std::string_view context);

} // namespace spvrt::run

#pragma once

#include "check/subjects/Subject.h"

namespace spvrt {

class Walk;

/// An error ends the walk: no shader could be checked.
using MakeCheck = Result<Verdict>(Walk &);

struct CheckRow {
  std::string_view name;
  MakeCheck *make;
  /// The checks that must pass first, as far as the subject has them.
  std::vector<std::string_view> needs;
  /// Checks that are made first, whatever their verdicts.
  std::vector<std::string_view> after;
  /// Which subjects have the check.
  Subject::Trait trait = Subject::Trait::RoundTrip;
  /// Whether the options and the subject ask for it. Null for always.
  bool (*isWanted)(const Walk &) = nullptr;
  /// --no-run turns these off, and bundling stops before them.
  bool executes = false;
  /// --no-glsl turns these off.
  bool usesGlsl = false;
  /// --passes and --via scf turn these off.
  bool needsSameProgram = false;
  /// `diff` makes these, and no others.
  bool isInDiff = false;
};

/// All checks, in the order of reports.
std::span<const CheckRow> checkTable();

/// Null if there is no such check.
const CheckRow *findCheck(std::string_view name);

} // namespace spvrt

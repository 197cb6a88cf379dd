#pragma once

#include "run/changes/Changes.h"
#include "spirv/lines/LineTable.h"

namespace spvrt::lines {

/// A valid module with its lines.
struct ModuleWithLines {
  ModuleWithLines(WordSpan words, LineTable lines) : index(words), table(std::move(lines)) {}

  model::Module index;
  LineTable table;
};

using changes::Changes;

/// The text of the lines helps to tell which of several like instructions is which.
Changes findChanges(const ModuleWithLines &first, const ModuleWithLines &second);

} // namespace spvrt::lines

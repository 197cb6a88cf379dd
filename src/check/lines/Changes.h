#pragma once

#include "run/harness/Index.h"
#include "spirv/lines/LineTable.h"

namespace spvrt::lines {

/// A valid module with its lines.
struct Version {
  Version(WordSpan words, LineTable lines) : index(words, {}), table(std::move(lines)) {}

  harness::Index index;
  LineTable table;
};

/// How the code of two versions corresponds. Instructions are counted from 1.
struct Changes {
  /// For each version, the instructions that have no equal in the other, in the order of the
  /// module. One that merely uses the result of such an instruction is not among them.
  std::array<std::vector<size_t>, 2> changed;
  /// For an instruction of the first version, the one that takes its place in the second.
  std::map<size_t, size_t> partners;
};

/// The code decides, and not the text: a changed macro counts where it is used, and a new name or
/// comment does not count. The text only helps to tell which of several like instructions is which.
Changes findChanges(const Version &first, const Version &second);

} // namespace spvrt::lines

#pragma once

#include "spirv/explain/Rules.h"
#include "spirv/structurize/Structurize.h"

#include <map>
#include <optional>

namespace spvrt::explain {

/// A function's violations, with one for each cause where that is known: a loop without a merge
/// instruction, say, and not each edge that this makes illegal.
struct Diagnosis {
  Diagnosis(const cfg::Function &function, bool isShader);

  /// What the repair does about a violation.
  std::vector<const structurize::Change *> fixesOf(const Violation &violation) const;

  Nest nest;
  /// In the order of the blocks.
  std::vector<Violation> violations;
  /// The repair, if it is a shader's function and has violations.
  std::optional<structurize::Structure> structure;

private:
  void blameIntruders(const cfg::Function &function);
  void blameCycles(const cfg::Function &function);
  void refine(const cfg::Function &function, Violation &violation) const;

  std::multimap<Index, size_t> changesAt;
};

} // namespace spvrt::explain

#pragma once

#include "spirv/explain/Explain.h"

namespace spvrt {

struct Repaired {
  Words words;
  /// What was done, each in the form `place: repair: ...`. Empty if `words` is the input.
  std::vector<std::string> changes;
  /// Where that decides or changes which invocations meet, each in the form `place: warning: ...`.
  std::vector<std::string> warnings;
};

/// Gives every function the structured control flow of a shader, also in an OpenCL kernel. Each
/// invocation executes the same instructions as before, and a function that has no violation stays
/// as it is. Fails if a function that needs repair is malformed or not in SSA form.
Result<Repaired> repairControlFlow(WordSpan words, const Origin &origin);

} // namespace spvrt

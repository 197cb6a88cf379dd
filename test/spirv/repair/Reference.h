#pragma once

#include "spvrt/Core.h"

#include <vector>

namespace spvrt::random {

/// What one invocation did.
struct Trace {
  /// The word that each store went to, and its value.
  std::vector<std::pair<uint32_t, uint32_t>> stores;
  bool hasReturned = false;
  /// It stored or branched on an undefined value, or reached OpUnreachable.
  bool isUndefined = false;
};

/// Interprets a random program, for at most this many blocks. It follows branches and ignores merge
/// instructions, so the control flow need not be structured.
Trace interpret(WordSpan words, uint32_t invocation, size_t mostBlocks);

} // namespace spvrt::random

#pragma once

#include "run/harness/EntryBuilder.h"

namespace spvrt::harness {

/// Turns each access to a descriptor heap into one to a short array of descriptors of its type, at
/// an element that follows from the offset in the heap. An acceleration structure that is named by
/// its address comes from such an array too. Says whether there was any. Throws Unsupported.
bool lowerHeaps(const AnalyzedShader &shader, EntryBuilder &editor);

} // namespace spvrt::harness

#pragma once

#include "run/harness/AnalyzedShader.h"

namespace spvrt::harness {

struct Lowered {
  Words words;
  /// For each instruction of its functions, the number of the one that it was, or 0.
  std::vector<uint32_t> origins;
};

/// Rewrites what generated inputs cannot serve as it is, alike in all versions of a shader:
///
/// - Descriptor heaps, and acceleration structures that are named by address, become arrays of
///   descriptors.
/// - An input attachment without an index gets one.
/// - A ray query starts only with a valid ray.
///
/// The result has one entry point. There is none if the shader has nothing of this.
std::optional<Lowered> lower(const AnalyzedShader &shader);

} // namespace spvrt::harness

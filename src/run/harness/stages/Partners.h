#pragma once

#include "run/harness/Varyings.h"

// The generated shaders that let one graphics stage run alone.

namespace spvrt::harness {

/// The shape of a draw, which all versions of a shader share.
struct Frame {
  /// Bindings in set 0, and the words in a record.
  uint32_t feedBinding = 0, feedStride = 0;
  uint32_t captureBinding = 0, captureStride = 0;
  std::optional<uint32_t> settingsBinding;
  /// Whether outputs go to the capture buffer. Colors can do without.
  bool capture = false;
  /// The vertices of a patch or primitive as it arrives.
  uint32_t inputVertices = 0;
  /// The vertices of a patch as it leaves, or the most that a geometry shader emits.
  uint32_t outputVertices = 0;
  uint32_t invocations = 1;
};

/// The stage that feeds the shader's inputs: tessellation control for an evaluation shader, and a
/// vertex shader for the others.
Words makeFeeder(const AnalyzedShader &shader, const Frame &frame);

/// The stage that completes a tessellation pipeline, and does nothing: a vertex shader for an
/// evaluation shader, or an evaluation shader for a control shader.
Words makeIdleStage(const AnalyzedShader &shader, const Frame &frame);

/// A compute shader that copies between the multisampled image at binding 0 and the buffer at
/// binding 1, which holds four scalars a sample. Workgroups stand for x, y and sample-in-layer.
Words makeSampleCopier(const plan::Resource &image, Scalar scalar, bool toImage);

} // namespace spvrt::harness

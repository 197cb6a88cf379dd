#pragma once

#include "run/harness/EntryBuilder.h"
#include "run/harness/stages/Partners.h"

#include <functional>

namespace spvrt::harness {

/// Writes the code around a shader that makes its outputs visible. The shader's own instructions
/// are untouched.
class Capturer {
public:
  Capturer(const AnalyzedShader &shader, const Frame &frame)
      : shader(shader), editor(shader),
        settings(frame.settingsBinding ? editor.wordBuffer(*frame.settingsBinding, true) : 0),
        frame(frame), outputs(outputsOf(shader)),
        buffer(frame.capture ? editor.wordBuffer(frame.captureBinding, false) : 0) {}

  /// Begins the entry function: it sets the outputs to the sentinel, and calls the shader.
  void callShader(const std::function<void()> &beforeCall = {});
  /// Sets the outputs to the sentinel.
  void reset(bool evenInitialized);
  /// Copies the outputs to a record of the capture buffer, and those of a patch to another.
  void capture(Id vertexRecord, Id patchRecord = 0);
  void store(Id index, uint32_t place, Id value);
  /// One coordinate of a vector of floats, as `floor(value * factor + bias)`.
  Id gridCoordinate(Id vector, uint32_t axis, double factor, double bias);

  const AnalyzedShader &shader;
  EntryBuilder editor;
  /// The buffer of `Graphics::addSettings`, or 0.
  const Id settings;
  /// Adds the code that the entry function starts with.
  std::function<void()> prologue;

private:
  Id pointerTo(const Varying &output, const Leaf &leaf);

  const Frame &frame;
  std::vector<Varying> outputs;
  Id buffer;
};

} // namespace spvrt::harness

#pragma once

#include "run/harness/EntryBuilder.h"
#include "run/harness/Fill.h"
#include "run/plan/Launch.h"

// Which built-in inputs take more than one value from launch to launch.

namespace spvrt::harness {

/// Whether the dispatches and draws of a stage vary it by themselves.
bool isVariedByLaunches(spv::BuiltIn which, Model model);

/// The built-ins of a graphics stage whose other values would take another render pass, or a very
/// large draw. The shader reads a private copy instead, which is the real value combined with a
/// word of a buffer.
class FedBuiltIns {
public:
  /// Without `isSearched`, only those that have no defined value in the harness's draws.
  FedBuiltIns(std::span<const AnalyzedShader *const> versions, bool isSearched);

  bool empty() const { return fed.empty(); }
  size_t size() const { return fed.size(); }
  bool has(spv::BuiltIn which) const;

  /// Chooses `Launch::builtIns`. With `keepsVertices`, the draw starts at its first vertex.
  void vary(plan::Launch &launch, Filler &random, bool keepsVertices) const;
  /// The words of the buffer, for a target whose longer side is `side`.
  Words wordsFor(const plan::Launch &launch, uint32_t side) const;

  /// Makes the shader's code read the copies, and returns the code that sets them from the words
  /// of `buffer` that start at `first`.
  std::function<void()> redirect(const AnalyzedShader &shader, EntryBuilder &editor, Id buffer,
                                 uint32_t first) const;

private:
  std::vector<spv::BuiltIn> fed;
  bool needsOddLevels, hasTriangles;
};

/// Such as `ViewIndex 1`, for each built-in that the launch has changed.
std::vector<std::string> describeBuiltIns(const plan::Launch &launch);

} // namespace spvrt::harness

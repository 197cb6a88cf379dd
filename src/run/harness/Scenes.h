#pragma once

#include "run/harness/Draft.h"
#include "run/harness/EntryBuilder.h"

// The generated acceleration structures, and rays for them.

namespace spvrt::harness {

/// Which rays see an instance.
enum class Masks : uint8_t {
  /// Most.
  Mixed,
  /// Each instance has a bit of its own, so that a ray can meet exactly one primitive.
  Separate,
  None,
};

/// Instances of triangles have the table offset 0, and those of boxes this one.
constexpr uint32_t kBoxTableOffset = 1;

/// Adds a scene whose instances surround the origin, with gaps. Each lies around z = 0 in its
/// object space. It depends on the seed and on `stream`, and is the same on all launches.
uint32_t addScene(Draft &draft, uint64_t seed, uint64_t stream, Masks masks = Masks::Mixed);

struct Ray {
  uint32_t flags = 0, mask = 0;
  std::array<float, 3> origin{};
  float least = 0;
  std::array<float, 3> direction{};
  float most = 0;
};

/// A ray through one primitive of a scene with `Masks::Separate`.
Ray aimRay(const plan::Scene &scene, Filler &random, bool atBox);

/// Changes the operands of a trace or of a ray query's start so that Vulkan defines the result:
/// flags that conflict are dropped, and a ray with an invalid number hits nothing. `ray` is the
/// origin, the least t, the direction and the greatest t.
void confineRay(const AnalyzedShader &shader, EntryBuilder &editor, Id &flags,
                std::span<Id, 4> ray);

} // namespace spvrt::harness

#pragma once

#include "run/harness/AnalyzedShader.h"
#include "run/plan/Plan.h"

// What passes between stages is fed from, and captured in, buffers of records. A record has a fixed
// place for each built-in and for each component of each location, so that two versions of a shader
// agree on it however they declare their variables.

namespace spvrt::harness {

/// Places in a record, in words.
namespace record {
constexpr uint32_t kPosition = 0, kPointSize = 4, kClip = 8, kCull = 16, kOuterLevels = 24,
                   kInnerLevels = 28;
/// Of a geometry shader: the stream that the vertex went to, and that a primitive ended before it.
constexpr uint32_t kStream = 34, kCut = 35;
/// Of a mesh shader's primitive, which has no position.
constexpr uint32_t kIndices = 0, kIsCulled = 3;
constexpr uint32_t kSampleMask = 31, kLocations = 36;
} // namespace record

/// What outputs hold before a shader runs. As a float it is about 0.34, exact in 16 bits too, so
/// that a shader which adds to an output without setting it still shows its work.
constexpr uint32_t kSentinel = 0x3EAD2000;

constexpr uint32_t sentinelAt(uint32_t recordWord) {
  return recordWord == record::kSampleMask ? kSentinel | 0xF : kSentinel;
}

/// One scalar of a variable.
struct Leaf {
  std::string name;
  /// The indices that lead to it, after the vertex's.
  std::vector<uint32_t> path;
  Id type;
  Scalar scalar;
  /// Its place in a record. Scalars of 16 bits are widened.
  uint32_t word;
  /// Unless it is built in: where its vector starts, and which component it is from there.
  std::optional<uint32_t> location;
  uint32_t component;
  /// Whether it is the second source of a blend, which has the same location as the first.
  bool isSecondSource;
};

struct Varying {
  Id variable;
  /// Without the array of vertices or primitives.
  Id type;
  bool perVertex;
  /// Whether it belongs to the whole patch or, in a mesh shader, to a primitive.
  bool patch;
  std::vector<Leaf> leaves;
};

/// The inputs that an earlier stage or a vertex buffer must provide.
std::vector<Varying> inputsOf(const AnalyzedShader &shader);
/// The outputs that the shader's code names.
std::vector<Varying> outputsOf(const AnalyzedShader &shader);

/// Adds to the layout of a record those leaves whose places are still free. Its `stride` grows to
/// hold them.
void addToRecord(plan::Field &records, const std::vector<Varying> &varyings);

/// The layout of an array of `count` records that hold nothing yet.
plan::Field emptyRecords(std::string name, uint32_t count);

} // namespace spvrt::harness

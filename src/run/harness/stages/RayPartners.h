#pragma once

#include "run/harness/stages/Payloads.h"

// The generated shaders that let one ray-tracing stage run alone.

namespace spvrt::harness {

/// What a launcher works with. Its buffers have a record for each ray.
struct Launching {
  uint32_t sceneBinding = 0;
  /// Of `Ray`s.
  Records rays;
  /// Each is read before its ray starts, and written back after it.
  Records payloads;
};

/// A ray generation shader that traces one ray with the first entries of the tables or, with
/// `isCall`, executes the first callable shader. The payload may be absent.
Words makeLauncher(const Launching &launching, Payload payload, bool isCall);

/// The answers in a buffer of `Answering`. It is a prime.
constexpr uint32_t kAnswers = 61;

struct Answering {
  /// Values of the payload.
  Records answers;
  /// For each ray, how many answers it has had.
  Records counts;
};

/// A closest-hit, miss or callable shader that sets the payload to one of the answers. Which one
/// depends on the ray, on how many it has had, and on the primitive that was hit.
Words makeAnswerer(Model model, const Answering &answering, Payload payload);

/// An intersection shader that reports a hit where the ray crosses z = 0 in object space. Any
/// attributes come from the ray's record in `feed`.
Words makeIntersection(Payload attributes = {}, Records feed = {});

} // namespace spvrt::harness

#pragma once

#include "run/harness/stages/Payloads.h"

namespace spvrt::harness {

/// A buffer in which each ray lists its events of one kind: a count, and then `capacity` events.
/// Further events are added to the last, word by word, so that each still counts.
struct EventLog {
  Records records;
  uint32_t capacity = 0;

  uint32_t eventWords() const { return (records.words - 1) / capacity; }
};

/// The traces or the calls that pass one type of payload.
struct Callee {
  EventLog log;
  /// Where the tables have the partners for that type. A call has only the first.
  uint32_t index = 0, hitOffset = 0;
};

/// Where all versions of a ray-tracing shader record what they do.
struct RayLogs {
  /// By the payload's signature.
  std::map<std::string, Callee> traces, calls;
  EventLog reports;
  /// Whether an any-hit shader has ignored the hit, and whether it has ended the ray.
  Records endings;

  // The arguments that come before an event's payload.
  static plan::Field traceArguments();
  static plan::Field callArguments();
  static plan::Field reportArguments();
};

/// Makes a shader record its traces, calls and verdicts on hits, and sends its traces and calls to
/// the partners. Those trace nothing, which bounds the recursion.
Words recordRays(const AnalyzedShader &shader, const RayLogs &logs);

} // namespace spvrt::harness

#pragma once

#include "run/harness/Order.h"
#include "run/instrument/Report.h"
#include "run/plan/ProgramCache.h"

// The forms in which a version of a shader is run.

namespace spvrt::instrument {

/// What an instrumented copy is told about the plan that it runs in.
struct Setting {
  uint32_t reportBinding = 0, shadowBinding = 0;
  /// The memory objects are these bindings, and then all behind addresses.
  std::vector<plan::Binding> bindings;
  /// Why races are not to be sought, as a clause. Without `mayRace` there can be none, or the
  /// simulator seeks them.
  std::string hidesRaces;
  bool mayRace = true;
  bool findsUndefined = true;
  /// It also flags `plan::Profile::poison`, which only changed code needs.
  bool findsPoison = false;
  /// The coverage includes decisions, which only changed code needs.
  bool marksDecisions = false;
  /// Set where the shader's own traces and calls choose among the entries of these tables.
  std::optional<plan::RayTracing> rays;
  /// Of each pixel that is rasterized.
  uint32_t samples = 1;

  bool findsRaces() const { return hidesRaces.empty() && mayRace; }
  uint32_t addressedObject() const { return static_cast<uint32_t>(bindings.size()); }
  uint32_t firstCoverageWord() const { return slot::shadowBase(addressedObject() + 1); }
};

/// What the host must know to prepare an instrumented copy's buffers, and to read its report.
struct Layout {
  Faults faults;
  /// For each object whose races are sought, the bytes that one shadow record stands for.
  std::map<uint32_t, uint32_t> recordBytes;
  uint32_t recordWords = 0;
  /// Whether any object whose races are sought is read.
  bool readsShadowed = false;
  /// What depends on the order of invocations.
  harness::OrderedOutputs ordered;
  /// Why some races go unseen although others are sought, as a clause, or nothing.
  std::string hidesSomeRaces;
  uint32_t blocks = 0, decisions = 0;
  /// The objects all of whose accesses are marked.
  std::set<uint32_t> marked;
  bool followsAddresses = false;
  /// Whether the shadow buffer has a word for each ray, which says how deep its calls nest.
  bool countsCalls = false;
  /// False if it has no loop, and no index or address that could be out of range.
  bool mayMisbehave = false;
  /// Its report is known without running it: every block runs, and nothing can go wrong.
  bool hasKnownReport = false;
};

struct Rewritten {
  /// With one entry point.
  Words words;
  Layout layout;
  bool hasFloats = false;
  /// Whether it may read variables, or workgroup memory, unwritten.
  bool hasUnwritten = false, hasSharedMemory = false;
  /// If not, the shader can run as it is.
  bool isChanged = false;
};

/// All that decides the code of a rewritten version. The numbers of its `plan::Form` do not, since
/// an instrumented copy reads them from its report.
struct Variant {
  bool isInstrumented = false, isPinned = false;
  /// Any workgroups have one invocation.
  bool isSingle = false;
  plan::Start start = plan::Start::Usual;
  bool isWatching = false, replacesUndefined = false, marksAccesses = false;
  bool seeksRaces = true, findsAllRaces = false, addsNoise = false;

  auto operator<=>(const Variant &) const = default;
};

Rewritten rewrite(const AnalyzedShader &shader, const Variant &variant, const Setting &setting);

} // namespace spvrt::instrument

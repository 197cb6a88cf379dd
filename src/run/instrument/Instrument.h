#pragma once

#include "run/instrument/Report.h"
#include "run/plan/Launcher.h"

// The forms in which a version of a shader is run.

namespace spvrt::instrument {

/// What a guarded copy is told about the plan that it runs in.
struct Setting {
  uint32_t reportBinding = 0, shadowBinding = 0;
  /// The memory objects are these bindings, then workgroup memory, then all behind addresses.
  std::vector<plan::Binding> bindings;
  bool findsRaces = true, findsUndefined = true;
  /// Set where the shader's own traces and calls choose among the entries of these tables.
  std::optional<plan::RayTracing> rays;

  uint32_t sharedObject() const { return static_cast<uint32_t>(bindings.size()); }
  uint32_t addressedObject() const { return sharedObject() + 1; }
  uint32_t firstBlockWord() const { return slot::shadowBase(addressedObject() + 1); }
};

/// What the host must know to prepare a guarded copy's buffers, and to read its report.
struct Layout {
  std::map<uint32_t, Fault> faults;
  /// For each object whose races are sought, the bytes that one shadow record stands for.
  std::map<uint32_t, uint32_t> recordBytes;
  /// Of one workgroup's memory.
  uint32_t sharedRecords = 0;
  uint32_t blocks = 0;
  bool followsAddresses = false;
  /// Whether the shadow buffer has a word for each ray, which says how deep its calls nest.
  bool countsCalls = false;
  /// False if it has no loop, and no index or address that could be out of range.
  bool mayMisbehave = false;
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

/// With `isSingle`, any workgroups have one invocation.
Rewritten rewrite(const Shader &shader, plan::Form form, bool isSingle, const Setting &setting);

/// A hash for each block that the shader can reach, in the order of a guarded copy's report. It
/// covers the block's own instructions, and depends on neither ids nor names.
std::vector<uint64_t> hashBlocks(const Shader &shader);

/// The same for each instruction of a module, whose operands count only by what they are: a
/// constant by its value, and a result by its type. 0 for one that is not code, such as a
/// declaration.
std::vector<uint64_t> hashInstructions(const Index &index);

} // namespace spvrt::instrument

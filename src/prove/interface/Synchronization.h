#pragma once

#include "prove/interface/Version.h"

namespace spvrt::interface {

/// How far a guarantee reaches, narrowest first. What a specialization constant gives is widest.
enum class Reach : uint8_t {
  Invocation,
  Subgroup,
  ShaderCall,
  Workgroup,
  QueueFamily,
  Device,
  Specialized,
  /// Of a guarantee that has no scope.
  Unscoped,
};

/// By name, such as `Coherent`.
using Guarantees = std::map<std::string, Reach>;

inline const std::string kNonUniformOperand = "NonUniform on its operand";

/// What accesses promise that are alike in all that is compared.
struct Operation {
  /// The key of the object, and what is done to it.
  std::string object, kind;
  /// The offset of the block's member, or the term of a varying index.
  uint32_t member = 0;
  bool isAtomic = false;
  Guarantees guarantees;
  std::string name;

  auto operator<=>(const Operation &) const = default;
};

/// What one version guarantees about memory.
struct Synchronization {
  /// What all barriers promise together, so that merging or splitting them changes nothing.
  Guarantees barriers;
  std::set<Operation> operations;
  /// Accesses through an array of descriptors with a varying index.
  std::set<Operation> indexed;
};

/// The kinds of memory that a version accesses, as bits of MemorySemantics.
uint32_t memoriesOf(const Version &version);

/// Leaves out the ordering of all but `memories`.
Synchronization synchronizationOf(const Version &version, uint32_t memories);

} // namespace spvrt::interface

#pragma once

#include "model/scalar/Program.h"

namespace spvrt::prove {

/// Which memories of two versions are the same, and which chain of stores each belongs to. Chains
/// are the first cells of a state.
struct Memories {
  /// The history of barriers, atomics and other effects; and what has become of the invocation.
  static constexpr uint32_t kEffects = 0, kInvocation = 1, kFirstChain = 2;
  /// In place of a chain, for memory that never changes.
  static constexpr uint32_t kFixed = scalar::kNone;

  struct Shared {
    /// kNone for a variable in workgroup memory, which is numbered when it is first used.
    uint32_t number;
    uint32_t chain;
  };

  Memories(const scalar::Program &original, const scalar::Program &second);

  /// For each version and each of its memories.
  std::array<std::vector<Shared>, 2> byVersion;
  /// The kind and the variable of each memory that has a number here, from the original if it can.
  std::vector<const scalar::Memory *> numbered;
  /// The chains of workgroup variables start here. Those from `end` on are private to a version.
  uint32_t firstWorkgroupChain = 0, end = 0, privateEnd = 0;
  /// The chain of all that may overlap, if there is one.
  uint32_t aliasedChain = scalar::kNone;
  /// Whether two storage buffers are taken not to overlap, of which one is written.
  bool assumesDisjointBuffers = false;
};

} // namespace spvrt::prove

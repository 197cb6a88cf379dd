#pragma once

#include "run/changes/Changes.h"
#include "run/instrument/Coverage.h"

namespace spvrt::changes {

/// The dependences within one version, by the points of its instrumented copy. The first nodes are
/// the module's instructions, in their order. The others are what variables hold.
struct Graph {
  explicit Graph(const harness::AnalyzedShader &shader);

  uint32_t numberOf(const Instruction &instruction) const {
    return &instruction - index.instructions().data();
  }
  plan::ChangedCode::Node &nodeOf(Id id) { return code.nodes[numberOf(index[id])]; }
  /// Nothing for a value that is no typed pointer.
  std::optional<spv::StorageClass> storageOf(Id value) const;
  /// The blocks that it can go to, and that do not end in OpUnreachable.
  std::vector<plan::Coverage::Point> outcomesOf(Id block) const;

  const harness::AnalyzedShader &shader;
  const Module &index;
  const instrument::CoveragePoints points;
  plan::ChangedCode code;

  /// The function of each block that constants do not keep from running, and its predecessors.
  std::map<Id, Id> functionOf;
  std::map<Id, std::vector<Id>> predecessors;
  /// The blocks that call each function.
  std::map<Id, std::vector<Id>> callers;
  /// The accesses to memory that invocations share, by the variable or pointer that they go
  /// through.
  std::map<Id, std::vector<uint32_t>> sharedAccesses;
  /// Their addresses, and all branches.
  std::vector<uint32_t> steering;
};

} // namespace spvrt::changes

#pragma once

#include "spirv/explain/Causes.h"
#include "spirv/explain/Names.h"

namespace spvrt::explain {

/// One function, analysed.
struct Subject {
  const Names &names;
  const cfg::Function &function;
  const Diagnosis &diagnosis;
  const Nest &nest = diagnosis.nest;

  std::string name() const { return names.id(function.instructions.front().result); }
  std::string block(Index index) const { return names.block(function, index); }
  /// Such as `loop %head`.
  std::string construct(Index index) const;

  std::string describe(const Violation &violation) const;
  std::string exitsOf(Index from) const;
  std::string tree() const;
  /// A cluster of a Graphviz graph.
  std::string dot() const;

  /// The constructs, each before its children.
  std::vector<Index> preorder() const;
  /// For each construct, the blocks whose terminators it holds directly.
  std::vector<std::vector<Index>> members() const;
};

std::string_view toString(EdgeKind kind);

/// What a change does, as an instruction: `declare OpSelectionMerge %join in %entry`.
std::string describe(const Names &names, const cfg::Function &function,
                     const structurize::Graph &graph, const structurize::Change &change);

} // namespace spvrt::explain

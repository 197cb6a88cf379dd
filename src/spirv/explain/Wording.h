#pragma once

#include "spirv/explain/Explain.h"
#include "spirv/explain/Rules.h"
#include "spvrt/Spirv.h"

#include <unordered_map>

namespace spvrt::explain {

/// What the user calls a module's ids, and where its instructions came from.
class Names {
public:
  Names(const binary::Module &module, const Origin &origin);

  std::string id(binary::Id id) const;
  /// `file:line` from debug information, or nothing.
  std::string sourceOf(const cfg::Block &block) const;
  /// The line of the assembly if there is one, else the block's source, else the file.
  std::string placeOf(const cfg::Block &block, const binary::Instruction &instruction) const;

private:
  const binary::Module &module;
  const Origin &origin;
  AssemblyIndex assembly;
  std::unordered_map<binary::Id, std::string_view> debugNames;
};

/// One function, analysed.
struct Subject {
  const Names &names;
  const cfg::Function &function;
  const Nest &nest;
  const std::vector<Violation> &violations;

  std::string name() const { return names.id(function.instructions.front().result); }
  std::string block(Index index) const { return names.id(function.blocks[index].label->result); }
  /// Such as `loop %head`.
  std::string construct(Index index) const;

  std::string describe(const Violation &violation) const;
  std::string tree() const;
  /// A cluster of a Graphviz graph.
  std::string dot() const;

  /// The constructs, each before its children.
  std::vector<Index> preorder() const;
  /// For each construct, the blocks whose terminators it holds directly.
  std::vector<std::vector<Index>> members() const;
};

std::string_view toString(EdgeKind kind);

} // namespace spvrt::explain

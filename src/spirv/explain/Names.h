#pragma once

#include "spirv/cfg/Function.h"
#include "spirv/explain/Explain.h"
#include "spvrt/Spirv.h"

#include <unordered_map>

namespace spvrt::explain {

/// What the user calls a module's ids, and where its instructions came from.
class Names {
public:
  Names(const binary::Module &module, const Origin &origin);

  std::string id(binary::Id id) const;
  /// An index past the function's blocks is one that a repair adds.
  std::string block(const cfg::Function &function, cfg::Index index) const;
  /// Such as `%a, %b and %c`. Of many, only the first few are named.
  std::string blocks(const cfg::Function &function, std::span<const cfg::Index> indices) const;
  /// `file:line` from debug information, or nothing.
  std::string sourceOf(const cfg::Block &block) const;
  Origin::BlockNote noteOn(const cfg::Block &block) const;
  /// The line of the assembly or the MLIR if there is one, else the block's source, else the file.
  std::string placeOf(const cfg::Block &block, const binary::Instruction &instruction) const;

private:
  const Origin::Op *opOf(const binary::Instruction &instruction) const;

  const binary::Module &module;
  const Origin &origin;
  AssemblyIndex assembly;
  std::unordered_map<binary::Id, std::string_view> debugNames;
};

} // namespace spvrt::explain

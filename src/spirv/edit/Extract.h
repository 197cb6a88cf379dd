#pragma once

#include "spirv/binary/Module.h"

namespace spvrt::edit {

/// A module that holds an entry point of another, with the same ids.
struct Extracted {
  Words words;
  /// Counts its OpEntryPoint instructions.
  size_t entry = 0;
  /// The number that each instruction has in the other module. Empty if the two are the same.
  std::vector<uint32_t> origins;
  /// The other module's id bound.
  binary::Id wholeBound = 0;

  /// Both are counted from 1, and 0 stands for no instruction.
  uint32_t originOf(uint32_t number) const {
    return origins.empty() || number == 0 ? number : origins.at(number - 1);
  }
};

/// Takes the entry points out of a module, each in time proportional to what it uses.
///
/// Only functions, variables, types and constants that the entry point does not reach are left out,
/// with their names and decorations. All specialization constants stay. A module stays whole if it
/// has one entry point, or if something like debug information ties its functions or variables
/// together.
class Extractor {
public:
  /// The words must outlive it. If they cannot be parsed, there are no entry points.
  explicit Extractor(WordSpan words);

  /// The OpEntryPoint instructions.
  const std::vector<const binary::Instruction *> &entryPoints() const { return entries; }
  std::optional<size_t> find(std::string_view name, spv::ExecutionModel model) const;
  Extracted extract(size_t entry) const;

private:
  /// Instructions that stay or go together.
  struct Unit {
    std::vector<uint32_t> instructions;
    /// The units that they refer to.
    std::vector<uint32_t> needs;
    bool isFunctionOrVariable = false;
  };

  void divide();
  std::vector<uint32_t> reachableFrom(std::vector<uint32_t> pending) const;

  std::optional<binary::Module> module;
  std::vector<const binary::Instruction *> entries;
  /// What always stays comes first, and then each entry point. Empty if the module stays whole.
  std::vector<Unit> units;
};

} // namespace spvrt::edit

#pragma once

#include "model/view/Entry.h"

namespace spvrt::prove {

/// A few sets of values for a module's specialization constants, other than their defaults. The
/// values that the module was given stay. Empty if there is nothing to vary.
std::vector<model::Specializations> varyConstants(const model::Module &module);

/// An entry point of a module, under other values of its constants.
struct Variation {
  Variation(const model::Module &given, const model::Instruction &declaration,
            const model::Specializations &values)
      : module(given.module().allWords(), values),
        entry(module, module.instructions()[given.numberOf(declaration) - 1]) {}
  Variation(const Variation &) = delete;

  const model::Module module;
  const model::Entry entry;
};

} // namespace spvrt::prove

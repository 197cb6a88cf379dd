#pragma once

#include "run/harness/Fill.h"
#include "spvrt/Run.h"

namespace spvrt::harness {

/// The specialization constants of a module, and their values in each fill.
class Constants {
public:
  /// Throws BadOverride.
  Constants(WordSpan words, const run::Inputs &inputs);

  /// What the user has set.
  const Specializations &given() const { return overrides; }

  /// Most fills keep the module's defaults, since each change costs a compilation. The signed fills
  /// change every constant on which no size or index depends.
  std::vector<plan::Specialization> forFill(uint32_t fill) const;

private:
  struct Constant {
    Scalar scalar;
    bool isBoolean, shapesModule;
    uint64_t initial;
  };
  std::map<uint32_t, Constant> constants;
  Specializations overrides;
};

} // namespace spvrt::harness

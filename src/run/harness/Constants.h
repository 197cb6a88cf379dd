#pragma once

#include "run/harness/Fill.h"
#include "spvrt/Run.h"

namespace spvrt::harness {

/// The specialization constants of all versions of a shader, and the values that launches give
/// them.
class Constants {
public:
  /// The original comes first. Throws BadOverride.
  Constants(std::span<const WordSpan> versions, const run::Inputs &inputs);

  /// What is the same on all launches: the user's values, and the size of a workgroup that is left
  /// to specialization.
  const Specializations &fixed(size_t version) const { return fixedValues[version]; }

  /// The user's values alone.
  const Specializations &given() const { return givenValues; }

  /// Each change of a value costs a compilation, so there are few sets of them. Set 0 keeps the
  /// defaults. The others change constants on which no size or index depends.
  uint32_t setCount() const;
  std::vector<plan::Specialization> values(size_t version, uint32_t set) const;

  /// Other values for the constants that those sets leave alone, each for a run of its own.
  std::vector<Specializations> reshapings() const;

  /// The overrides that a constant has answered to, such as `--spec 3`.
  std::set<std::string> overridden;

private:
  struct Constant {
    Scalar scalar;
    bool isBoolean, shapesModule, sizesWorkgroup;
    uint64_t initial;
  };
  bool isFree(uint32_t id) const;

  std::map<uint32_t, Constant> constants;
  std::vector<Specializations> fixedValues;
  Specializations givenValues;
};

} // namespace spvrt::harness

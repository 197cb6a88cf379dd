#pragma once

#include "model/contract/Contract.h"
#include "run/harness/Fill.h"
#include "run/plan/Alternatives.h"

namespace spvrt::harness {

/// The specialization constants of all versions of a shader, and the values that launches give
/// them.
class Constants {
public:
  /// The original comes first. The words must outlive it. Throws BadOverride.
  Constants(std::span<const WordSpan> versions, const run::Inputs &inputs);

  /// What is the same on all launches: `taken`, and the size of a workgroup that is left to
  /// specialization.
  const Specializations &fixed(size_t version) const { return fixedValues[version]; }
  /// The user's values alone. Of a list, the first.
  const Specializations &given() const { return givenValues; }
  /// Those, and the values that the assumptions or the lengths of arrays call for.
  const Specializations &taken() const { return takenValues; }

  /// Each change of a value costs a compilation, so there are few sets of them. Set 0 keeps the
  /// defaults. The others change constants on which no size or index depends.
  uint32_t setCount() const;
  std::vector<plan::Specialization> values(size_t version, uint32_t set) const;

  /// The constant that a name of a contract stands for, with its value, if any does.
  std::optional<model::HostInput> find(const model::Contract::Name &name) const;

  // OtherConstants.cpp

  /// Each other combination of the values that the user has listed.
  std::vector<plan::Alternative> listed() const;
  /// Those, and the values that are worth trying, the most promising first.
  std::vector<plan::Alternative> alternatives() const;

  /// The assumptions of the inputs.
  model::Contract contract;
  /// The overrides that a constant has answered to, such as `--spec 3`.
  std::set<std::string> overridden;
  /// Which defaults were replaced, and why.
  std::vector<std::string> notes;
  /// If no values were found that give every array a length: which constants to give.
  std::string advice;

private:
  struct Constant {
    Scalar scalar;
    bool isBoolean = false;
    uint64_t initial = 0;
    std::string name;
    bool shapesModule = false, sizesWorkgroup = false, sizesMatrix = false;
    /// The numbers that the code compares it with, or what it makes of it and other constants.
    std::set<uint64_t> comparedWith;
  };

  void read(const Module &module);
  void readGiven(const std::string &name, const std::string &text, uint32_t id);
  bool isFree(uint32_t id) const;
  uint64_t valueOf(uint32_t id) const;
  void take(uint32_t id, uint64_t value);
  /// Such as `--spec 0=8`.
  run::Inputs inputsOf(const Specializations &values) const;
  plan::Alternative alternativeOf(plan::Alternative::Role role,
                                  const Specializations &values) const;
  /// With these in place of the values so far, unless the assumptions then cannot be met.
  std::optional<Specializations> satisfy(Specializations values) const;

  // Placeholders.cpp

  void replaceEmptyArrays();
  void addPlaceholderValues(std::vector<plan::Alternative> &all) const;

  void addReshapings(std::vector<plan::Alternative> &all) const;
  void addComparedValues(std::vector<plan::Alternative> &all) const;

  std::vector<WordSpan> versions;
  std::map<uint32_t, Constant> constants;
  /// By name, and by the id as text.
  std::map<std::string, uint32_t> ids;
  std::vector<Specializations> fixedValues;
  Specializations givenValues, takenValues;
  /// One value for each constant that the user has given.
  struct Combination {
    Specializations values;
    /// The options for those that have a list.
    run::Inputs listed;
  };
  /// Those that the assumptions allow. The first is the usual one.
  std::vector<Combination> combinations{1};
};

/// The SpecIds of the constants that `id` is made from, at any remove.
std::set<uint32_t> findSpecIds(const Module &module, Id id);

} // namespace spvrt::harness

#pragma once

#include "spirv/interface/Interface.h"
#include "spirv/interface/Slice.h"

namespace spvrt::interface {

/// One entry point of one of the two modules, with what it uses.
struct Version {
  Version(const Declarations &declared, const Instruction &entry);
  Version(const Version &) = delete;
  Version &operator=(const Version &) = delete;
  ~Version() = default;

  /// The accesses of the instructions that have or lead to an effect.
  std::vector<const Access *> usedAccesses() const;
  /// The places that code which can run reads or writes, even if nothing comes of it.
  std::set<Place> touchedPlaces() const;
  /// Whether an access writes, other than an undefined value: optimizers drop such a store.
  bool writesValue(const Access &access) const;
  /// Whether it uses an instruction whose name contains `part`.
  bool uses(std::string_view part) const;

  /// What the other version knows a place's variable by, such as `set 0, binding 1`.
  std::string keyOf(const Place &place) const;
  /// The key with the debug name, such as `'Lights' at set 0, binding 1`.
  std::string describe(const Place &place) const;
  std::optional<uint32_t> builtInOf(const Place &place) const;

  const Declarations &declared;
  const Instruction &entry;
  const spv::ExecutionModel model;
  const Code code;
  const Constants constants;
  const std::vector<const Instruction *> effects;
  /// All that the effects depend on.
  const Slice used;
};

/// Collects changes, each once.
class Changes {
public:
  void add(std::string what, Change::Effect effect = Change::Effect::Behavior);

  std::vector<Change> all;
};

/// Execution modes, the memory model and specialization constants.
void compareModes(const Version &original, const Version &second, Host host, Changes &changes);
/// Stage inputs and outputs.
void compareStageVariables(const Version &original, const Version &second, Changes &changes);
/// Descriptors, push constants and payloads.
void compareResources(const Version &original, const Version &second, Changes &changes);
/// Barriers, atomics, Coherent, Volatile and NonUniform.
void compareAccesses(const Version &original, const Version &second, Changes &changes);
/// NoContraction, RelaxedPrecision and the float modes of single operations.
void comparePrecision(const Version &original, const Version &second, Changes &changes);

} // namespace spvrt::interface

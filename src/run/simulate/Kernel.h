#pragma once

#include "model/scalar/Program.h"
#include "run/instrument/Coverage.h"

namespace spvrt::simulate {

using scalar::Value;

/// A module to simulate, and the version whose code it holds.
struct Source {
  const plan::Module &module;
  /// Null if nothing is to be said of its coverage.
  const harness::AnalyzedShader *version = nullptr;
  /// For each instruction of the module's functions, the number of the version's that it stands
  /// for. Empty if the module is the version itself.
  std::span<const uint32_t> origins;
};

/// A compute, task or mesh shader under one specialization, as the simulator executes it.
class Kernel {
public:
  /// With `isSingle`, a workgroup has one invocation. Throws model::Unsupported, with what the
  /// simulator lacks. One with cooperative matrices runs only with that size of subgroups.
  Kernel(const Source &source, const plan::Stage &stage, bool isSingle, uint32_t subgroupSize);
  Kernel(const Kernel &) = delete;

  /// The operations that work out whether an operation's operands lie outside its domain.
  struct Guard {
    std::vector<Value> operations;
    Value isUndefined = scalar::kNone;
  };

  /// A point of the version's coverage, and what must hold at the end of a block to reach it.
  struct Probe {
    enum class When : uint8_t { Always, AnyTrue, AnyFalse, NoNan, Repeated };
    plan::Coverage::Point point;
    When when = When::Always;
    std::vector<Value> values;
  };

  const binary::Instruction &instructionAt(uint32_t number) const {
    return module.instructions()[number - 1];
  }
  /// The number in the version of one of the module's instructions, or 0.
  uint32_t originOf(uint32_t number) const;
  /// Such as `'tile'`: the variable that an instruction accesses.
  std::string nameOfTarget(uint32_t instruction) const;

  /// Why the result of an instruction is undefined, as a clause.
  std::string describePoison(uint32_t origin) const;

  const Source source;
  const model::Module module;
  const model::Entry entry;
  const std::array<uint32_t, 3> size;
  const uint32_t lanes;
  /// With the operations of the guards, which no block schedules.
  scalar::Program program;
  /// For each operation of the shader itself.
  std::vector<Guard> guards;
  /// By the number of each instruction that has a guard.
  std::map<uint32_t, scalar::Domain> domains;
  /// For each memory, the bytes of its smallest access, but at most 4.
  std::vector<uint32_t> grains;
  /// For each value, where its words begin, in units of `lanes`. Values that are never needed at
  /// once share their words.
  std::vector<uint32_t> slots;
  uint32_t slotCount = 0;

  /// For each block, and for each of its edges.
  std::vector<std::vector<Probe>> probes;
  std::vector<std::vector<std::vector<plan::Coverage::Point>>> edgePoints;
  /// With no point reached.
  plan::Coverage coverage;

  /// Whether it can tell the size of a subgroup, and whether it needs them all to be full.
  bool usesSubgroups = false, needsFullSubgroups = false;
  /// A branch or an address depends on a value that a device may compute otherwise: a float, what
  /// an atomic returns, or the makeup of a subgroup.
  bool isSteeredByApproximation = false;

  /// A mode or a decoration makes some float round otherwise than to nearest, or flushes it.
  bool hasFloatControls = false;
  /// The sums of the widths whose denormals become 0, and of those that round toward zero.
  uint32_t flushedWidths = 0, truncatedWidths = 0;
  /// The lanes from one row of a quad to the next, or 0 if it has no derivatives.
  uint32_t quadPitch = 0;
  /// The memories into which it has pointers as values.
  std::set<uint32_t> pointedInto;

private:
  void readDeclarations();
  void checkOperations();
  void addGuards();
  void addProbes();
};

/// Matrices.cpp: whether a module has cooperative matrices, and whether an instruction loads
/// or stores one.
bool hasMatrices(WordSpan words);
bool accessesMatrix(const binary::Instruction &instruction);
/// Slots.cpp
void assignSlots(Kernel &kernel);
/// Steering.cpp
bool isSteeredByApproximation(const scalar::Program &program);

} // namespace spvrt::simulate

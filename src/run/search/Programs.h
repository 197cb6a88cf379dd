#pragma once

#include "run/harness/Constants.h"
#include "run/harness/stages/Stage.h"
#include "run/instrument/Guard.h"
#include "run/simulate/Simulator.h"
#include "spirv/edit/Extract.h"

#include <deque>

namespace spvrt::search {

/// One version of the entry point to run.
struct EntryOf {
  std::shared_ptr<const edit::Extracted> code;
  /// It is not known to equal the original.
  bool isChanged = false;
  /// It may differ where the original is undefined.
  bool mayFillIn = false;
};

/// The versions of one entry point with the draft of their plans, and each version's programs in
/// every form, made on demand.
class Programs final : public plan::ProgramCache {
public:
  /// The original comes first. Throws Unsupported and BadOverride.
  Programs(std::vector<EntryOf> given, run::Inputs inputs, bool keepsHost);

  std::optional<plan::Prepared> prepare(plan::Plan plan, const plan::Launch &launch,
                                        uint32_t version, const plan::Form &form) override;
  Result<plan::Simulation> simulate(const plan::Plan &plan, uint32_t version,
                                    plan::Conditions conditions) override;
  bool mayReadUnwritten() const override { return hasUnwritten || hasSharedMemory; }
  bool hasFloats() const override;
  plan::ChangedCode changedCode(uint32_t version, uint32_t other) const override;
  std::vector<uint32_t> labels(uint32_t version) const override;
  uint32_t originOf(uint32_t version, uint32_t instruction) const override;

  const run::Inputs inputs;
  const bool keepsHost;
  const std::vector<EntryOf> modules;
  const harness::Constants constants;
  /// With the bindings that the plans have.
  std::vector<const harness::AnalyzedShader *> versions;
  std::optional<harness::Draft> draft;
  std::unique_ptr<harness::Stage> stage;
  /// The overrides that a buffer or a constant has answered to.
  std::set<std::string> overridden;

private:
  struct Made {
    plan::Program program;
    instrument::Guard guard;
  };

  struct Simulated {
    Simulated(const harness::Stage &stage, const harness::AnalyzedShader &version);

    plan::Program program;
    std::vector<uint32_t> origins;
    harness::OrderedOutputs ordered;
    std::optional<simulate::Simulator> simulator;
  };

  /// Nothing if the version has no such variant.
  const std::optional<Made> &find(uint32_t version, const instrument::Variant &variant);
  std::optional<Made> make(uint32_t version, const instrument::Variant &variant);
  const harness::AnalyzedShader &keep(Words own, size_t entry, size_t version);
  void build();

  std::deque<Words> storage;
  std::deque<harness::AnalyzedShader> shaders;
  std::optional<harness::Bindings> bindings;
  instrument::Setting setting;
  /// For each version that has been lowered, `Lowered::origins`.
  std::map<uint32_t, std::vector<uint32_t>> origins;
  /// Whether any version may read variables, or workgroup memory, unwritten.
  bool hasUnwritten = false, hasSharedMemory = false;
  std::map<std::pair<uint32_t, instrument::Variant>, std::optional<Made>> programs;
  std::map<uint32_t, Simulated> simulated;
};

} // namespace spvrt::search

#pragma once

#include "run/harness/Constants.h"
#include "run/harness/stages/Stage.h"
#include "run/instrument/Guard.h"

#include <deque>

namespace spvrt::search {

/// A module, and which of its entry points to run.
struct EntryOf {
  WordSpan words;
  size_t entry;
};

/// The versions of one entry point with the draft of their plans, and each version's programs in
/// every form, made on demand.
class Programs {
public:
  /// The original comes first. Keeps no reference to the arguments. Throws Unrunnable and
  /// BadOverride.
  Programs(std::span<const EntryOf> modules, run::Inputs inputs);

  /// Null if the version cannot take that form.
  const plan::Program *program(uint32_t version, plan::Form form, bool isSingle);
  /// Adds the buffers of a guarded copy to a plan.
  void addGuardBuffers(plan::Plan &plan, uint32_t version, const plan::Form &form,
                       bool isSingle) const;

  const run::Inputs inputs;
  const harness::Constants constants;
  /// With the bindings that the plans have.
  std::vector<const harness::Shader *> versions;
  std::optional<harness::Draft> draft;
  std::unique_ptr<harness::Stage> stage;
  /// The overrides that a buffer or a constant has answered to.
  std::set<std::string> overridden;
  /// For each version.
  std::vector<std::vector<uint64_t>> blockHashes;
  /// For each version that has been lowered, `Lowered::origins`.
  std::map<uint32_t, std::vector<uint32_t>> origins;
  /// Whether any version may read variables, or workgroup memory, unwritten.
  bool hasUnwritten = false, hasSharedMemory = false;
  /// For each version, that of the guarded copy that `program` gave last.
  std::map<uint32_t, const instrument::Guard *> guards;

private:
  struct Made {
    plan::Program program;
    instrument::Guard guard;
  };

  std::optional<Made> make(uint32_t version, plan::Form form, bool isSingle);
  const harness::Shader &keep(WordSpan words, size_t entry, size_t version);

  std::deque<Words> storage;
  std::deque<harness::Shader> shaders;
  std::optional<harness::Bindings> bindings;
  instrument::Setting setting;
  std::map<std::tuple<uint32_t, bool, bool, bool, bool, bool>, std::optional<Made>> programs;
};

} // namespace spvrt::search

#pragma once

#include "spirv/interface/Constants.h"

namespace spvrt::interface {

/// All that some instructions depend on, followed back member by member through composites,
/// variables and calls. It ends at what folds to a constant.
class Slice {
public:
  enum class Follow : uint8_t { Values, ValuesAndBranches };

  Slice(const Code &code, const Constants &constants, std::span<const Instruction *const> roots,
        Follow follow);

  /// With the variables, types and specialization constants that they name.
  std::set<const Instruction *> instructions;
  /// What they read, down to the parts that are needed. Internal variables are left out.
  std::set<Place> reads;

private:
  void need(Id id, Path path = {});
  void need(const Instruction &inst, Path path = {});
  void visit(const Instruction &inst, const Path &path);
  bool visitComposite(const Instruction &inst, const Path &path);
  void visitRead(const Instruction &reader, const Place &place);
  void needBlock(Id label);
  void needExits(Id function, Id header);

  const Code &code;
  const Declarations &declared;
  const Constants &constants;
  Follow follow;
  std::set<std::pair<const Instruction *, Path>> needed;
  std::vector<std::pair<const Instruction *, Path>> pending;
  /// The blocks and functions whose execution matters.
  std::set<Id> entered;
};

/// The instructions that can run and whose effect outlasts the invocation's own variables.
std::vector<const Instruction *> findEffects(const Code &code, const Constants &constants);

} // namespace spvrt::interface

#pragma once

#include "spirv/edit/Editor.h"
#include "spirv/structurize/Graph.h"

namespace spvrt::repair {

using binary::Id;
using cfg::Index;
using cfg::kNone;
using edit::Inst;

/// The instructions of one block of the result, without its label and its merge instruction.
struct Code {
  Id label = 0;
  std::list<Inst> phis, body, terminator;
};

/// Restores SSA form in a function whose edges now pass through added blocks. A value that no
/// longer dominates a use gets there through phis, or is made again if no phi may hold it.
class Values {
public:
  /// `code` has an element for each node of `graph`.
  Values(edit::Editor &editor, const binary::Module &module, const cfg::Function &function,
         const structurize::Graph &graph, std::vector<Code> &code);

  /// The value of a selector in a block that dispatches on it. It is final after `finish`.
  void readSelector(Index block, Id &operand);
  /// Rewrites the operands of the input's instructions. Fails if the input was not in SSA form.
  Result<> finish();

private:
  /// A value of the input; or what edges hand to a phi of the input, or to a dispatch.
  struct Variable {
    enum class Kind : uint8_t { Value, PhiOperand, Selector } kind;
    uint32_t number;

    auto operator<=>(const Variable &) const = default;
  };
  struct Phi {
    Variable variable;
    Index block;
    std::list<Inst>::iterator instruction;
  };

  Id typeOf(Variable variable);
  Id undefined(Id type);
  bool isRemade(const binary::Instruction &definition) const;
  /// Sets `operand`, a value of the input, to what stands for it in `block`.
  void read(Id &operand, Index block, std::list<Inst>::iterator before);
  /// These set `operand` to the variable's value at the start of a block, and on an edge.
  void readAtStart(Variable variable, Index block, Id &operand);
  bool readOnEdge(Variable variable, Index from, Index to, Id &operand);
  void fill(const Phi &phi);
  void removeTrivialPhis();
  Result<> checkInput() const;

  edit::Editor &editor;
  const binary::Module &module;
  const cfg::Function &function;
  const structurize::Graph &graph;
  std::vector<Code> &code;
  cfg::Ancestry dominatedBefore, dominatedNow;
  std::vector<std::vector<Index>> parents;
  std::map<std::pair<Variable, Index>, Id> phiIds;
  std::deque<Phi> addedPhis;
  /// The operands that name an added phi.
  std::vector<Id *> uses;
};

} // namespace spvrt::repair

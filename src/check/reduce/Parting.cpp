#include "check/reduce/Parting.h"

#include "model/view/Module.h"
#include "prove/proof/Proof.h"

namespace spvrt::reduce {
namespace {

/// Adds the changed code that computes the operands of `code`, as far as an operand that is loaded
/// through an access chain.
void addChangedOperands(std::set<uint32_t> &code, const std::set<uint32_t> &changed,
                        const Traced &version) {
  constexpr int kDepth = 2;
  model::Module module(version.words);
  for (int depth = 0; depth < kDepth; ++depth) {
    std::set<uint32_t> operands;
    for (const model::Instruction &user : module.instructions())
      for (size_t at = 0; at < user.operands.size(); ++at)
        if (user.operands[at].isId() && code.contains(version.originOf(module.numberOf(user))))
          operands.insert(version.originOf(module.numberOf(module[user.operand(at)])));
    for (uint32_t operand : operands)
      if (changed.contains(operand))
        code.insert(operand);
  }
}

} // namespace

InstructionSets findParting(const Counterparts &counterparts, const Versions &versions,
                            const std::string &entryPoint) {
  Result<prove::Proof> proof = prove::prove(versions[0].words, versions[1].words, {entryPoint});
  InstructionSets parting, changed = counterparts.changedIn(versions);
  for (size_t side = 0; proof && side < 2; ++side) {
    for (uint32_t instruction : proof->parting[side])
      if (uint32_t origin = versions[side].originOf(instruction))
        parting[side].insert(origin);
    addChangedOperands(parting[side], changed[side], versions[side]);
  }
  return parting == InstructionSets() ? changed : parting;
}

} // namespace spvrt::reduce

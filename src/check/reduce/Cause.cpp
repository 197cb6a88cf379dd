#include "check/reduce/Cause.h"

#include "model/view/Module.h"
#include "prove/proof/Proof.h"

#include <algorithm>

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

Cause::Cause(const Counterparts &counterparts, const Versions &versions, std::string entryPoint,
             bool mayBeSingle)
    : counterparts(counterparts), entryPoint(std::move(entryPoint)) {
  Origins changed = counterparts.changedIn(versions), parting = findParting(versions);
  suspects = counterparts.statementsOf(changed);
  single = mayBeSingle && suspects.size() <= 1;
  suspects.merge(counterparts.statementsOf(parting));
  for (size_t side : {0, 1}) {
    if (!single)
      addChangedOperands(parting[side], changed[side], versions[side]);
    for (uint32_t origin : (single ? changed : parting)[side])
      code[counterparts.statementOf(side, origin)][side].insert(origin);
  }
}

Origins Cause::findParting(const Versions &versions) const {
  Result<prove::Proof> proof = prove::prove(versions[0].words, versions[1].words, {entryPoint});
  Origins parting;
  for (size_t side = 0; proof && side < 2; ++side)
    for (uint32_t instruction : proof->parting[side])
      if (uint32_t origin = versions[side].originOf(instruction))
        parting[side].insert(origin);
  return parting;
}

bool Cause::isKeptBy(const Versions &smaller, bool keepsValues) const {
  if (!keepsValues && !single)
    return false;
  for (const auto &[statement, origins] : code) {
    size_t left = 0;
    for (size_t side : {0, 1})
      left += std::ranges::count_if(smaller[side].origins,
                                    [&](uint32_t each) { return origins[side].contains(each); });
    if (left != origins[0].size() + origins[1].size() && (left != 0 || single))
      return false;
  }
  if (keepsValues)
    return true;
  std::set<uint32_t> parting = counterparts.statementsOf(findParting(smaller));
  return parting.empty() ||
         std::ranges::any_of(parting, [&](uint32_t each) { return suspects.contains(each); });
}

} // namespace spvrt::reduce

#include "run/instrument/Rewrites.h"

namespace spvrt::instrument {

bool pinFloats(const AnalyzedShader &shader, EntryBuilder &editor) {
  const Module &module = shader.module;
  // With that mode a module states its own rules, and may not use NoContraction.
  for (const Instruction &instruction : module.globals())
    if (instruction.opcode() == Op::OpExecutionModeId &&
        instruction.operand(1) == word(model::newer::kFPFastMathDefault))
      return false;
  auto isFloat = [&](Id type) { return type && module.scalar(module.component(type)).isFloat(); };
  bool hasAny = false;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      bool computes = instruction.has(Trait::FloatArithmetic) ||
                      instruction.has(Trait::ConvertsNumber) || instruction.has(Trait::Compares) ||
                      isStd450(instruction);
      if (!computes || module.decoration(instruction.result, spv::Decoration::FPFastMathMode) ||
          !(isFloat(instruction.type) ||
            isFloat(module[instruction.operand(instruction.isExtInst() ? 2 : 0)].type)))
        continue;
      editor.decorate(instruction.result, spv::Decoration::NoContraction);
      hasAny = true;
    }
  return hasAny;
}

} // namespace spvrt::instrument

#include "spirv/explain/Explain.h"

#include "spirv/explain/Wording.h"

namespace spvrt {

Result<Explanation> explainControlFlow(WordSpan words, const Origin &origin) {
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module)
    return Error{module.error().kind, origin.name + ": error: " + module.error().message};
  explain::Names names(*module, origin);
  Explanation result;
  result.dot = "digraph {\n"
               "graph [fontname=Helvetica, fontsize=11, labeljust=l, style=\"filled,rounded\", "
               "color=gray60];\n"
               "node [fontname=Helvetica, fontsize=11, shape=box, style=filled, fillcolor=white];\n"
               "edge [fontname=Helvetica, fontsize=10];\n";

  // Shader may be implied by another capability, but only a kernel can do without it.
  bool isKernel = false;
  bool saysShader = false;
  for (const binary::Instruction &instruction : module->instructions()) {
    if (instruction.opcode() == spv::Op::OpCapability) {
      isKernel |= spv::Capability(instruction.operand(0)) == spv::Capability::Kernel;
      saysShader |= spv::Capability(instruction.operand(0)) == spv::Capability::Shader;
    }
    if (instruction.opcode() != spv::Op::OpFunction)
      continue;
    Result<cfg::Function> function = cfg::Function::read(*module, instruction);
    if (!function) {
      result.violations.push_back(origin.name + ": error: " + function.error().message +
                                  "\n  in: function " + names.id(instruction.result) +
                                  ", which is not checked further");
      continue;
    }
    if (function->blocks.empty())
      continue;
    explain::Diagnosis diagnosis(*function, saysShader || !isKernel);
    explain::Subject subject{names, *function, diagnosis};
    for (const explain::Violation &violation : diagnosis.violations)
      result.violations.push_back(subject.describe(violation));
    result.tree += subject.tree();
    result.dot += subject.dot();
    result.blocks += function->blocks.size();
  }
  result.dot += "}\n";
  return result;
}

std::string explainViolations(WordSpan words, const Origin &origin) {
  constexpr size_t kMostShown = 10;
  Result<Explanation> explanation = explainControlFlow(words, origin);
  size_t count = explanation ? explanation->violations.size() : 0;
  std::string text;
  for (size_t i = 0; i < std::min(count, kMostShown); ++i)
    text += "\n" + explanation->violations[i];
  if (count > kMostShown)
    text += "\nnote: 'spv-roundtrip cfg' lists all " + std::to_string(count) + " violations";
  return text;
}

} // namespace spvrt

#include "run/harness/Lowering.h"

#include "run/harness/Heaps.h"
#include "run/harness/Scenes.h"

namespace spvrt::harness {
namespace {

using spv::Decoration;

/// Such an attachment stands for the depth or stencil of a dynamic render pass. Here it is an image
/// like any other.
bool numberAttachments(const AnalyzedShader &shader, EntryBuilder &editor) {
  const Module &module = shader.module;
  std::multimap<std::array<uint32_t, 2>, std::pair<Id, uint32_t>> unnumbered;
  uint32_t next = 0;
  for (const auto &[variable, use] : shader.uses) {
    if (module[variable].opcode() != Op::OpVariable)
      continue;
    Id array = module.contents(variable), type = module.withoutArrays(array);
    if (module[type].opcode() != Op::OpTypeImage ||
        module[type].operand(1) != word(spv::Dim::SubpassData))
      continue;
    uint32_t count = array == type ? 1 : module.length(array);
    if (auto given = module.decoration(variable, Decoration::InputAttachmentIndex))
      next = std::max(next, *given + count);
    else
      unnumbered.insert({{module.decoration(variable, Decoration::DescriptorSet).value_or(0),
                          module.decoration(variable, Decoration::Binding).value_or(0)},
                         {variable, count}});
  }
  for (const auto &[place, attachment] : unnumbered)
    editor.decorate(attachment.first, Decoration::InputAttachmentIndex,
                    {std::exchange(next, next + attachment.second)});
  return !unnumbered.empty();
}

bool confineQueries(const AnalyzedShader &shader, EntryBuilder &editor) {
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body)
      if (instruction.opcode() == Op::OpRayQueryInitializeKHR) {
        editor.cursor = editor.positionOf(instruction);
        Words &operands = editor.cursor->operands;
        confineRay(shader, editor, operands[2], std::span(operands).subspan<4, 4>());
      }
  return shader.has(Op::OpRayQueryInitializeKHR);
}

} // namespace

std::optional<Lowered> lower(const AnalyzedShader &shader) {
  EntryBuilder editor(shader, true);
  bool isChanged = false;
  for (auto step : {numberAttachments, confineQueries, lowerHeaps})
    isChanged |= step(shader, editor);
  if (!isChanged)
    return std::nullopt;
  Lowered lowered{editor.finish(), editor.origins()};
  if (!binary::Module::parse(lowered.words))
    throw Unsupported("a descriptor heap or its types are used outside accesses to the heap");
  return lowered;
}

} // namespace spvrt::harness

// The values that unreachable code recalls. An unreachable merge block or continue target may even
// use one from a dead block, which no branch or merge declaration leads to.

#include "ir/deserialize/FunctionImporter.h"

namespace spvrt::importer {

/// Of each dead block, keeps the instructions that recalled values depend on, in a block without
/// edges. A phi has no parents there, and so depends on nothing.
void FunctionImporter::importDeadValues() {
  std::vector<const Instruction *> needed;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (size_t next = 0; next < recalled.size(); ++next) {
    const Instruction &instruction = module.definition(recalled[next]);
    if (tree.isLive(definitionOf(instruction).block))
      continue;
    needed.push_back(&instruction);
    for (size_t i = 0; i < instruction.operands.size(); ++i)
      if (Id id = instruction.operand(i);
          instruction.opcode() != spv::Op::OpPhi && instruction.operands[i].isId() &&
          module.definition(id).type && definitionOf(id).block != kNone)
        recalled.insert(id);
  }
  llvm::sort(needed);

  auto valueOf = [&](Id id) -> mlir::Value {
    if (!module.isLocal(id))
      return globalValue(id);
    const Definition &definition = definitionOf(id);
    if (definition.block == kNone && definition.value) // A parameter.
      return definition.value;
    return module.definition(id).type ? recall(id) : nullptr;
  };
  Index open = kNone;
  for (const Instruction *instruction : needed) {
    Definition &definition = definitionOf(*instruction);
    if (std::exchange(open, definition.block) != definition.block) {
      builder.setInsertionPointToEnd(&functionOp.getBody().emplaceBlock());
      createMarker(dialect::kDeadOp, module.nowhere);
      builder.setInsertionPoint(spirv::UnreachableOp::create(builder, module.nowhere));
    }
    Id id = instruction->result;
    if (instruction->opcode() == spv::Op::OpPhi) {
      definition.value = builder.getBlock()->addArgument(
          module.typeOf(instruction->type, *instruction), module.locationOf(*instruction));
      module.annotate(createMarker(dialect::kPhiOp, module.nowhere, definition.value), id);
    } else if (instruction->spec->role != binary::Role::Other) {
      module.fail(*instruction, "it cannot be inside a function");
    } else {
      definition.value = importInstruction(*instruction, valueOf)->getResult(0);
    }
  }
}

void FunctionImporter::anchorRecalled() {
  for (Id id : recalled) {
    const Definition &definition = definitionOf(id);
    if (!definition.value)
      module.fail(module.definition(id), "it is used as a value, but is none");
    if (tree.isLive(definition.block))
      insertIn(definition.block);
    else
      builder.setInsertionPoint(&mlir::Value(definition.value).getParentBlock()->back());
    createMarker(dialect::kAnchorOp, module.nowhere, definition.value)
        ->setAttr(dialect::kTagAttr, builder.getI64IntegerAttr(id));
  }
}

} // namespace spvrt::importer

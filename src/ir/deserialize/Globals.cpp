// The declarations between the annotations and the functions.

#include "ir/deserialize/ModuleImporter.h"

namespace spvrt::importer {

using enum spv::Op;
using binary::Role;

void ModuleImporter::importDeclaration(const Instruction &instruction) {
  spv::Op opcode = instruction.opcode();
  Role role = instruction.spec->role;
  if (opcode == OpLine || opcode == OpNoLine)
    return;
  if (role == Role::Terminator || opcode == OpLabel || opcode == OpPhi ||
      opcode == OpSelectionMerge || opcode == OpLoopMerge || opcode == OpFunctionParameter ||
      opcode == OpFunctionEnd)
    fail(instruction, "it must be inside a function");

  hasGraphs |= instruction.spec->name == "GraphARM";
  if (opcode == OpTypeForwardPointer)
    importForwardPointer(instruction);
  else if (role == Role::Type && instruction.result)
    importType(instruction);
  else if ((role == Role::Constant || opcode == OpUndef) && instruction.type)
    importConstant(instruction);
  else if (opcode != OpVariable || !importVariable(instruction))
    importGeneric(instruction);
}

bool ModuleImporter::importVariable(const Instruction &instruction) {
  auto type = mlir::dyn_cast<spirv::PointerType>(typeOf(instruction.type, instruction));
  if (!type || static_cast<uint32_t>(type.getStorageClass()) != instruction.operand(0) ||
      type.getStorageClass() == spirv::StorageClass::Function ||
      type.getStorageClass() == spirv::StorageClass::Generic)
    return false;

  auto op = make<spirv::GlobalVariableOp>(locationOf(instruction));
  builder.insert(op);
  op.getProperties().type = mlir::TypeAttr::get(type);
  op.getProperties().sym_name = symbolOf(instruction.result);
  if (instruction.operands.size() > 1) {
    Id initializer = instruction.operand(1);
    bool upstream = mlir::isa_and_nonnull<spirv::SpecConstantOp, spirv::SpecConstantCompositeOp>(
        globals[initializer].op);
    op->setAttr(upstream ? llvm::StringLiteral("initializer") : dialect::kInitializerAttr,
                reference(initializer, instruction));
  }
  define(instruction.result, op);
  return true;
}

mlir::Operation *ModuleImporter::importGeneric(const Instruction &instruction) {
  mlir::OperationState state = extensionState(instruction);
  // In the order of their names, which saves sorting them.
  if (instruction.result)
    state.addAttribute(key("sym_name"), symbolOf(instruction.result));
  if (instruction.type)
    state.addAttribute(key(dialect::kTypeAttr),
                       mlir::TypeAttr::get(typeOf(instruction.type, instruction)));
  mlir::Operation *op = builder.create(state);
  if (instruction.result)
    define(instruction.result, op);
  return op;
}

mlir::Operation *ModuleImporter::declare(const Instruction &instruction, mlir::Attribute subject) {
  mlir::OperationState state(locationOf(instruction), dialect::kDeclareOp);
  state.addAttribute(key(dialect::kSubjectAttr), subject);
  return builder.create(state);
}

void ModuleImporter::define(Id id, mlir::Operation *op) {
  globals[id].op = op;
  llvm::StringRef symbol = symbolOf(id).getValue();
  if (isAnnotated(id) || !symbol.starts_with(dialect::kGeneratedPrefix))
    unannotated.emplace_back(op, id, symbol);
}

bool ModuleImporter::isContinued(const Instruction &instruction) const {
  return &instruction != &source.instructions().back() &&
         (&instruction)[1].spec->name.ends_with("ContinuedINTEL");
}

} // namespace spvrt::importer

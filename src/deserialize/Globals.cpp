// The declarations between the annotations and the functions.

#include "deserialize/ModuleImporter.h"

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

  mlir::OperationState state(locationOf(instruction), spirv::GlobalVariableOp::getOperationName());
  state.addAttribute("type", mlir::TypeAttr::get(type));
  state.addAttribute("sym_name", symbolOf(instruction.result));
  if (instruction.operands.size() > 1) {
    Id initializer = instruction.operand(1);
    bool upstream = mlir::isa_and_nonnull<spirv::SpecConstantOp, spirv::SpecConstantCompositeOp>(
        globals[initializer].op);
    state.addAttribute(upstream ? llvm::StringLiteral("initializer") : dialect::kInitializerAttr,
                       reference(initializer, instruction));
  }
  define(instruction.result, builder.create(state));
  return true;
}

mlir::Operation *ModuleImporter::importGeneric(const Instruction &instruction) {
  mlir::OperationState state = extensionState(instruction);
  if (instruction.type)
    state.addAttribute(dialect::kTypeAttr,
                       mlir::TypeAttr::get(typeOf(instruction.type, instruction)));
  if (instruction.result)
    state.addAttribute("sym_name", symbolOf(instruction.result));
  mlir::Operation *op = builder.create(state);
  if (instruction.result)
    define(instruction.result, op);
  return op;
}

mlir::Operation *ModuleImporter::declare(const Instruction &instruction, mlir::Attribute subject) {
  mlir::OperationState state(locationOf(instruction), dialect::kDeclareOp);
  state.addAttribute(dialect::kSubjectAttr, subject);
  return builder.create(state);
}

void ModuleImporter::define(Id id, mlir::Operation *op) {
  globals[id].op = op;
  unannotated.emplace_back(op, id, symbolOf(id).getValue());
}

bool ModuleImporter::isContinued(const Instruction &instruction) const {
  return &instruction != &source.instructions().back() &&
         (&instruction)[1].spec->name.ends_with("ContinuedINTEL");
}

} // namespace spvrt::importer

// Capabilities, extensions, the memory model, entry points, execution modes and source text.

#include "ir/deserialize/ModuleImporter.h"

namespace spvrt::importer {

using enum spv::Op;

mlir::OwningOpRef<spirv::ModuleOp> ModuleImporter::createModule() {
  uint32_t minor = source.version() >> 8 & 0xFF;
  std::optional<spirv::Version> version = spirv::symbolizeVersion(minor);
  if (!version || source.version() != (0x10000 | minor << 8))
    throw Failure{{ErrorKind::Unsupported, "word 1: the version is not one of SPIR-V 1.0 to 1.6"}};

  // What the module op holds leaves the preamble; the rest becomes ops.
  llvm::SmallVector<spirv::Capability> capabilities;
  llvm::SmallVector<spirv::Extension> extensions;
  const Instruction *model = nullptr;
  llvm::erase_if(preamble, [&](const Instruction *instruction) {
    auto hold = [](auto &list, auto known) { return known && (list.push_back(*known), true); };
    switch (instruction->opcode()) {
    case OpCapability:
      return hold(capabilities, spirv::symbolizeCapability(instruction->operand(0)));
    case OpExtension:
      return hold(extensions, spirv::symbolizeExtension(instruction->string(0)));
    case OpMemoryModel:
      if (std::exchange(model, instruction))
        fail(*instruction, "the module has a memory model already");
      return true;
    default:
      return false;
    }
  });
  if (!model)
    throw Failure{{ErrorKind::InvalidInput, "word 5: the module has no OpMemoryModel"}};
  auto addressing = spirv::symbolizeAddressingModel(model->operand(0));
  auto memory = spirv::symbolizeMemoryModel(model->operand(1));
  if (!addressing || !memory)
    fail(*model, "MLIR does not know this model", ErrorKind::Unsupported);

  auto module = make<spirv::ModuleOp>(nowhere);
  module.getRegion().emplaceBlock();
  module.getProperties().addressing_model =
      builder.getAttr<spirv::AddressingModelAttr>(*addressing);
  module.getProperties().memory_model = builder.getAttr<spirv::MemoryModelAttr>(*memory);
  module.getProperties().vce_triple =
      spirv::VerCapExtAttr::get(*version, capabilities, extensions, context);
  module->setDiscardableAttr(dialect::kFormatAttr,
                             builder.getI32IntegerAttr(dialect::kFormatVersion));
  return module;
}

void ModuleImporter::importPreamble(const Instruction &instruction) {
  if (instruction.opcode() == OpEntryPoint && importEntryPoint(instruction))
    return;
  if (instruction.opcode() == OpExecutionMode && importExecutionMode(instruction))
    return;
  importGeneric(instruction);
}

bool ModuleImporter::importEntryPoint(const Instruction &instruction) {
  auto model = spirv::symbolizeExecutionModel(instruction.operand(0));
  auto function = mlir::dyn_cast_or_null<spirv::FuncOp>(globals[instruction.operand(1)].op);
  if (!model || !function || function.getSymName() != llvm::StringRef(instruction.string(2)))
    return false;
  llvm::SmallVector<mlir::Attribute> interface;
  for (size_t i = 3; i < instruction.operands.size(); ++i) {
    const Global &variable = globals[instruction.operand(i)];
    if (!mlir::isa_and_nonnull<spirv::GlobalVariableOp>(variable.op))
      return false;
    interface.push_back(mlir::FlatSymbolRefAttr::get(variable.symbol));
  }
  if (!entryPoints.insert({instruction.operand(1), instruction.operand(0)}).second)
    return false;
  auto op = make<spirv::EntryPointOp>(nowhere);
  op.getProperties().execution_model = builder.getAttr<spirv::ExecutionModelAttr>(*model);
  op.getProperties().fn = mlir::FlatSymbolRefAttr::get(function.getSymNameAttr());
  op.getProperties().interface = builder.getArrayAttr(interface);
  builder.insert(op);
  return true;
}

bool ModuleImporter::importExecutionMode(const Instruction &instruction) {
  auto function = mlir::dyn_cast_or_null<spirv::FuncOp>(globals[instruction.operand(0)].op);
  auto mode = spirv::symbolizeExecutionMode(instruction.operand(1));
  if (!function || !mode)
    return false;
  llvm::SmallVector<int32_t> values;
  for (size_t i = 2; i < instruction.operands.size(); ++i) {
    if (instruction.operands[i].kind->encoding != binary::Encoding::Integer)
      return false;
    values.push_back(instruction.operand(i));
  }
  auto op = make<spirv::ExecutionModeOp>(nowhere);
  op.getProperties().execution_mode = builder.getAttr<spirv::ExecutionModeAttr>(*mode);
  op.getProperties().fn = mlir::FlatSymbolRefAttr::get(function.getSymNameAttr());
  op.getProperties().values = builder.getI32ArrayAttr(values);
  builder.insert(op);
  return true;
}

} // namespace spvrt::importer

// One instruction inside a block: upstream's op where that holds it without loss, else `spirv.x.*`.

#include "deserialize/FunctionImporter.h"

namespace spvrt::importer {

using binary::Encoding;
using dialect::ArgumentKind;

mlir::Operation *FunctionImporter::importInstruction(const Instruction &instruction,
                                                     ValueLookup valueOf) {
  mlir::Operation *op = instruction.opcode() == spv::Op::OpFunctionCall
                            ? importCall(instruction, valueOf)
                            : importUpstream(instruction, valueOf);
  if (op)
    return op;

  // The constants of debug instructions are line numbers and flags, and read better in place.
  bool isDebugInfo = dialect::isDebugInfoSet(*module.identify(instruction).set);
  mlir::OperationState state = module.extensionState(instruction, [&](Id id) {
    return isDebugInfo && !module.isLocal(id) ? nullptr : valueOf(id);
  });
  addResult(state, instruction);
  if (module.isAnnotated(instruction.result))
    state.attributes.append(module.annotationAttrs(instruction.result));
  return builder.create(state);
}

/// A result of type void is left out unless something refers to it.
void FunctionImporter::addResult(mlir::OperationState &state, const Instruction &instruction) {
  if (instruction.result && !instruction.type)
    module.fail(instruction, "it cannot be inside a function");
  if (!instruction.type)
    return;
  mlir::Type type = module.typeOf(instruction.type, instruction);
  if (!mlir::isa<mlir::NoneType>(type) || module.isUsed(instruction.result))
    state.addTypes(type);
}

mlir::Operation *FunctionImporter::importCall(const Instruction &instruction, ValueLookup valueOf) {
  const Instruction &callee = module.definition(instruction.operand(0));
  if (callee.opcode() != spv::Op::OpFunction || callee.type != instruction.type)
    return nullptr;
  const Instruction &signature = module.definition(callee.operand(1));
  if (signature.opcode() != spv::Op::OpTypeFunction ||
      signature.operands.size() != instruction.operands.size())
    return nullptr;

  mlir::OperationState state(module.locationOf(instruction),
                             spirv::FunctionCallOp::getOperationName());
  addResult(state, instruction);
  if (!state.types.empty() && mlir::isa<mlir::NoneType>(state.types.front()))
    return nullptr;
  for (size_t i = 1; i < instruction.operands.size(); ++i) {
    mlir::Value argument = valueOf(instruction.operand(i));
    if (!argument || argument.getType() != module.globals[signature.operand(i)].type)
      return nullptr;
    state.addOperands(argument);
  }
  state.addAttribute("callee", module.reference(callee.result, instruction));
  state.attributes.append(module.annotationAttrs(instruction.result));
  return builder.create(state);
}

mlir::Operation *FunctionImporter::importUpstream(const Instruction &instruction,
                                                  ValueLookup valueOf) {
  dialect::GrammarOp meaning = module.identify(instruction);
  const dialect::UpstreamOp *upstream = dialect::findUpstreamOp(*meaning.spec);
  if (!upstream || !upstream->printsFaithfully)
    return nullptr;
  // Upstream prints a copy's only memory operand as two.
  if (instruction.opcode() == spv::Op::OpCopyMemory && instruction.operands.size() > 2)
    return nullptr;
  // With an empty list of operands, these verify but print as text that does not parse.
  if ((upstream->name.ends_with("AccessChain") || upstream->name == "spirv.CompositeConstruct") &&
      instruction.operands.size() < upstream->arguments.size())
    return nullptr;

  mlir::OperationState state(module.locationOf(instruction), module.opNameOf(*upstream));
  if (!addArguments(state, *upstream, instruction, meaning.isExtended() ? 2 : 0, valueOf))
    return nullptr;
  addResult(state, instruction);

  // Upstream's verifier decides. Its verdict on an op of plain operands depends only on types.
  bool *verdict = nullptr;
  if (state.operands.size() <= 3 &&
      llvm::all_of(upstream->arguments,
                   [](const auto &argument) { return argument.kind == ArgumentKind::Value; }) &&
      !state.types.empty()) {
    auto typeAt = [&](size_t i) {
      return i < state.operands.size() ? state.operands[i].getType() : nullptr;
    };
    auto [entry, added] = module.accepted.try_emplace(
        {upstream, state.types.front(), typeAt(0), typeAt(1), typeAt(2)}, false);
    if (!added && !entry->second)
      return nullptr;
    verdict = &entry->second;
  }

  bool annotated = module.isAnnotated(instruction.result);
  if (annotated && upstream->keepsAttributes)
    state.attributes.append(module.annotationAttrs(instruction.result));
  mlir::Operation *op = builder.create(state);
  if (!(verdict && *verdict) && !module.verifies(op)) {
    op->erase();
    return nullptr;
  }
  if (verdict)
    *verdict = true;
  if (annotated && !upstream->keepsAttributes)
    module.annotate(createMarker(dialect::kAnnotateOp, builder.getUnknownLoc(), op->getResults()),
                    instruction.result);
  return op;
}

/// Deals the instruction's operands out to the op's. False if one of either is left over.
bool FunctionImporter::addArguments(mlir::OperationState &state,
                                    const dialect::UpstreamOp &upstream,
                                    const Instruction &instruction, size_t first,
                                    ValueLookup valueOf) {
  size_t next = first;
  auto nextIs = [&](Encoding encoding) {
    return next < instruction.operands.size() &&
           instruction.operands[next].kind->encoding == encoding;
  };
  auto addValue = [&] {
    mlir::Value value = nextIs(Encoding::Id) ? valueOf(instruction.operand(next++)) : nullptr;
    state.operands.push_back(value);
    return value != nullptr;
  };

  for (const dialect::UpstreamArgument &argument : upstream.arguments) {
    mlir::Attribute attr;
    switch (argument.kind) {
    case ArgumentKind::Value:
      if (!addValue())
        return false;
      continue;
    case ArgumentKind::Values:
      while (nextIs(Encoding::Id))
        if (!addValue())
          return false;
      continue;
    case ArgumentKind::Enum:
      if (!nextIs(Encoding::ValueEnum) && !nextIs(Encoding::BitEnum))
        continue;
      attr = argument.codec->make(module.context, instruction.operand(next++));
      break;
    case ArgumentKind::EnumId:
      if (nextIs(Encoding::Id))
        if (std::optional<uint32_t> value = module.unsignedConstant(instruction.operand(next++)))
          attr = argument.codec->make(module.context, *value);
      break;
    case ArgumentKind::Integer:
      if (!nextIs(Encoding::Integer))
        continue;
      attr = builder.getI32IntegerAttr(instruction.operand(next++));
      break;
    case ArgumentKind::Integers: {
      llvm::SmallVector<int32_t> values;
      while (nextIs(Encoding::Integer))
        values.push_back(instruction.operand(next++));
      attr = builder.getI32ArrayAttr(values);
      break;
    }
    case ArgumentKind::Type:
      if (nextIs(Encoding::Id))
        if (mlir::Type type = module.globals[instruction.operand(next++)].type)
          attr = mlir::TypeAttr::get(type);
      break;
    }
    if (!attr)
      return false;
    state.addAttribute(argument.name, attr);
  }
  return next == instruction.operands.size();
}

} // namespace spvrt::importer

// One instruction inside a block: upstream's op where that holds it without loss, else `spirv.x.*`.

#include "ir/deserialize/FunctionImporter.h"

namespace spvrt::importer {

using binary::Encoding;
using dialect::ArgumentKind;

using enum spv::Op;

UpstreamForm ModuleImporter::upstreamFormOf(const binary::InstructionSpec &spec) {
  auto [entry, added] = upstreamForms.try_emplace(&spec);
  UpstreamForm &form = entry->second;
  const dialect::UpstreamOp *upstream = added ? dialect::findUpstreamOp(spec) : nullptr;
  if (!upstream || !upstream->printsFaithfully)
    return form;
  form.op = upstream;
  form.name.emplace(*mlir::RegisteredOperationName::lookup(upstream->name, context));
  if (upstream->name.ends_with("AccessChain") || upstream->name == "spirv.CompositeConstruct")
    form.leastOperands = upstream->arguments.size();
  auto isPlain = [](const auto &argument) { return argument.kind == ArgumentKind::Value; };
  form.judgedBySignature =
      (spec.hasType && upstream->arguments.size() <= 3 &&
       llvm::all_of(upstream->arguments, isPlain)) ||
      (upstream->prefix.empty() &&
       llvm::is_contained({OpLoad, OpStore, OpAccessChain, OpVariable, OpCompositeExtract,
                           OpCompositeInsert, OpCompositeConstruct, OpVectorShuffle, OpReturn,
                           OpReturnValue},
                          static_cast<spv::Op>(spec.opcode)));
  return form;
}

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
  if (mlir::Type type = resultTypeOf(instruction))
    state.addTypes(type);
  if (module.isAnnotated(instruction.result))
    state.attributes.append(module.annotationAttrs(instruction.result));
  return builder.create(state);
}

/// Null if the op has no result. One of type void is left out unless something refers to it.
mlir::Type FunctionImporter::resultTypeOf(const Instruction &instruction) {
  if (instruction.result && !instruction.type)
    module.fail(instruction, "it cannot be inside a function");
  if (!instruction.type)
    return {};
  mlir::Type type = module.typeOf(instruction.type, instruction);
  return module.isUsed(instruction.result) || !mlir::isa<mlir::NoneType>(type) ? type : nullptr;
}

mlir::Operation *FunctionImporter::importCall(const Instruction &instruction, ValueLookup valueOf) {
  const Instruction &callee = module.definition(instruction.operand(0));
  if (callee.opcode() != spv::Op::OpFunction || callee.type != instruction.type)
    return nullptr;
  const Instruction &signature = module.definition(callee.operand(1));
  if (signature.opcode() != spv::Op::OpTypeFunction ||
      signature.operands.size() != instruction.operands.size())
    return nullptr;

  mlir::Type type = resultTypeOf(instruction);
  if (mlir::isa_and_nonnull<mlir::NoneType>(type))
    return nullptr;
  llvm::SmallVector<mlir::Value> arguments;
  for (size_t i = 1; i < instruction.operands.size(); ++i) {
    mlir::Value argument = arguments.emplace_back(valueOf(instruction.operand(i)));
    if (!argument || argument.getType() != module.globals[signature.operand(i)].type)
      return nullptr;
  }
  auto symbol = mlir::cast<mlir::FlatSymbolRefAttr>(module.reference(callee.result, instruction));
  auto op = module.make<spirv::FunctionCallOp>(module.locationOf(instruction),
                                               llvm::ArrayRef(&type, type ? 1 : 0), arguments);
  op.getProperties().callee = symbol;
  builder.insert(op);
  module.annotate(op, instruction.result);
  return op;
}

mlir::Operation *FunctionImporter::importUpstream(const Instruction &instruction,
                                                  ValueLookup valueOf) {
  spv::Op opcode = instruction.opcode();
  bool isExtended = opcode == OpExtInst && module.identify(instruction).isExtended();
  UpstreamForm form = module.upstreamFormOf(isExtended ? *instruction.extended : *instruction.spec);
  // Upstream prints a copy's only memory operand as two.
  if (!form.op || instruction.operands.size() < form.leastOperands ||
      (opcode == OpCopyMemory && instruction.operands.size() > 2))
    return nullptr;
  Arguments arguments;
  if (!addArguments(arguments, *form.op, instruction, isExtended ? 2 : 0, valueOf))
    return nullptr;
  mlir::Type type = resultTypeOf(instruction);
  bool annotated = module.isAnnotated(instruction.result);
  mlir::NamedAttrList annotations;
  if (annotated && form.op->keepsAttributes)
    annotations = module.annotationAttrs(instruction.result);
  mlir::DictionaryAttr attrs =
      annotations.empty() ? module.noAttrs : annotations.getDictionary(module.context);

  // Upstream's verifier decides, once for each signature. That of a variable also looks at the op
  // of the initializer, and at all attributes but a name.
  std::optional<bool> unshared, *verdict = &unshared;
  if (form.judgedBySignature && (opcode != OpVariable || arguments.operands.empty())) {
    llvm::SmallVector<const void *, 16> signature{form.op, type.getAsOpaquePointer()};
    for (mlir::Value operand : arguments.operands) {
      signature.push_back(operand.getType().getAsOpaquePointer());
      if (opcode == OpAccessChain)
        if (auto index = operand.getDefiningOp<spirv::ConstantOp>())
          signature.push_back(index.getValueAttr().getAsOpaquePointer());
    }
    for (auto [name, attr] : arguments.attrs)
      signature.append({name.data(), attr.getAsOpaquePointer()});
    if (opcode == OpVariable && attrs.size() > attrs.contains(dialect::kNameAttr))
      signature.push_back(attrs.getAsOpaquePointer());
    verdict = &module.verdicts[signature];
    if (*verdict == false)
      return nullptr;
  }

  mlir::Operation *op = builder.insert(mlir::Operation::create(
      module.locationOf(instruction), *form.name, llvm::ArrayRef(&type, type ? 1 : 0),
      llvm::ArrayRef(arguments.operands), attrs, nullptr, {}, 0));
  for (auto [name, attr] : arguments.attrs)
    op->setAttr(module.key(name), attr);
  if (!verdict->has_value())
    *verdict = module.verifies(op);
  if (!**verdict) {
    op->erase();
    return nullptr;
  }
  if (annotated && !form.op->keepsAttributes)
    module.annotate(createMarker(dialect::kAnnotateOp, module.nowhere, op->getResults()),
                    instruction.result);
  return op;
}

/// Deals the instruction's operands out to the op's. False if one of either is left over.
bool FunctionImporter::addArguments(Arguments &out, const dialect::UpstreamOp &upstream,
                                    const Instruction &instruction, size_t first,
                                    ValueLookup valueOf) {
  size_t next = first;
  auto nextIs = [&](Encoding encoding) {
    return next < instruction.operands.size() &&
           instruction.operands[next].kind->encoding == encoding;
  };
  auto addValue = [&] {
    mlir::Value value = nextIs(Encoding::Id) ? valueOf(instruction.operand(next++)) : nullptr;
    out.operands.push_back(value);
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
      llvm::SmallVector<mlir::Attribute> values;
      while (nextIs(Encoding::Integer))
        values.push_back(module.integer(instruction.operand(next++)));
      attr = builder.getArrayAttr(values);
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
    out.attrs.emplace_back(argument.name, attr);
  }
  return next == instruction.operands.size();
}

} // namespace spvrt::importer

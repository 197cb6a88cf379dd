// Constants. One that is only a value becomes an attribute, which each function that uses it turns
// into a `spirv.Constant`. All others are symbols.

#include "ir/deserialize/ModuleImporter.h"

namespace spvrt::importer {

using enum spv::Op;

mlir::TypedAttr ModuleImporter::number(mlir::Type type, WordSpan words) {
  if (!type || !type.isIntOrFloat() || type.isInteger(1))
    return {};
  unsigned width = type.getIntOrFloatBitWidth();
  uint64_t raw = words.size() > 1 ? words[0] | uint64_t{words[1]} << 32 : words[0];
  llvm::APInt bits = llvm::APInt(64, raw).trunc(width);
  // The unused bits of a narrow literal repeat the sign of a signed integer, and are else zero.
  if (width < 32 && (type.isSignedInteger() ? bits.sext(32) : bits.zext(32)) != raw)
    return {};
  if (auto real = mlir::dyn_cast<mlir::FloatType>(type))
    return builder.getFloatAttr(real, llvm::APFloat(real.getFloatSemantics(), bits));
  return builder.getIntegerAttr(type, bits);
}

mlir::IntegerAttr ModuleImporter::integer(uint32_t value) {
  mlir::IntegerAttr large;
  mlir::IntegerAttr &attr = value < smallIntegers.size() ? smallIntegers[value] : large;
  return attr ? attr : attr = builder.getI32IntegerAttr(value);
}

std::optional<uint32_t> ModuleImporter::unsignedConstant(Id id) const {
  auto value = mlir::dyn_cast_or_null<mlir::IntegerAttr>(globals[id].constant);
  if (!value || !value.getType().isSignlessInteger(32))
    return std::nullopt;
  return value.getValue().getZExtValue();
}

/// The value of a constant, or the default of a scalar specialization constant. Null if
/// `spirv.Constant` cannot hold it.
mlir::Attribute ModuleImporter::plainConstant(const Instruction &instruction, mlir::Type type) {
  switch (instruction.opcode()) {
  case OpUndef:
    return mlir::isa<spirv::SPIRVType>(type) ? builder.getUnitAttr() : nullptr;
  case OpConstantTrue:
  case OpSpecConstantTrue:
    return type.isInteger(1) ? builder.getBoolAttr(true) : nullptr;
  case OpConstantFalse:
  case OpSpecConstantFalse:
    return type.isInteger(1) ? builder.getBoolAttr(false) : nullptr;
  case OpConstant:
  case OpSpecConstant:
    return number(type, instruction.operandWords(0));
  case OpConstantComposite:
    break;
  default:
    return {};
  }

  if (!mlir::isa<mlir::VectorType, spirv::ArrayType>(type))
    return {};
  auto composite = mlir::cast<spirv::CompositeType>(type);
  if (composite.getNumElements() != instruction.operands.size())
    return {};
  llvm::SmallVector<mlir::Attribute> elements;
  uint64_t weight = 0;
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    Id id = instruction.operand(i);
    mlir::Attribute element = globals[id].constant;
    if (!element || mlir::isa<mlir::UnitAttr>(element) || globals[instruction.type].depth > 3 ||
        globals[definition(id).type].type != composite.getElementType(i))
      return {};
    elements.push_back(element);
    weight += std::max<uint64_t>(globals[id].weight, 1);
  }
  // An attribute is spelled out at each use, so arrays that share their rows make a text that is a
  // power of the binary's size. A symbol does not.
  constexpr uint64_t kAlwaysPlain = 16, kMostSpelledOut = 1 << 22;
  if (weight > kAlwaysPlain &&
      weight * std::max<uint32_t>(facts[instruction.result].uses, 1) > kMostSpelledOut)
    return {};
  globals[instruction.result].weight = weight;
  if (auto vector = mlir::dyn_cast<mlir::VectorType>(type))
    return mlir::DenseElementsAttr::get(vector, elements);
  return builder.getArrayAttr(elements);
}

void ModuleImporter::importConstant(const Instruction &instruction) {
  mlir::Type type = typeOf(instruction.type, instruction);
  Id id = instruction.result;
  if (instruction.spec->name.starts_with("Spec")) {
    if (!importSpecConstant(instruction, type))
      importGeneric(instruction);
    return;
  }
  // A constant with annotations, or with a line of its own, is not the same as others of its value.
  mlir::Attribute value =
      isAnnotated(id) || isContinued(instruction) ? nullptr : plainConstant(instruction, type);
  if (!value) {
    importGeneric(instruction);
    return;
  }
  mlir::LocationAttr line = locationOf(instruction);
  auto [first, added] =
      firstConstants.try_emplace({value, type}, FirstConstant{&globals[id], line});
  if (first->second.line != line) {
    importGeneric(instruction);
    return;
  }
  globals[id].constant = value;
  globals[id].first = first->second.global;
  if (added && hasLine(instruction))
    declare(instruction, reference(id, instruction));
}

Global &ModuleImporter::firstConstant(mlir::Attribute value, mlir::Type type) {
  auto [first, added] = firstConstants.try_emplace({value, type}, FirstConstant{nullptr, nowhere});
  if (added)
    first->second.global = new (madeUpConstants.Allocate()) Global;
  return *first->second.global;
}

bool ModuleImporter::importSpecConstant(const Instruction &instruction, mlir::Type type) {
  // Upstream's ops print nothing but their symbol and their SpecId.
  mlir::StringAttr symbol = symbolOf(instruction.result);
  mlir::IntegerAttr specId;
  bool named = false;
  for (Annotation each : annotationsOf(instruction.result)) {
    const Instruction &annotation = *each.instruction;
    if (annotation.opcode() == OpName && symbol == annotation.string(1) && !named)
      named = true;
    else if (annotation.opcode() == OpDecorate && !specId &&
             annotation.operand(1) == static_cast<uint32_t>(spv::Decoration::SpecId) &&
             annotation.operand(2) <= INT32_MAX)
      specId = builder.getI32IntegerAttr(annotation.operand(2));
    else
      return false;
  }
  if (named == symbol.getValue().starts_with(dialect::kGeneratedPrefix))
    return false;

  mlir::Location location = locationOf(instruction);
  mlir::Operation *&op = globals[instruction.result].op;
  if (auto value = mlir::dyn_cast_or_null<mlir::TypedAttr>(plainConstant(instruction, type))) {
    op = spirv::SpecConstantOp::create(builder, location, symbol, value);
    if (specId)
      op->setAttr("spec_id", specId);
    return true;
  }

  auto vector = mlir::dyn_cast<mlir::VectorType>(type);
  if (instruction.opcode() != OpSpecConstantComposite || specId || !vector ||
      std::cmp_not_equal(vector.getNumElements(), instruction.operands.size()))
    return false;
  llvm::SmallVector<mlir::Attribute> parts;
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    auto part = mlir::dyn_cast_or_null<spirv::SpecConstantOp>(globals[instruction.operand(i)].op);
    if (!part || part.getDefaultValue().getType() != vector.getElementType())
      return false;
    parts.push_back(mlir::FlatSymbolRefAttr::get(part.getSymNameAttr()));
  }
  op = spirv::SpecConstantCompositeOp::create(builder, location, mlir::TypeAttr::get(type), symbol,
                                              builder.getArrayAttr(parts));
  return true;
}

} // namespace spvrt::importer

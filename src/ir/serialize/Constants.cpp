// Constants that are attributes.

#include "ir/serialize/ModuleExporter.h"

namespace spvrt::exporter {

using enum spv::Op;

void ModuleExporter::appendNumber(Operands &out, mlir::Attribute value) const {
  llvm::APInt bits;
  bool isSigned = false;
  if (auto real = mlir::dyn_cast<mlir::FloatAttr>(value)) {
    bits = real.getValue().bitcastToAPInt();
  } else if (auto integer = mlir::dyn_cast<mlir::IntegerAttr>(value)) {
    bits = integer.getValue();
    isSigned = integer.getType().isSignedInteger();
  } else {
    fail("has something else where a number belongs");
  }
  unsigned width = llvm::alignTo(bits.getBitWidth(), 32);
  bits = isSigned ? bits.sext(width) : bits.zext(width);
  for (unsigned start = 0; start < width; start += 32)
    out.push_back(bits.extractBitsAsZExtValue(32, start));
}

Id ModuleExporter::unsignedId(uint32_t value, mlir::Type type) {
  if (!type)
    type = mlir::IntegerType::get(module.getContext(), 32);
  if (!mlir::isa<mlir::IntegerType>(type))
    fail("uses an array whose length is not an integer");
  llvm::APInt bits = llvm::APInt(32, value).zextOrTrunc(type.getIntOrFloatBitWidth());
  return constantId(mlir::IntegerAttr::get(type, bits), type);
}

Id ModuleExporter::constantId(mlir::Attribute value, mlir::Type type) {
  if (Id known = constants.lookup({value, type}))
    return known;
  Nesting nesting(*this);
  mlir::Attribute subject = value;
  if (!constantDeclarations.empty() && !mlir::isa<mlir::TypedAttr>(value)) {
    mlir::Builder builder(module.getContext());
    subject = builder.getDictionaryAttr(
        {{dialect::kTypeAttr, mlir::TypeAttr::get(type)}, {dialect::kValueAttr, value}});
  }
  Id id = exportConstant(value, type, constantDeclarations.lookup(subject));
  return constants[{value, type}] = id;
}

Id ModuleExporter::exportConstant(mlir::Attribute value, mlir::Type type,
                                  mlir::Operation *declaration) {
  Operands operands{typeId(type)};
  if (mlir::isa<mlir::UnitAttr>(value))
    return declare(OpUndef, operands, 1, declaration);
  if (auto truth = mlir::dyn_cast<mlir::BoolAttr>(value))
    return declare(truth.getValue() ? OpConstantTrue : OpConstantFalse, operands, 1, declaration);
  if (auto dense = mlir::dyn_cast<mlir::DenseElementsAttr>(value)) {
    // A tensor may have more elements than one instruction could list.
    if (mlir::isa<spirv::TensorArmType>(type) &&
        llvm::all_of(dense.getRawData(), [](char byte) { return byte == 0; }))
      return declare(OpConstantNull, operands, 1, declaration);
    size_t next = 0;
    return denseId(dense, type, next, declaration);
  }
  if (auto elements = mlir::dyn_cast<mlir::ArrayAttr>(value)) {
    auto array = mlir::dyn_cast<spirv::ArrayType>(type);
    if (!array)
      fail("has a list as the value of something that is not an array");
    for (mlir::Attribute element : elements)
      operands.push_back(constantId(element, array.getElementType()));
    return declare(OpConstantComposite, operands, 1, declaration);
  }
  appendNumber(operands, value);
  return declare(OpConstant, operands, 1, declaration);
}

/// The constant of `type` that the elements of `values` from `next` on make up.
Id ModuleExporter::denseId(mlir::DenseElementsAttr values, mlir::Type type, size_t &next,
                           mlir::Operation *declaration) {
  if (type.isIntOrFloat()) {
    if (std::cmp_greater_equal(next, values.getNumElements()))
      fail("has fewer elements than its type");
    return constantId(values.getValues<mlir::Attribute>()[next++], type);
  }
  if (!mlir::isa<mlir::VectorType, spirv::ArrayType, spirv::MatrixType,
                 spirv::CooperativeMatrixType, spirv::TensorArmType>(type) ||
      !mlir::isa<spirv::CompositeType>(type))
    fail("has elements as the value of a type that is not made of them");

  Operands operands{typeId(type)};
  auto composite = mlir::cast<spirv::CompositeType>(type);
  // One constituent fills a whole cooperative matrix.
  bool filled = mlir::isa<spirv::CooperativeMatrixType>(type);
  if (filled && !values.isSplat())
    fail("needs the same value in all elements of a cooperative matrix");
  Nesting nesting(*this);
  size_t count = filled ? 1 : composite.getNumElements();
  mlir::Type part = composite.getElementType(0);
  // A tensor is made of tensors of one dimension less.
  if (auto tensor = mlir::dyn_cast<spirv::TensorArmType>(type)) {
    if (!tensor.hasStaticShape())
      fail("is a constant tensor whose shape is not known");
    count = tensor.getShape().front();
    if (tensor.getRank() > 1)
      part = spirv::TensorArmType::get(tensor.getShape().drop_front(), part);
  }
  if (count > binary::kMaxOperandWords)
    fail("needs an instruction of more than 65,535 words");
  if (values.isSplat() && count != 0) {
    // A short text can have more equal elements than there is time to visit.
    size_t start = next;
    operands.append(count, denseId(values, part, next, {}));
    if (next - start > (values.getNumElements() - start) / count)
      fail("has fewer elements than its type");
    next = start + (next - start) * count;
  } else {
    for (size_t i = 0; i < count; ++i)
      operands.push_back(denseId(values, part, next, {}));
  }
  return declare(OpConstantComposite, operands, 1, declaration);
}

Id ModuleExporter::replicatedConstantId(mlir::Attribute value, mlir::Type type) {
  Nesting nesting(*this);
  auto composite = mlir::dyn_cast<spirv::CompositeType>(type);
  if (!composite || mlir::isa<spirv::StructType>(type))
    fail("has a value that is not an element of its type");
  mlir::Type element = composite.getElementType(0);
  auto typed = mlir::dyn_cast<mlir::TypedAttr>(value);
  // The value fills all levels of the type above its own.
  bool fits = typed ? typed.getType() == element || mlir::isa<mlir::TensorType>(typed.getType())
                    : mlir::isa<spirv::ArrayType>(element);
  Id part = fits ? constantId(value, element) : replicatedConstantId(value, element);
  return declare(opcodeNamed(*this, "ConstantCompositeReplicateEXT"), {typeId(type), part}, 1, {});
}

} // namespace spvrt::exporter

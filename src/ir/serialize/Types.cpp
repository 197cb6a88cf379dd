// Types. A stand-in has its id from the start, and is emitted by the op that defines it.

#include "ir/serialize/ModuleExporter.h"

namespace spvrt::exporter {

using enum spv::Op;
using spirv::StructType;

namespace {

std::string textOf(mlir::Type type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

} // namespace

Id ModuleExporter::typeId(mlir::Type type) {
  if (Id known = types.lookup(type))
    return known;
  Nesting nesting(*this);
  Id id = exportType(type);
  return types[type] = id;
}

Id ModuleExporter::exportType(mlir::Type type) {
  auto plain = [&](spv::Op opcode, Operands operands) {
    return declare(opcode, std::move(operands), 0, declarationOf(type));
  };
  if (mlir::isa<mlir::NoneType>(type))
    return plain(OpTypeVoid, {});
  if (type.isInteger(1))
    return plain(OpTypeBool, {});
  if (auto integer = mlir::dyn_cast<mlir::IntegerType>(type))
    return plain(OpTypeInt, {integer.getWidth(), integer.isSigned()});
  if (type.isBF16())
    return plain(OpTypeFloat, {16, /*BFloat16KHR*/ 0});
  if (type.isF16() || type.isF32() || type.isF64())
    return plain(OpTypeFloat, {type.getIntOrFloatBitWidth()});
  if (auto vector = mlir::dyn_cast<mlir::VectorType>(type);
      vector && vector.getRank() == 1 && !vector.isScalable())
    return plain(OpTypeVector, {typeId(vector.getElementType()), word(vector.getNumElements())});
  if (auto matrix = mlir::dyn_cast<spirv::MatrixType>(type))
    return plain(OpTypeMatrix, {typeId(matrix.getColumnType()), matrix.getNumColumns()});
  if (auto image = mlir::dyn_cast<spirv::ImageType>(type))
    return plain(OpTypeImage,
                 {typeId(image.getElementType()), word(image.getDim()), word(image.getDepthInfo()),
                  word(image.getArrayedInfo()), word(image.getSamplingInfo()),
                  word(image.getSamplerUseInfo()), word(image.getImageFormat())});
  if (auto sampled = mlir::dyn_cast<spirv::SampledImageType>(type))
    return plain(OpTypeSampledImage, {typeId(sampled.getImageType())});
  if (auto matrix = mlir::dyn_cast<spirv::CooperativeMatrixType>(type))
    return plain(opcodeNamed(*this, "TypeCooperativeMatrixKHR"),
                 {typeId(matrix.getElementType()), unsignedId(word(matrix.getScope())),
                  unsignedId(matrix.getRows()), unsignedId(matrix.getColumns()),
                  unsignedId(word(matrix.getUse()))});
  if (auto array = mlir::dyn_cast<spirv::ArrayType>(type))
    return exportArray(type, array.getElementType(), array.getNumElements(),
                       array.getArrayStride());
  if (auto array = mlir::dyn_cast<spirv::RuntimeArrayType>(type))
    return exportArray(type, array.getElementType(), std::nullopt, array.getArrayStride());
  if (auto structType = mlir::dyn_cast<StructType>(type))
    return exportStruct(structType);
  if (auto tensor = mlir::dyn_cast<spirv::TensorArmType>(type))
    return exportTensor(tensor);

  if (auto pointer = mlir::dyn_cast<spirv::PointerType>(type)) {
    if (auto open = openStructs.find(pointer.getPointeeType()); open != openStructs.end()) {
      open->second.push_back(pointer);
      Id id = freshId();
      emit(Section::Declarations, OpTypeForwardPointer, {id, word(pointer.getStorageClass())});
      return id;
    }
    Id pointee = typeId(pointer.getPointeeType());
    if (Id ahead = types.lookup(type)) // The pointee contains this pointer.
      return ahead;
    return plain(OpTypePointer, {word(pointer.getStorageClass()), pointee});
  }

  auto function = mlir::dyn_cast<mlir::FunctionType>(type);
  if (!function || function.getNumResults() > 1)
    fail("uses the type " + textOf(type) + ", which cannot be exported");
  Operands operands{typeId(function.getNumResults() == 1 ? function.getResult(0)
                                                         : mlir::NoneType::get(type.getContext()))};
  for (mlir::Type input : function.getInputs())
    operands.push_back(typeId(input));
  return plain(OpTypeFunction, operands);
}

Id ModuleExporter::exportArray(mlir::Type type, mlir::Type element, std::optional<uint32_t> length,
                               uint32_t stride) {
  mlir::Operation *op = declarationOf(type);
  Operands operands{typeId(element)};
  if (length) {
    auto lengthType = op ? op->getAttrOfType<mlir::TypeAttr>(dialect::kLengthTypeAttr) : nullptr;
    operands.push_back(unsignedId(*length, lengthType ? lengthType.getValue() : nullptr));
  }
  return declare(length ? OpTypeArray : OpTypeRuntimeArray, operands, 0, op, stride);
}

/// The rank and the shape are constants, and each is left out unless it is known.
Id ModuleExporter::exportTensor(spirv::TensorArmType type) {
  Operands operands{typeId(type.getElementType())};
  if (type.hasRank())
    operands.push_back(unsignedId(type.getRank()));
  if (type.hasStaticShape()) {
    mlir::Builder builder(type.getContext());
    operands.push_back(
        constantId(builder.getI32ArrayAttr(llvm::to_vector_of<int32_t>(type.getShape())),
                   spirv::ArrayType::get(builder.getI32Type(), type.getRank())));
  }
  return declare(opcodeNamed(*this, "TypeTensorARM"), operands, 0, declarationOf(type));
}

Id ModuleExporter::exportStruct(StructType type) {
  mlir::Operation *op = declarationOf(type);
  llvm::SmallVector<mlir::Type> members(type.getElementTypes());
  if (op) {
    llvm::ArrayRef<mlir::Attribute> pairs = argsOf(op, dialect::kMemberTypesAttr);
    for (; !pairs.empty(); pairs = pairs.drop_front(2)) {
      auto index = mlir::dyn_cast<mlir::IntegerAttr>(pairs[0]);
      auto real = pairs.size() > 1 ? mlir::dyn_cast<mlir::TypeAttr>(pairs[1]) : nullptr;
      if (!index || !real || index.getValue().uge(members.size()))
        fail("uses a struct whose '" + dialect::kMemberTypesAttr + "' does not fit it");
      members[index.getValue().getZExtValue()] = real.getValue();
    }
  }

  if (!openStructs.try_emplace(type).second)
    fail("uses a struct that contains itself other than through a pointer to it");
  Operands operands{freshId()};
  for (mlir::Type member : members)
    operands.push_back(typeId(member));
  Id id = types[type] = operands.front();
  emitDeclaration(OpTypeStruct, operands, id, op, type.getIdentifier());
  decorateStruct(type, id);

  for (spirv::PointerType pointer : openStructs.lookup(type))
    emitDeclaration(OpTypePointer, {types[pointer], word(pointer.getStorageClass()), id},
                    types[pointer], declarationOf(pointer));
  openStructs.erase(type);
  return id;
}

void ModuleExporter::decorateStruct(StructType type, Id id) {
  for (uint32_t i = 0; type.hasOffset() && i < type.getNumElements(); ++i)
    emit(Section::Decorations, OpMemberDecorate,
         {id, i, word(spv::Decoration::Offset), word(type.getMemberOffset(i))});
  llvm::SmallVector<StructType::MemberDecorationInfo> members;
  type.getMemberDecorations(members);
  for (const auto &each : members)
    decorate(id, each.memberIndex, word(each.decoration), each.decorationValue);
  llvm::SmallVector<StructType::StructDecorationInfo> whole;
  type.getStructDecorations(whole);
  for (const auto &each : whole)
    decorate(id, std::nullopt, word(each.decoration), each.decorationValue);
}

/// Upstream's conversions leave the Block decoration of a buffer's struct to the serializer.
void ModuleExporter::markAsBlock(spirv::PointerType pointer) {
  using enum spirv::StorageClass;
  auto pointee = mlir::dyn_cast<StructType>(pointer.getPointeeType());
  if (pointee &&
      llvm::is_contained({StorageBuffer, Uniform, PushConstant, PhysicalStorageBuffer},
                         pointer.getStorageClass()) &&
      !pointee.hasDecoration(spirv::Decoration::Block) &&
      !pointee.hasDecoration(spirv::Decoration::BufferBlock) &&
      decorated.insert({typeId(pointee), word(spv::Decoration::Block)}).second)
    emit(Section::Decorations, OpDecorate, {typeId(pointee), word(spv::Decoration::Block)});
}

/// The same for what a buffer address points at, unless that also lies within something else, where
/// no block may be.
void ModuleExporter::markAddressedBlocks() {
  llvm::DenseSet<mlir::Type> nested;
  std::map<Id, spirv::PointerType> addresses;
  for (auto [type, id] : types) {
    if (auto outer = mlir::dyn_cast<StructType>(type))
      nested.insert_range(outer.getElementTypes());
    else if (mlir::isa<spirv::ArrayType, spirv::RuntimeArrayType>(type))
      nested.insert(mlir::cast<spirv::CompositeType>(type).getElementType(0));
    else if (auto pointer = mlir::dyn_cast<spirv::PointerType>(type);
             pointer && pointer.getStorageClass() == spirv::StorageClass::PhysicalStorageBuffer)
      addresses[id] = pointer;
  }
  for (spirv::PointerType pointer : llvm::make_second_range(addresses))
    if (!nested.contains(pointer.getPointeeType()))
      markAsBlock(pointer);
}

} // namespace spvrt::exporter

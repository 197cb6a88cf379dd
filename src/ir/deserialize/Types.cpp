// Types. Where upstream has no type for a declaration, or the one it has is taken by an earlier
// declaration, an empty struct stands in for it and a module-level op defines that stand-in.

#include "ir/deserialize/ModuleImporter.h"

#include "llvm/ADT/StringExtras.h"

namespace spvrt::importer {
namespace {

using enum spv::Op;
using spirv::StructType;

/// MLIR prints, parses and walks types by recursion, and spells out a nested struct at each use.
/// A stand-in cuts off a type that nests deeper than this, or whose nested types are heavier.
constexpr uint32_t kMaxDepth = 32;
constexpr uint32_t kMaxNestedWeight = 4096;
/// Also one that is this heavy in all, such as a wide struct of wide structs.
constexpr uint32_t kMaxWeight = 1 << 18;

/// Whether upstream's parser accepts a type as part of another.
bool isComposable(mlir::Type type) {
  if (auto vector = mlir::dyn_cast<mlir::VectorType>(type))
    return vector.getNumElements() <= 4;
  return mlir::isa<spirv::SPIRVType>(type);
}

bool isDecoration(const Instruction &annotation, spv::Decoration decoration) {
  bool member = annotation.opcode() == OpMemberDecorate;
  return (member || annotation.opcode() == OpDecorate) &&
         annotation.operand(1 + member) == static_cast<uint32_t>(decoration);
}

/// The part of a struct's decorations that upstream's type can hold.
struct StructLayout {
  llvm::SmallVector<StructType::OffsetInfo> offsets;
  llvm::SmallVector<StructType::MemberDecorationInfo> members;
  llvm::SmallVector<StructType::StructDecorationInfo> whole;
  llvm::SmallPtrSet<const Instruction *, 8> held;

  void addOffsets(llvm::ArrayRef<const Instruction *> annotations, size_t memberCount) {
    llvm::SmallVector<const Instruction *> found(memberCount);
    for (const Instruction *each : annotations)
      if (each->opcode() == OpMemberDecorate && isDecoration(*each, spv::Decoration::Offset) &&
          each->operand(1) < memberCount)
        found[each->operand(1)] = each;
    if (llvm::is_contained(found, nullptr))
      return;
    for (const Instruction *each : found) {
      offsets.push_back(each->operand(3));
      held.insert(each);
    }
  }

  void addDecoration(const Instruction &annotation, size_t memberCount, mlir::Builder &builder,
                     TypeIdentity identity) {
    bool member = annotation.opcode() == OpMemberDecorate;
    // Upstream cannot parse an empty struct with decorations.
    if (member ? annotation.operand(1) >= memberCount
               : annotation.opcode() != OpDecorate || memberCount == 0)
      return;
    auto decoration = spirv::symbolizeDecoration(annotation.operand(1 + member));
    auto parameters = annotation.operands.subspan(2 + member);
    if (!decoration || decoration == spirv::Decoration::Offset || parameters.size() > member)
      return;
    mlir::Attribute value = builder.getUnitAttr();
    if (!parameters.empty()) {
      // Upstream holds a built-in by its number, which reads worse than an annotation.
      if (parameters[0].kind->encoding != binary::Encoding::Integer &&
          (identity == TypeIdentity::Kept || decoration != spirv::Decoration::BuiltIn))
        return;
      value = builder.getI64IntegerAttr(annotation.operand(3));
    }
    if (member)
      members.emplace_back(annotation.operand(1), *decoration, value);
    else
      whole.emplace_back(*decoration, value);
    held.insert(&annotation);
  }
};

} // namespace

mlir::Type ModuleImporter::typeOf(Id id, const Instruction &user) const {
  if (!globals[id].type)
    fail(user, "%" + llvm::Twine(id) + " is not a type that is declared before it");
  return globals[id].type;
}

void ModuleImporter::importForwardPointer(const Instruction &instruction) {
  // Stand-ins have no body, so a cycle of pointers never becomes a cycle of MLIR types.
  const Instruction &pointer = definition(instruction.operand(0));
  if (pointer.spec->role != binary::Role::Type ||
      (&pointer < &instruction && !globals[pointer.result].op))
    fail(instruction, "its operand is not a type that is declared after it");
  if (!globals[pointer.result].type)
    globals[pointer.result].type = standIn(pointer);
  importGeneric(instruction);
}

void ModuleImporter::importType(const Instruction &instruction) {
  Id id = instruction.result;
  Global &global = globals[id];
  uint64_t nestedWeight = 0;
  global.weight = 1;
  for (const binary::Operand &operand : instruction.operands) {
    if (!operand.isId())
      continue;
    const Global &part = globals[instruction.words[operand.offset]];
    global.depth = std::max(global.depth, part.depth + 1);
    global.weight += part.weight;
    nestedWeight += part.depth > 2 ? part.weight : 0;
  }

  if (!global.type && global.depth <= kMaxDepth && global.weight <= kMaxWeight &&
      !isContinued(instruction)) {
    if (instruction.opcode() == OpTypeStruct) {
      if (nestedWeight <= kMaxNestedWeight && importStruct(instruction))
        return;
    } else if (mlir::Type type = naturalType(instruction);
               type && (identity == TypeIdentity::Structural || takenTypes.insert(type).second)) {
      global.type = type;
      mlir::Type lengthType;
      if (mlir::isa<spirv::ArrayType>(type) && !unsignedConstant(instruction.operand(1)))
        lengthType = globals[definition(instruction.operand(1)).type].type;
      // A decorated type is kept, used or not.
      bool needsDeclaration = isAnnotated(id) && !facts[id].isPartOfAnnotatedType;
      if (mlir::isa<spirv::ArrayType, spirv::RuntimeArrayType>(type)) {
        bool first = true; // The stride that arrayType took.
        consume(id, [&](const Instruction &each) {
          return each.opcode() == OpDecorate && isDecoration(each, spv::Decoration::ArrayStride) &&
                 each.operand(2) != 0 && std::exchange(first, false);
        });
      }
      if (lengthType || needsDeclaration || isAnnotated(id) || hasLine(instruction)) {
        mlir::Operation *op = declare(instruction, mlir::TypeAttr::get(type));
        if (lengthType)
          op->setAttr(dialect::kLengthTypeAttr, mlir::TypeAttr::get(lengthType));
        unannotated.emplace_back(op, id, "");
      }
      return;
    }
    if (instruction.opcode() == OpTypeArray || instruction.opcode() == OpTypeRuntimeArray) {
      const Global &element = globals[instruction.operand(0)];
      global.twin = arrayType(instruction, element.twin ? element.twin : element.type);
    }
  }

  if (!global.twin)
    global.depth = 0, global.weight = 1;
  mlir::OperationState state = extensionState(instruction);
  if (!global.type)
    global.type = standIn(instruction);
  state.addAttribute(key(dialect::kTypeAttr), mlir::TypeAttr::get(global.type));
  global.op = builder.create(state);
  unannotated.emplace_back(global.op, id, mlir::cast<StructType>(global.type).getIdentifier());
}

/// Upstream's type for anything but a struct, or null.
mlir::Type ModuleImporter::naturalType(const Instruction &instruction) {
  auto part = [&](size_t operand) { return typeOf(instruction.operand(operand), instruction); };
  switch (instruction.opcode()) {
  case OpTypeVoid:
    return builder.getNoneType();
  case OpTypeBool:
    return builder.getI1Type();
  case OpTypeInt: {
    uint32_t width = instruction.operand(0), signedness = instruction.operand(1);
    if (!llvm::is_contained({8U, 16U, 32U, 64U}, width) || signedness > 1)
      return {};
    return signedness ? builder.getIntegerType(width, true) : builder.getIntegerType(width);
  }
  case OpTypeFloat: {
    uint32_t width = instruction.operand(0);
    if (instruction.operands.size() > 1) // The encoding BFloat16KHR is 0.
      return width == 16 && instruction.operand(1) == 0 ? builder.getBF16Type() : nullptr;
    if (width == 16)
      return builder.getF16Type();
    return width == 32 ? builder.getF32Type() : width == 64 ? builder.getF64Type() : nullptr;
  }
  case OpTypeVector:
    if (!part(0).isIntOrFloat() ||
        !llvm::is_contained({2U, 3U, 4U, 8U, 16U}, instruction.operand(1)))
      return {};
    return mlir::VectorType::get(instruction.operand(1), part(0));
  case OpTypeMatrix:
    if (!spirv::MatrixType::isValidColumnType(part(0)) || !isComposable(part(0)) ||
        instruction.operand(1) < 2 || instruction.operand(1) > 4)
      return {};
    return spirv::MatrixType::get(part(0), instruction.operand(1));
  case OpTypeImage:
    return imageType(instruction);
  case OpTypeSampledImage: {
    auto image = mlir::dyn_cast<spirv::ImageType>(part(0));
    if (!image || image.getDim() == spirv::Dim::Buffer || image.getDim() == spirv::Dim::SubpassData)
      return {};
    return spirv::SampledImageType::get(image);
  }
  case OpTypeArray:
  case OpTypeRuntimeArray:
    return globals[instruction.operand(0)].twin ? nullptr : arrayType(instruction, part(0));
  case OpTypePointer: {
    auto storage = spirv::symbolizeStorageClass(instruction.operand(0));
    return storage && isComposable(part(1)) ? spirv::PointerType::get(part(1), *storage) : nullptr;
  }
  case OpTypeFunction: {
    llvm::SmallVector<mlir::Type> inputs, results;
    for (size_t i = 1; i < instruction.operands.size(); ++i)
      inputs.push_back(part(i));
    if (!mlir::isa<mlir::NoneType>(part(0)))
      results.push_back(part(0));
    return builder.getFunctionType(inputs, results);
  }
  default:
    if (instruction.spec->name == "TypeTensorARM")
      return tensorType(instruction);
    return instruction.spec->name == "TypeCooperativeMatrixKHR" ? cooperativeMatrixType(instruction)
                                                                : nullptr;
  }
}

mlir::Type ModuleImporter::arrayType(const Instruction &instruction, mlir::Type element) {
  if (!element || !isComposable(element))
    return {};
  uint32_t stride = 0;
  for (Annotation each : annotationsOf(instruction.result))
    if (stride == 0 && each.instruction->opcode() == OpDecorate &&
        isDecoration(*each.instruction, spv::Decoration::ArrayStride))
      stride = each.instruction->operand(2);
  if (instruction.opcode() == OpTypeRuntimeArray)
    return spirv::RuntimeArrayType::get(element, stride);
  auto length = mlir::dyn_cast_or_null<mlir::IntegerAttr>(globals[instruction.operand(1)].constant);
  if (!length || length.getType().isInteger(1) || length.getValue().isZero() ||
      !length.getValue().isIntN(31))
    return {};
  return spirv::ArrayType::get(element, length.getValue().getZExtValue(), stride);
}

mlir::Type ModuleImporter::imageType(const Instruction &instruction) {
  mlir::Type element = typeOf(instruction.operand(0), instruction);
  auto dim = spirv::symbolizeDim(instruction.operand(1));
  auto depth = spirv::symbolizeImageDepthInfo(instruction.operand(2));
  auto arrayed = spirv::symbolizeImageArrayedInfo(instruction.operand(3));
  auto sampling = spirv::symbolizeImageSamplingInfo(instruction.operand(4));
  auto use = spirv::symbolizeImageSamplerUseInfo(instruction.operand(5));
  auto format = spirv::symbolizeImageFormat(instruction.operand(6));
  if (!element.isIntOrFloat() || !dim || !depth || !arrayed || !sampling || !use || !format ||
      instruction.operands.size() > 7)
    return {};
  return spirv::ImageType::get(element, *dim, *depth, *arrayed, *sampling, *use, *format);
}

mlir::Type ModuleImporter::cooperativeMatrixType(const Instruction &instruction) {
  mlir::Type element = typeOf(instruction.operand(0), instruction);
  auto number = [&](size_t i) { return unsignedConstant(instruction.operand(i)).value_or(~0U); };
  auto isSize = [](uint32_t size) { return size != 0 && size != ~0U; };
  auto scope = spirv::symbolizeScope(number(1));
  auto use = spirv::symbolizeCooperativeMatrixUseKHR(number(4));
  if (!element.isIntOrFloat() || !scope || !isSize(number(2)) || !isSize(number(3)) || !use)
    return {};
  return spirv::CooperativeMatrixType::get(element, number(2), number(3), *scope, *use);
}

/// Export writes the rank and the shape with 32-bit unsigned constants.
mlir::Type ModuleImporter::tensorType(const Instruction &instruction) {
  mlir::Type element = typeOf(instruction.operand(0), instruction);
  if (!element.isIntOrFloat())
    return {};
  llvm::SmallVector<int64_t> shape;
  if (instruction.operands.size() > 1) {
    uint32_t rank = unsignedConstant(instruction.operand(1)).value_or(0);
    if (rank == 0 || rank > kMaxDepth)
      return {};
    shape.assign(rank, mlir::ShapedType::kDynamic);
  }
  if (instruction.operands.size() > 2) {
    const Instruction &sizes = definition(instruction.operand(2));
    if (!globals[sizes.result].constant || sizes.operands.size() != shape.size() ||
        globals[sizes.type].type != spirv::ArrayType::get(builder.getI32Type(), shape.size()))
      return {};
    for (auto [index, size] : llvm::enumerate(shape))
      if (size = unsignedConstant(sizes.operand(index)).value_or(0); size == 0 || size > INT32_MAX)
        return {};
  }
  return spirv::TensorArmType::get(shape, element);
}

bool ModuleImporter::importStruct(const Instruction &instruction) {
  Id id = instruction.result;
  llvm::SmallVector<mlir::Type> members;
  llvm::SmallVector<mlir::Attribute> realTypes;
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    mlir::Type real = typeOf(instruction.operand(i), instruction);
    mlir::Type twin = globals[instruction.operand(i)].twin;
    if (!isComposable(real))
      return false;
    members.push_back(twin ? twin : real);
    if (twin)
      realTypes.append({builder.getI64IntegerAttr(i), mlir::TypeAttr::get(real)});
  }

  auto all = llvm::map_to_vector(annotationsOf(id), [](Annotation a) { return a.instruction; });
  StructLayout layout;
  layout.addOffsets(all, members.size());
  for (const Instruction *each : all)
    layout.addDecoration(*each, members.size(), builder, identity);
  llvm::sort(layout.members);
  llvm::sort(layout.whole);
  consume(id, [&](const Instruction &each) { return layout.held.contains(&each); });

  // An identifier has one body in a whole context, where other modules may live.
  StructType type;
  if (identity == TypeIdentity::Structural) {
    type = members.empty() ? StructType::getEmpty(context)
                           : StructType::get(members, layout.offsets, layout.members, layout.whole);
  } else {
    do
      type = StructType::getIdentified(context, identifierOf(instruction));
    while (mlir::failed(type.trySetBody(members, layout.offsets, layout.members, layout.whole)));
    structs.push_back(type);
  }
  globals[id].type = type;

  // A struct that is decorated or named is kept, used or not.
  if (all.empty() && realTypes.empty() && !hasLine(instruction))
    return true;
  mlir::Operation *op = declare(instruction, mlir::TypeAttr::get(type));
  if (!realTypes.empty())
    op->setAttr(dialect::kMemberTypesAttr, builder.getArrayAttr(realTypes));
  unannotated.emplace_back(op, id, type.getIdentifier());
  return true;
}

mlir::Type ModuleImporter::standIn(const Instruction &instruction) {
  StructType type;
  do
    type = StructType::getIdentified(context, identifierOf(instruction));
  while (mlir::failed(type.trySetBody({})));
  return structs.emplace_back(type);
}

/// A new identifier that upstream's parser takes for one token.
llvm::SmallString<48> ModuleImporter::identifierOf(const Instruction &instruction) {
  llvm::SmallString<48> name;
  if (instruction.opcode() == OpTypeStruct)
    name = nameOf(instruction.result).value_or("");
  if (name.empty()) {
    generateName(identifiers, instruction.spec->name.substr(4), name);
    return name;
  }
  for (char &c : name)
    c = llvm::isAlnum(c) ? c : '_';
  if (llvm::isDigit(name[0]))
    name.insert(name.begin(), '_');
  return {uniqueName(identifiers, name)};
}

} // namespace spvrt::importer

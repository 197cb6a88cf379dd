// Types, constants and the entry point.

#include "ir/passes/cpu/Scalarizer.h"

#include "mlir/IR/Matchers.h"

namespace spvrt::cpu {
namespace {

using Kind = Shape::Kind;
using dialect::hasName;

/// A value with more scalars than this would take too long to compile.
constexpr uint64_t kMaxScalars = 1 << 14;

Shape sequence(Kind kind, const Shape &element, uint64_t count, uint64_t stride) {
  stride = stride != 0 ? stride : element.bytes;
  return {.kind = kind,
          .element = &element,
          .count = count,
          .stride = stride,
          .bytes = count * stride,
          .scalars = llvm::SaturatingMultiply(count, element.scalars)};
}

Type typeIn(mlir::Attribute attr) { return mlir::cast<mlir::TypeAttr>(attr).getValue(); }

} // namespace

Scalarizer::Scalarizer(mlir::ModuleOp lifted, mlir::ModuleOp output,
                       const ScalarizeOptions &options)
    : lifted(lifted), output(output), options(options), symbols(lifted), builder(output),
      current(lifted) {
  for (Operation &op : *lifted.getBody())
    if (auto subject = op.getAttrOfType<mlir::TypeAttr>(
            op.getName().getStringRef().starts_with("spirv.x.Type") ? dialect::kTypeAttr
                                                                    : dialect::kSubjectAttr))
      definitions[subject.getValue()] = &op;
}

void Scalarizer::refuse(const llvm::Twine &reason) const {
  current->emitOpError() << reason;
  throw dialect::Failure{};
}

const Shape &Scalarizer::shapeOf(Type type) {
  if (const Shape *known = shapes.lookup(type))
    return *known;
  const Shape &shape = storage.emplace_back(makeShape(type));
  shapes[type] = &shape;
  return shape;
}

Shape Scalarizer::makeShape(Type type) {
  if (type.isIntOrFloat() && !type.isBF16())
    return {.scalar =
                type.isInteger() ? builder.getIntegerType(type.getIntOrFloatBitWidth()) : type,
            .bytes = std::max(1U, type.getIntOrFloatBitWidth() / 8)};
  if (auto pointer = mlir::dyn_cast<spirv::PointerType>(type)) {
    Operation *declaration = definitions.lookup(type);
    return {.kind = Kind::Pointer,
            .scalar = builder.getI64Type(),
            .pointee = pointer.getPointeeType(),
            .stride = declaration ? integerOf(declaration->getAttr("array_stride")) : 0,
            .bytes = 8};
  }
  if (auto vector = mlir::dyn_cast<mlir::VectorType>(type))
    return sequence(Kind::Vector, shapeOf(vector.getElementType()), vector.getNumElements(), 0);
  if (auto matrix = mlir::dyn_cast<spirv::MatrixType>(type))
    return sequence(Kind::Matrix, shapeOf(matrix.getColumnType()), matrix.getNumColumns(), 0);
  if (auto array = mlir::dyn_cast<spirv::ArrayType>(type))
    return sequence(Kind::Array, shapeOf(array.getElementType()), array.getNumElements(),
                    array.getArrayStride());
  if (auto array = mlir::dyn_cast<spirv::RuntimeArrayType>(type))
    return sequence(Kind::Array, shapeOf(array.getElementType()), 0, array.getArrayStride());
  if (auto members = mlir::dyn_cast<spirv::StructType>(type)) {
    Operation *definition = definitions.lookup(type);
    return definition && !hasName(definition, dialect::kDeclareOp) ? makeStandIn(definition)
                                                                   : makeStruct(members);
  }
  std::string text;
  llvm::raw_string_ostream(text) << type;
  refuse("uses the type " + text + ", which the CPU lacks");
}

Shape Scalarizer::makeStandIn(Operation *definition) {
  llvm::ArrayRef<mlir::Attribute> args = argsOf(definition);
  uint64_t stride = integerOf(definition->getAttr("array_stride"));
  if (hasName(definition, "spirv.x.TypePointer"))
    return {.kind = Kind::Pointer,
            .scalar = builder.getI64Type(),
            .pointee = typeIn(args[1]),
            .stride = stride,
            .bytes = 8};
  if (hasName(definition, "spirv.x.TypeArray") || hasName(definition, "spirv.x.TypeRuntimeArray"))
    return sequence(Kind::Array, shapeOf(typeIn(args[0])), args.size() > 1 ? number(args[1]) : 0,
                    stride);
  refuse("uses a type from '" + definition->getName().getStringRef() + "', which the CPU lacks");
}

Shape Scalarizer::makeStruct(spirv::StructType type) {
  // Decoration groups could hold offsets, and are not looked into.
  for (mlir::Attribute entry : argsOf(definitions.lookup(type), dialect::kAnnotationsAttr))
    if (mlir::cast<mlir::StringAttr>(mlir::cast<mlir::ArrayAttr>(entry)[0]) ==
        "GroupMemberDecorate")
      refuse("uses a struct with decoration groups");
  Shape result{.kind = Kind::Struct, .scalars = 0};
  for (auto [index, member] : llvm::enumerate(type.getElementTypes())) {
    llvm::SmallVector<spirv::StructType::MemberDecorationInfo> decorations;
    type.getMemberDecorations(index, decorations);
    uint64_t stride = 0;
    bool rowMajor = false;
    for (const auto &each : decorations) {
      stride = each.decoration == spirv::Decoration::MatrixStride ? integerOf(each.decorationValue)
                                                                  : stride;
      rowMajor |= each.decoration == spirv::Decoration::RowMajor;
    }
    const Shape *shape =
        stride != 0 ? withMatrixLayout(&shapeOf(member), stride, rowMajor) : &shapeOf(member);
    uint64_t offset = type.hasOffset() ? type.getMemberOffset(index) : result.bytes;
    result.members.push_back({shape, offset});
    result.bytes = std::max(result.bytes, offset + shape->bytes);
    result.scalars = llvm::SaturatingAdd(result.scalars, shape->scalars);
  }
  return result;
}

/// A member's matrix layout reaches through arrays down to the columns.
const Shape *Scalarizer::withMatrixLayout(const Shape *shape, uint64_t stride, bool rowMajor) {
  if (shape->kind == Kind::Array) {
    const Shape &element = *withMatrixLayout(shape->element, stride, rowMajor);
    return &storage.emplace_back(sequence(Kind::Array, element, shape->count, shape->stride));
  }
  if (shape->kind != Kind::Matrix)
    return shape;
  const Shape &scalar = *shape->element->element;
  uint64_t rows = shape->element->count;
  const Shape &column =
      storage.emplace_back(sequence(Kind::Vector, scalar, rows, rowMajor ? stride : 0));
  Shape &matrix = storage.emplace_back(
      sequence(Kind::Matrix, column, shape->count, rowMajor ? scalar.bytes : stride));
  matrix.bytes = (rowMajor ? rows : shape->count) * stride;
  return &matrix;
}

llvm::SmallVector<Type> Scalarizer::scalarTypes(const Shape &shape) {
  if (shape.scalars > kMaxScalars)
    refuse("handles a value of more than " + llvm::Twine(kMaxScalars) + " scalars");
  if (shape.scalar)
    return {shape.scalar};
  llvm::SmallVector<Type> types;
  for (uint64_t i = 0; i < shape.partCount(); ++i)
    types.append(scalarTypes(*shape.part(i).shape));
  return types;
}

Scalars Scalarizer::filled(const Shape &shape, bool isUndefined) {
  return llvm::map_to_vector<4>(scalarTypes(shape), [&](Type type) {
    return isUndefined ? builder.undefined(type) : builder.fromBits(type, 0);
  });
}

Scalarizer::Constant Scalarizer::constant(mlir::Attribute value, Type type) {
  if (auto name = mlir::dyn_cast<mlir::FlatSymbolRefAttr>(value))
    return symbol(symbols.lookup(name.getAttr()));
  if (auto parts = mlir::dyn_cast<mlir::DictionaryAttr>(value))
    return constant(parts.get(dialect::kValueAttr), typeIn(parts.get(dialect::kTypeAttr)));
  if (auto typed = mlir::dyn_cast<mlir::TypedAttr>(value); typed && !type)
    type = typed.getType();
  if (!type)
    refuse("uses a constant that the CPU lacks");

  Constant result{&shapeOf(type)};
  if (mlir::isa<mlir::UnitAttr>(value)) {
    result.scalars = filled(*result.shape, true);
  } else if (auto list = mlir::dyn_cast<mlir::ArrayAttr>(value)) {
    for (mlir::Attribute each : list)
      result.scalars.append(
          constant(each, mlir::cast<spirv::ArrayType>(type).getElementType()).scalars);
  } else if (auto dense = mlir::dyn_cast<mlir::DenseElementsAttr>(value)) {
    for (mlir::Attribute each : dense.getValues<mlir::Attribute>())
      result.scalars.append(constant(each).scalars);
  } else {
    auto real = mlir::dyn_cast<mlir::FloatAttr>(value);
    result.scalars = {builder.fromBits(result.shape->scalar,
                                       real ? real.getValue().bitcastToAPInt().getZExtValue()
                                            : integerOf(value))};
  }
  return result;
}

Scalarizer::Constant Scalarizer::symbol(Operation *op) {
  llvm::StringRef name = op->getName().getStringRef().rsplit('.').second;
  auto scalar = mlir::dyn_cast<spirv::SpecConstantOp>(op);
  const Shape &shape = shapeOf(scalar ? scalar.getDefaultValue().getType()
                                      : typeIn(op->getAttr(dialect::kTypeAttr)));
  if (name.ends_with("Variable"))
    return {&shape, {addressOf(op)}};
  if (auto given = options.specializations.find(integerOf(op->getAttr("spec_id")));
      op->hasAttr("spec_id") && given != options.specializations.end())
    return {&shape,
            {builder.fromBits(shape.scalar,
                              shape.scalar.isInteger(1) ? given->second != 0 : given->second)}};

  name.consume_front("Spec");
  llvm::ArrayRef<mlir::Attribute> args = argsOf(
      op, op->hasAttr("constituents") ? llvm::StringLiteral("constituents") : dialect::kArgsAttr);
  if (name == "Constant")
    return constant(scalar ? scalar.getDefaultValue() : args.front());
  if (name == "ConstantTrue")
    return constant(builder.getBoolAttr(true));
  if (name == "ConstantFalse" || name == "ConstantNull" || name == "Undef")
    return {&shape, filled(shape, name == "Undef")};

  Instruction instruction{.name = name.ends_with("ReplicateEXT") ? "CompositeConstructReplicateEXT"
                                                                 : "CompositeConstruct",
                          .result = &shape};
  if (name == "ConstantOp")
    instruction.name = mlir::cast<mlir::StringAttr>(args.consume_front()).str();
  else if (!name.starts_with("ConstantComposite"))
    refuse("uses a '" + op->getName().getStringRef() + "', which the CPU lacks");
  size_t ids = instruction.name == "CompositeExtract" ? 1
               : instruction.name == "CompositeInsert" || instruction.name == "VectorShuffle"
                   ? 2
                   : args.size();
  for (mlir::Attribute arg : args.take_front(ids)) {
    Constant operand = constant(arg);
    instruction.operands.push_back(operand.scalars);
    instruction.shapes.push_back(operand.shape);
  }
  for (mlir::Attribute arg : args.drop_front(ids))
    instruction.literals.push_back(integerOf(arg));
  return {&shape, compute(instruction)};
}

uint64_t Scalarizer::number(mlir::Attribute value) {
  llvm::APInt result;
  if (!mlir::matchPattern(constant(value).scalars.front(), mlir::m_ConstantInt(&result)))
    refuse("needs a size that is not defined");
  return result.getZExtValue();
}

std::array<uint32_t, 3> Scalarizer::workgroupSize(mlir::Attribute function) {
  std::array<uint32_t, 3> size{1, 1, 1};
  for (Operation &op : *lifted.getBody()) {
    auto mode = mlir::dyn_cast<spirv::ExecutionModeOp>(op);
    llvm::ArrayRef<mlir::Attribute> args = argsOf(&op);
    if (mode && mode.getFnAttr() == function &&
        mode.getExecutionMode() == spirv::ExecutionMode::LocalSize)
      llvm::transform(mode.getValues(), size.begin(), [&](auto each) { return number(each); });
    else if (hasName(&op, "spirv.x.ExecutionModeId") && args[0] == function &&
             args[1] == builder.getStringAttr("LocalSizeId"))
      llvm::transform(args.drop_front(2), size.begin(), [&](auto each) { return number(each); });
  }
  // The built-in overrides the execution modes.
  for (Operation &op : *lifted.getBody())
    if (op.getAttr("built_in") == builder.getStringAttr("WorkgroupSize") && argsOf(&op).size() == 3)
      llvm::transform(argsOf(&op), size.begin(), [&](auto each) { return number(each); });
  return size;
}

void Scalarizer::run() {
  mlir::FlatSymbolRefAttr entry;
  for (Operation &op : *lifted.getBody()) {
    llvm::StringRef name;
    mlir::Attribute function;
    if (auto upstream = mlir::dyn_cast<spirv::EntryPointOp>(op);
        upstream && upstream.getExecutionModel() == spirv::ExecutionModel::GLCompute)
      function = upstream.getFnAttr(), name = upstream.getFn();
    else if (hasName(&op, "spirv.x.EntryPoint") &&
             argsOf(&op)[0] == builder.getStringAttr("GLCompute"))
      function = argsOf(&op)[1], name = mlir::cast<mlir::StringAttr>(argsOf(&op)[2]);
    if (function && !entry && (options.entryPoint.empty() || options.entryPoint == name))
      entry = mlir::cast<mlir::FlatSymbolRefAttr>(function);
  }
  if (!entry)
    refuse("has no compute entry point");

  auto define = [&](llvm::StringRef name) {
    builder.setInsertionPointToEnd(output.getBody());
    mlir::Block *body =
        mlir::func::FuncOp::create(builder, name, builder.getFunctionType({}, {})).addEntryBlock();
    builder.setInsertionPointToEnd(body);
    return body;
  };
  prologue = define("spvMain");
  mlir::func::FuncOp main = functionFor(symbols.lookup<spirv::FuncOp>(entry.getAttr()));
  lowerPending();
  builder.setLoc(builder.getUnknownLoc());
  builder.setInsertionPointToEnd(prologue);
  mlir::func::CallOp::create(builder, main, mlir::ValueRange());
  mlir::func::ReturnOp::create(builder);

  define("spvSetUp");
  auto [x, y, z] = workgroupSize(entry);
  builder.call("spvDescribe", {},
               {builder.i32(x), builder.i32(y), builder.i32(z), builder.i64(privateBytes),
                builder.i64(sharedBytes)});
  mlir::func::ReturnOp::create(builder);
}

} // namespace spvrt::cpu

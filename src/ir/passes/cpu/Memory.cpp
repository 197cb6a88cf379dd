// Variables, pointers, atomics and barriers. Every access goes through the runtime, which checks
// it.

#include "ir/passes/cpu/RuntimeInterface.h"
#include "ir/passes/cpu/Scalarizer.h"

#include "mlir/IR/Matchers.h"

namespace spvrt::cpu {
namespace {

using I = arith::CmpIPredicate;

/// Calls `visit` with each scalar of a shape and its offset.
void forEachScalar(const Shape &shape, uint64_t offset,
                   llvm::function_ref<void(const Shape &, uint64_t)> visit) {
  if (shape.scalar)
    return visit(shape, offset);
  for (uint64_t i = 0; i < shape.partCount(); ++i)
    forEachScalar(*shape.part(i).shape, offset + shape.part(i).offset, visit);
}

} // namespace

/// SPIR-V has no recursion, so the variables of functions can have fixed places too.
Value Scalarizer::allocate(const Shape &shape, bool isShared) {
  uint64_t &used = isShared ? sharedBytes : privateBytes;
  uint64_t offset = std::exchange(used, used + shape.bytes);
  if (shape.bytes > kMaxVariableBytes || used > kMaxVariableBytes)
    refuse("needs more than " + llvm::Twine(kMaxVariableBytes) + " bytes for variables");
  return builder.i64(portableAddress(isShared ? kSharedObject : kPrivateObject, offset));
}

Value Scalarizer::addressOf(Operation *variable) {
  if (uint64_t known = addresses.lookup(variable))
    return builder.i64(known);
  Type type = variable->getAttrOfType<mlir::TypeAttr>(dialect::kTypeAttr).getValue();
  const Shape &shape = shapeOf(shapeOf(type).pointee);
  auto pointer = mlir::dyn_cast<spirv::PointerType>(type);
  llvm::StringRef storageClass = pointer
                                     ? spirv::stringifyStorageClass(pointer.getStorageClass())
                                     : mlir::cast<mlir::StringAttr>(argsOf(variable)[0]).getValue();
  if (storageClass == "PushConstant")
    return builder.call("spvBuffer", builder.getI64Type(),
                        {builder.i32(kPushConstantSet), builder.i32(0)});
  if (storageClass == "Uniform" || storageClass == "StorageBuffer") {
    if (!variable->hasAttr("descriptor_set") || !variable->hasAttr("binding"))
      refuse("uses a buffer whose binding is in a decoration group");
    return builder.call(shape.kind == Shape::Kind::Array ? "spvBufferArray" : "spvBuffer",
                        builder.getI64Type(),
                        {builder.i32(integerOf(variable->getAttr("descriptor_set"))),
                         builder.i32(integerOf(variable->getAttr("binding")))});
  }
  auto block = mlir::dyn_cast<spirv::StructType>(shapeOf(type).pointee);
  if ((storageClass != "Private" && storageClass != "Workgroup" && storageClass != "Input") ||
      (block && storageClass == "Workgroup" && block.hasDecoration(spirv::Decoration::Block)))
    refuse("uses a kind of " + storageClass + " variable that the CPU lacks");

  {
    mlir::OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(prologue);
    Value address = allocate(shape, storageClass == "Workgroup");
    addresses[variable] = integerOf(address.getDefiningOp<arith::ConstantOp>().getValue());
    mlir::Attribute initializer =
        argsOf(variable).size() > 1 ? argsOf(variable)[1] : variable->getAttr("initializer");
    if (!initializer)
      initializer = variable->getAttr(dialect::kInitializerAttr);
    if (storageClass == "Input") {
      auto name = variable->getAttrOfType<mlir::StringAttr>("built_in");
      const auto *found =
          name ? llvm::find(kBuiltIns, std::string_view(name.getValue())) : kBuiltIns.end();
      if (found == kBuiltIns.end())
        refuse("uses the input " + (name ? name.getValue() : "variable") + ", which the CPU lacks");
      Scalars parts;
      for (Type part : scalarTypes(shape))
        parts.push_back(builder.fromInteger(
            builder.call("spvBuiltIn", builder.getI32Type(),
                         {builder.i32(found - kBuiltIns.begin()), builder.i32(parts.size())}),
            part));
      store(address, shape, parts);
    } else if (initializer && storageClass == "Workgroup") { // Vulkan allows only zeros.
      builder.call("spvZeroShared", {}, {address, builder.i64(shape.bytes)});
    } else if (initializer) {
      store(address, shape, constant(initializer).scalars);
    }
  }
  return builder.i64(addresses[variable]);
}

Scalars Scalarizer::load(Value address, const Shape &shape) {
  scalarTypes(shape); // Refuses one that is too large.
  Scalars result;
  forEachScalar(shape, 0, [&](const Shape &scalar, uint64_t offset) {
    Value bits =
        builder.call("spvLoad", builder.getI64Type(),
                     {builder.add(address, builder.i64(offset)), builder.i32(scalar.bytes)});
    result.push_back(builder.fromInteger(bits, scalar.scalar));
  });
  return result;
}

void Scalarizer::store(Value address, const Shape &shape, llvm::ArrayRef<Value> scalars) {
  forEachScalar(shape, 0, [&](const Shape &scalar, uint64_t offset) {
    builder.call("spvStore", {},
                 {builder.add(address, builder.i64(offset)), builder.i32(scalar.bytes),
                  builder.toBits(scalars.consume_front(), 64)});
  });
}

Value Scalarizer::accessChain(const Instruction &instruction, const Shape *&pointee) {
  llvm::ArrayRef<Scalars> indices = llvm::ArrayRef(instruction.operands).drop_front();
  Value address = instruction.operands[0][0];
  pointee = instruction.shapes[0];
  auto step = [&](Value index, uint64_t stride) {
    return builder.add(address, builder.multiply(index, builder.i64(stride)));
  };
  if (!instruction.literals.empty()) // The element of a PtrAccessChain.
    address = step(builder.resize(indices.consume_front()[0], 64, true),
                   instruction.literals[0] != 0 ? instruction.literals[0] : pointee->bytes);

  for (const Scalars &operand : indices) {
    Value index = builder.resize(operand[0], 64, true);
    llvm::APInt known;
    bool isKnown = mlir::matchPattern(index, mlir::m_ConstantInt(&known));
    auto base = address.getDefiningOp<mlir::func::CallOp>();
    if (base && base.getCallee() == "spvBufferArray") {
      address = builder.call("spvBufferAt", builder.getI64Type(), {address, index});
      pointee = pointee->element;
    } else if (pointee->kind == Shape::Kind::Struct && !isKnown) {
      refuse("has a member index that is not constant");
    } else if (isKnown && known.ult(pointee->partCount())) {
      Shape::Member part = pointee->part(known.getZExtValue());
      address = builder.add(address, builder.i64(part.offset));
      pointee = part.shape;
    } else {
      // A pointer out of range is an error only once it is used. No buffer has 2 GiB.
      uint64_t limit = pointee->count != 0 ? pointee->count
                                           : (1U << 31) / std::max<uint64_t>(1, pointee->stride);
      address = builder.select(builder.compare(I::ult, index, builder.i64(limit)),
                               step(index, pointee->stride),
                               builder.i64(portableAddress(kOutOfRangeObject, 0)));
      pointee = pointee->element;
    }
  }
  return address;
}

/// Invocations take turns only at barriers, so nothing comes between a load and a store.
Scalars Scalarizer::atomic(const Instruction &instruction) {
  llvm::StringRef name = llvm::StringRef(instruction.name).drop_front(std::strlen("Atomic"));
  Value address = instruction.operands[0][0], last = instruction.operands.back()[0];
  const Shape &shape = *instruction.shapes[0];
  if (!shape.scalar)
    refuse("is not supported on the CPU");
  if (name == "Store")
    return store(address, shape, last), Scalars();
  Value old = load(address, shape)[0], next;
  if (name == "Load")
    return {old};
  name.consume_back("EXT");
  if (name == "Exchange")
    next = last;
  else if (name == "CompareExchange")
    next =
        builder.select(builder.compare(I::eq, old, last), instruction.operands.end()[-2][0], old);
  else if (name == "IIncrement" || name == "IDecrement")
    next = builder.add(old, builder.like(old, name == "IIncrement" ? 1 : -1));
  else
    next = emitComponent(builder,
                         ((name.ends_with("Min") || name.ends_with("Max") ? "GL."
                           : name.size() < 4                              ? "Bitwise"
                                                                          : "") +
                          name)
                             .str(),
                         shape.scalar, {old, last});
  if (!next)
    refuse("is not supported on the CPU");
  store(address, shape, next);
  return {old};
}

std::optional<Scalars> Scalarizer::access(const Instruction &instruction, const Shape *&pointee) {
  llvm::StringRef name = instruction.name;
  llvm::ArrayRef<Scalars> x = instruction.operands;
  llvm::ArrayRef<const Shape *> shape = instruction.shapes;
  if (name == "Load")
    return load(x[0][0], *shape[0]);
  if (name == "Store" || name == "CopyMemory")
    return store(x[0][0], *shape[0], name == "Store" ? x[1] : load(x[1][0], *shape[1])), Scalars();
  if (name.ends_with("AccessChain"))
    return Scalars{accessChain(instruction, pointee)};
  if (name.starts_with("Atomic"))
    return atomic(instruction);
  if (name == "MemoryBarrier")
    return Scalars();
  if (name == "ControlBarrier")
    return builder.call("spvBarrier", {}), Scalars();
  if (name == "Variable") {
    const Shape &held = shapeOf(instruction.result->pointee);
    Value address = allocate(held, false);
    if (!x.empty())
      store(address, held, x[0]);
    else
      builder.call("spvForget", {}, {address, builder.i64(held.bytes)});
    return Scalars{address};
  }
  if (name == "ArrayLength") {
    Shape::Member array = shape[0]->part(instruction.literals[0]);
    Value left = builder.call("spvBytesLeft", builder.getI64Type(),
                              builder.add(x[0][0], builder.i64(array.offset)));
    return Scalars{
        builder.fromInteger(builder.make<arith::DivUIOp>(left, builder.i64(array.shape->stride)),
                            instruction.result->scalar)};
  }
  if (name != "GL.Modf" && name != "GL.Frexp")
    return std::nullopt;
  llvm::SmallVector<Type> types = scalarTypes(*instruction.result);
  types.append(scalarTypes(*shape[1]));
  Scalars parts = emitLibraryWhole(builder, instruction.name + "Struct", types, x);
  store(x[1][0], *shape[1], llvm::ArrayRef(parts).drop_front(x[0].size()));
  parts.truncate(x[0].size());
  return parts;
}

} // namespace spvrt::cpu

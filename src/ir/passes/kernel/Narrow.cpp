#include "ir/passes/kernel/Narrow.h"

#include "ir/passes/kernel/Expansions.h"
#include "ir/passes/kernel/Launches.h"
#include "ir/passes/kernel/Memory.h"
#include "ir/passes/kernel/Retype.h"
#include "support/StatedPacking.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;
using spirv::StorageClass;

/// How the scalars of a memref lie in words.
struct Packing {
  MemRefType words;
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  /// The scalars that an element has room for.
  int64_t lanes = 1;
  int64_t perWord = 1;
};

class Packer {
public:
  Packer(Operation *module, const TypeConverter &converter)
      : module(module), converter(converter), builder(module->getLoc(), module->getContext()) {}

  LogicalResult run() {
    module->walk([&](gpu::GPUFuncOp function) {
      if (function.isKernel())
        prepareArguments(function);
    });
    // Which memory is only read must be known before loads become atomics.
    SmallVector<Operation *> ops = collect(module);
    for (auto load : collect<memref::LoadOp>(module))
      if (packingOf(load.getMemRefType()) && !onlyRead.contains(load.getMemRef()))
        onlyRead[load.getMemRef()] = isOnlyRead(load.getMemRef());
    for (Operation *op : ops)
      if (failed(rewrite(op)))
        return failure();
    retype(module, [&](Type type) -> Type {
      std::optional<Packing> packing = packingOf(type);
      return packing ? packing->words : type;
    });
    return success();
  }

private:
  bool canAccess(Type element, Attribute space) const {
    Type scalar = getElementTypeOrSelf(element);
    // Upstream packs these too, but its loads race with its stores.
    if (scalar.isInteger(2) || scalar.isInteger(4))
      return false;
    if (!scalar.isF16() && !scalar.isInteger(1) && !scalar.isInteger(8) && !scalar.isInteger(16))
      return true;
    return !(scalar.isF16() ? carriesHalves(module) : isCarried(scalar, module)) &&
           converter.convertType(MemRefType::get(1, scalar, AffineMap(), space));
  }

  /// Nothing for a type that stays.
  std::optional<Packing> packingOf(Type type) const {
    auto memory = dyn_cast<MemRefType>(type);
    auto space =
        memory ? dyn_cast_or_null<spirv::StorageClassAttr>(memory.getMemorySpace()) : nullptr;
    Packing packing;
    if (!space || canAccess(memory.getElementType(), space) ||
        failed(memory.getStridesAndOffset(packing.strides, packing.offset)) ||
        ShapedType::isDynamic(packing.offset) || ShapedType::isDynamicShape(packing.strides))
      return std::nullopt;
    Type scalar = getElementTypeOrSelf(memory.getElementType());
    if (auto vector = dyn_cast<VectorType>(memory.getElementType()))
      packing.lanes = static_cast<int64_t>(llvm::PowerOf2Ceil(vector.getNumElements()));
    if (!llvm::is_contained(
            {StorageClass::Function, StorageClass::Private, StorageClass::Workgroup},
            space.getValue()))
      packing.perWord = 32 / (scalar.isInteger(1) ? 8 : scalar.getIntOrFloatBitWidth());
    int64_t count = ShapedType::kDynamic;
    if (memory.hasStaticShape()) {
      int64_t last = packing.offset;
      for (auto [size, stride] : llvm::zip(memory.getShape(), packing.strides))
        last += std::max<int64_t>(size - 1, 0) * stride;
      count = llvm::divideCeilSigned((last + 1) * packing.lanes, packing.perWord);
    }
    packing.words =
        MemRefType::get(count, IntegerType::get(type.getContext(), 32), AffineMap(), space);
    return packing;
  }

  Term constant(int64_t value) {
    return {builder, arith::ConstantIntOp::create(builder, value, 32)};
  }
  Term asWord(Value index) {
    return Term(builder, index).apply("arith.index_cast", builder.getI32Type());
  }
  Value asIndex(Term word) { return word.apply("arith.index_cast", builder.getIndexType()); }

  /// The scalar in the low bits of a word. A boolean takes a byte.
  Term unpack(Term word, Type type) {
    if (type.isInteger(1))
      return (word & 0xFF) != 0;
    Term bits = word.resize(type.getIntOrFloatBitWidth());
    return bits.as(type);
  }

  /// Tells the host which buffers are packed, and makes words of narrow scalars, which are buffers
  /// too.
  void prepareArguments(gpu::GPUFuncOp kernel) {
    for (BlockArgument argument : kernel.getArguments()) {
      auto place = kernel.getArgAttrOfType<spirv::InterfaceVarABIAttr>(
          argument.getArgNumber(), spirv::getInterfaceVarABIAttrName());
      Type type = argument.getType();
      if (place && packingOf(type))
        addStatement(module,
                     encodePacking(formatted("{}.{}", place.getDescriptorSet(), place.getBinding()),
                                   kernel.getName()));
      if (!type.isIntOrFloat() || !place || !place.getStorageClass() ||
          (!type.isInteger(1) &&
           canAccess(type, builder.getAttr<spirv::StorageClassAttr>(*place.getStorageClass()))))
        continue;
      builder.setLoc(argument.getLoc());
      builder.setInsertionPointToStart(&kernel.front());
      auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
      argument.setType(builder.getI32Type());
      Value narrow = unpack({builder, argument}, type);
      for (OpOperand *use : uses)
        use->set(narrow);
    }
    kernel.setType(builder.getFunctionType(kernel.front().getArgumentTypes(), {}));
  }

  /// The word that holds one scalar of an element, and the bit at which it starts.
  struct PackedSlot {
    Value words, index;
    Term shift;
  };

  PackedSlot placeOf(Value memory, const Packing &packing, ValueRange indices, int64_t lane) {
    Term position = constant(packing.offset * packing.lanes + lane);
    for (auto [index, stride] : llvm::zip(indices, packing.strides))
      position = position + asWord(index) * (stride * packing.lanes);
    return {castUntilRetyped(builder, memory, packing.words), asIndex(position / packing.perWord),
            position % packing.perWord * (32 / packing.perWord)};
  }

  Value update(arith::AtomicRMWKind kind, Term operand, const PackedSlot &place) {
    return memref::AtomicRMWOp::create(builder, kind, operand, place.words, place.index);
  }

  Value load(memref::LoadOp op, const Packing &packing) {
    auto vector = dyn_cast<VectorType>(op.getType());
    Terms scalars;
    for (int64_t lane = 0; lane < (vector ? vector.getNumElements() : 1); ++lane) {
      PackedSlot place = placeOf(op.getMemRef(), packing, op.getIndices(), lane);
      // A plain load would race with a store to the word's other elements.
      Value word = packing.perWord == 1 || onlyRead.lookup(op.getMemRef())
                       ? memref::LoadOp::create(builder, place.words, place.index)
                       : update(arith::AtomicRMWKind::ori, constant(0), place);
      scalars.push_back(unpack(Term(builder, word) >> place.shift, getElementTypeOrSelf(op)));
    }
    return vector ? vectorOf(vector, scalars) : scalars.front();
  }

  void store(memref::StoreOp op, const Packing &packing) {
    Term value(builder, op.getValue());
    Terms scalars = isa<VectorType>(value.type()) ? value.elements() : Terms{value};
    for (auto [lane, scalar] : llvm::enumerate(scalars)) {
      PackedSlot place =
          placeOf(op.getMemRef(), packing, op.getIndices(), static_cast<int64_t>(lane));
      Term bits = scalar.bits().resize(32);
      if (packing.perWord == 1) {
        memref::StoreOp::create(builder, bits, place.words, place.index);
        continue;
      }
      Term mask = constant(llvm::maskTrailingOnes<uint32_t>(32 / packing.perWord));
      update(arith::AtomicRMWKind::andi, ~(mask << place.shift), place);
      update(arith::AtomicRMWKind::ori, bits << place.shift, place);
    }
  }

  /// Null unless the size is static, or the outermost one and follows from the buffer's length.
  Value size(memref::DimOp op, const Packing &packing) {
    auto type = cast<MemRefType>(op.getSource().getType());
    int64_t axis = op.getConstantIndex().value_or(-1);
    if (axis >= 0 && axis < type.getRank() && !type.isDynamicDim(axis))
      return arith::ConstantIndexOp::create(builder, type.getDimSize(axis));
    if (axis != 0 || !type.getLayout().isIdentity())
      return nullptr;
    Value words = castUntilRetyped(builder, op.getSource(), packing.words);
    return asIndex(asWord(memref::DimOp::create(builder, words, 0)) * packing.perWord /
                   (packing.strides.front() * packing.lanes));
  }

  LogicalResult rewrite(Operation *op) {
    std::optional<Packing> packing;
    for (Type type : op->getOperandTypes())
      packing = packing ? packing : packingOf(type);
    // The other ops only hand a memref on.
    if (!packing ||
        isa<CallOpInterface, RegionBranchOpInterface, arith::SelectOp, memref::DeallocOp>(op) ||
        op->hasTrait<OpTrait::IsTerminator>())
      return success();
    builder.setLoc(op->getLoc());
    builder.setInsertionPoint(op);
    Value result;
    if (auto read = dyn_cast<memref::LoadOp>(op))
      result = load(read, *packing);
    else if (auto dim = dyn_cast<memref::DimOp>(op))
      result = size(dim, *packing);
    if (auto write = dyn_cast<memref::StoreOp>(op))
      store(write, *packing);
    else if (result)
      op->getResult(0).replaceAllUsesWith(result);
    else
      return op->emitOpError("cannot be lowered: the target has no memory of such narrow elements, "
                             "so they are kept in words, and can only be loaded and stored");
    op->erase();
    return success();
  }

  Operation *module;
  const TypeConverter &converter;
  ImplicitLocOpBuilder builder;
  DenseMap<Value, bool> onlyRead;
};

} // namespace

LogicalResult accessThroughWords(Operation *module, const TypeConverter &converter) {
  return Packer(module, converter).run();
}

} // namespace spvrt::kernel

#include "passes/kernel/Vectors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;
using Values = SmallVector<Value>;
using Position = SmallVector<int64_t>;

bool isWide(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector && !vector.isScalable() && (vector.getRank() > 1 || vector.getNumElements() > 4);
}

ArrayRef<int64_t> shapeOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getShape() : ArrayRef<int64_t>();
}

/// The positions of a vector's elements in row-major order. A scalar has one, which is empty.
SmallVector<Position> positionsOf(Type type) {
  SmallVector<Position> all{{}};
  for (int64_t size : shapeOf(type)) {
    SmallVector<Position> longer;
    for (const Position &head : all)
      for (int64_t i = 0; i < size; ++i)
        longer.emplace_back(head).push_back(i);
    all = std::move(longer);
  }
  return all;
}

int64_t offsetOf(ArrayRef<int64_t> position, Type type) {
  int64_t offset = 0;
  for (auto [axis, size] : llvm::enumerate(shapeOf(type)))
    offset = offset * size + (axis < position.size() ? position[axis] : 0);
  return offset;
}

/// Rewrites one op in terms of the elements of its operands.
class Scalarizer {
public:
  Scalarizer(Operation *op, ArrayRef<Value> operands, const TypeConverter &converter,
             ConversionPatternRewriter &rewriter)
      : op(op), operands(operands), converter(converter), rewriter(rewriter), at(op->getLoc()) {}

  LogicalResult run() {
    if (isa<vector::StoreOp, vector::TransferWriteOp>(op))
      return store();
    if (isa<vector::ToElementsOp>(op)) {
      rewriter.replaceOp(op, elementsOf(0));
      return success();
    }
    Type type =
        op->getNumResults() == 1 ? converter.convertType(op->getResult(0).getType()) : nullptr;
    std::optional<Values> elements = type ? compute(op->getResult(0).getType()) : std::nullopt;
    if (!elements)
      return failure();
    rewriter.replaceOp(op, type.isIntOrFloat() ? elements->front()
                                               : spirv::CompositeConstructOp::create(
                                                     rewriter, at, type, *elements));
    return success();
  }

private:
  Values elementsOf(unsigned operand) {
    Value whole = operands[operand];
    auto composite = dyn_cast<spirv::CompositeType>(whole.getType());
    if (!composite)
      return {whole};
    Values elements;
    for (int32_t i = 0; std::cmp_less(i, composite.getNumElements()); ++i)
      elements.push_back(spirv::CompositeExtractOp::create(rewriter, at, whole, i));
    return elements;
  }

  /// The elements of the first operand, each taken from where `source` maps its position.
  Values gather(Type result, function_ref<Position(const Position &)> source) {
    Values from = elementsOf(0);
    return llvm::map_to_vector(positionsOf(result), [&](const Position &position) {
      return from[offsetOf(source(position), op->getOperand(0).getType())];
    });
  }

  std::optional<Values> compute(Type type) {
    if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      auto dense = dyn_cast<DenseElementsAttr>(constant.getValue());
      if (!dense)
        return std::nullopt;
      return llvm::map_to_vector(dense.getValues<TypedAttr>(), [&](TypedAttr each) {
        return rewriter.getRemappedValue(arith::ConstantOp::create(rewriter, at, each));
      });
    }
    if (isa<vector::LoadOp, vector::TransferReadOp>(op))
      return load(type);
    if (isa<vector::FromElementsOp>(op))
      return Values(operands);
    if (isa<vector::ShapeCastOp>(op))
      return elementsOf(0);
    if (auto reduction = dyn_cast<vector::ReductionOp>(op)) {
      Value total = reduction.getAcc() ? operands[1] : nullptr;
      for (Value element : elementsOf(0))
        total = total
                    ? vector::makeArithReduction(rewriter, at, reduction.getKind(), total, element)
                    : element;
      return Values{total};
    }
    return op->hasTrait<OpTrait::Elementwise>() ? mapElements(type) : rearrange(type);
  }

  std::optional<Values> rearrange(Type type) {
    if (isa<vector::BroadcastOp>(op))
      return gather(type, [&](const Position &position) {
        ArrayRef<int64_t> shape = shapeOf(op->getOperand(0).getType());
        Position source(ArrayRef(position).take_back(shape.size()));
        for (auto [index, size] : llvm::zip(source, shape))
          index %= size;
        return source;
      });
    if (auto transpose = dyn_cast<vector::TransposeOp>(op))
      return gather(type, [&](const Position &position) {
        Position source(position.size());
        for (auto [index, axis] : llvm::zip(position, transpose.getPermutation()))
          source[axis] = index;
        return source;
      });
    if (auto slice = dyn_cast<vector::ExtractStridedSliceOp>(op))
      return gather(type, [&](Position position) {
        for (auto [index, offset] : llvm::zip(position, slice.getOffsets()))
          index += cast<IntegerAttr>(offset).getInt();
        return position;
      });

    // A negative position is dynamic, or poison.
    auto isStatic = [](ArrayRef<int64_t> position) {
      return llvm::all_of(position, [](int64_t index) { return index >= 0; });
    };
    if (auto extract = dyn_cast<vector::ExtractOp>(op);
        extract && isStatic(extract.getStaticPosition()))
      return gather(type, [&](const Position &position) {
        return llvm::to_vector(llvm::concat<const int64_t>(extract.getStaticPosition(), position));
      });
    auto insert = dyn_cast<vector::InsertOp>(op);
    if (!insert || !isStatic(insert.getStaticPosition()))
      return std::nullopt;
    Values elements = elementsOf(1);
    llvm::copy(elementsOf(0), elements.begin() + offsetOf(insert.getStaticPosition(), type));
    return elements;
  }

  Values mapElements(Type type) {
    SmallVector<Values> columns;
    for (unsigned i = 0; i < operands.size(); ++i)
      columns.push_back(elementsOf(i));
    // vector.fma takes no scalars.
    StringAttr name =
        isa<vector::FMAOp>(op) ? rewriter.getStringAttr("math.fma") : op->getName().getIdentifier();
    Values results;
    for (int64_t i = 0; i < cast<VectorType>(type).getNumElements(); ++i) {
      Values scalars =
          llvm::map_to_vector(columns, [&](Values &each) { return each[i % each.size()]; });
      results.push_back(rewriter.getRemappedValue(
          rewriter.create(at, name, scalars, getElementTypeOrSelf(type), op->getAttrs())
              ->getResult(0)));
    }
    return results;
  }

  /// The indices of each element of a load or a store, unless it is masked, permuted or padded.
  std::optional<SmallVector<Values>> addresses(Value memory, ValueRange start, Type type) {
    auto transfer = dyn_cast<VectorTransferOpInterface>(op);
    if (!isa<MemRefType>(memory.getType()) ||
        getElementTypeOrSelf(memory) != getElementTypeOrSelf(type) ||
        (transfer && (transfer.getMask() || transfer.hasOutOfBoundsDim() ||
                      !transfer.getPermutationMap().isMinorIdentity())))
      return std::nullopt;
    SmallVector<Values> all;
    for (const Position &position : positionsOf(type))
      for (auto [index, offset] :
           llvm::zip(llvm::reverse(all.emplace_back(start)), llvm::reverse(position)))
        index = arith::AddIOp::create(rewriter, at, index,
                                      arith::ConstantIndexOp::create(rewriter, at, offset));
    return all;
  }

  ValueRange indicesAfter(unsigned memory) const {
    return op->getOperands().slice(memory + 1,
                                   cast<ShapedType>(op->getOperand(memory).getType()).getRank());
  }

  std::optional<Values> load(Type type) {
    auto all = addresses(op->getOperand(0), indicesAfter(0), type);
    if (!all)
      return std::nullopt;
    return llvm::map_to_vector(*all, [&](const Values &indices) {
      return rewriter.getRemappedValue(
          memref::LoadOp::create(rewriter, at, op->getOperand(0), indices));
    });
  }

  LogicalResult store() {
    auto all = addresses(op->getOperand(1), indicesAfter(1), op->getOperand(0).getType());
    if (!all)
      return failure();
    for (auto [element, indices] : llvm::zip(elementsOf(0), *all))
      memref::StoreOp::create(rewriter, at, element, op->getOperand(1), indices);
    rewriter.eraseOp(op);
    return success();
  }

  Operation *op;
  ArrayRef<Value> operands;
  const TypeConverter &converter;
  ConversionPatternRewriter &rewriter;
  Location at;
};

struct ScalarizePattern : ConversionPattern {
  ScalarizePattern(const TypeConverter &converter, MLIRContext *context, bool &refused)
      : ConversionPattern(converter, MatchAnyOpTypeTag(), /*benefit=*/100, context),
        refused(refused) {
    setHasBoundedRewriteRecursion();
  }

  LogicalResult matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                                ConversionPatternRewriter &rewriter) const override {
    bool applies =
        isa<vector::LoadOp, vector::StoreOp, vector::TransferReadOp, vector::TransferWriteOp>(op) ||
        llvm::any_of(op->getOperandTypes(), isWide) || llvm::any_of(op->getResultTypes(), isWide);
    if (!applies || op->getNumRegions() != 0 || op->hasTrait<OpTrait::IsTerminator>())
      return failure();
    if (succeeded(Scalarizer(op, operands, *getTypeConverter(), rewriter).run()))
      return success();
    refused = true;
    return op->emitOpError("cannot be taken apart into ops on its elements");
  }

  bool &refused;
};

} // namespace

void populateWideVectorConversion(TypeConverter &converter, RewritePatternSet &patterns,
                                  bool &refused) {
  converter.addConversion([&converter](VectorType type) -> std::optional<Type> {
    if (!isWide(type))
      return std::nullopt;
    Type element = converter.convertType(type.getElementType());
    return element ? spirv::ArrayType::get(element, type.getNumElements()) : Type();
  });
  patterns.add<ScalarizePattern>(converter, patterns.getContext(), refused);
}

} // namespace spvrt::kernel

#include "ir/passes/kernel/Vectors.h"

#include "ir/passes/kernel/Term.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;
using Values = SmallVector<Value>;
using Position = SmallVector<int64_t>;

ArrayRef<int64_t> shapeOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getShape() : ArrayRef<int64_t>();
}

SmallVector<Position> positionsOf(Type type) { return positionsIn(shapeOf(type)); }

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
    if (isa<vector::FromElementsOp>(op))
      return Values(operands);
    if (isa<vector::ShapeCastOp>(op))
      return elementsOf(0);
    return rearrange(type);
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

    if (auto shuffle = dyn_cast<vector::ShuffleOp>(op)) {
      Values all = elementsOf(0), result;
      all.append(elementsOf(1));
      size_t row = positionsOf(type).size() / shuffle.getMask().size();
      for (int64_t index : shuffle.getMask()) // Any row will do for poison, which is negative.
        llvm::append_range(result, ArrayRef(all).slice(std::max<int64_t>(index, 0) * row, row));
      return result;
    }
    if (auto slice = dyn_cast<vector::InsertStridedSliceOp>(op)) {
      Values elements = elementsOf(1);
      for (auto [inner, element] :
           llvm::zip(positionsOf(op->getOperand(0).getType()), elementsOf(0))) {
        Position position = extractFromIntegerArrayAttr<int64_t>(slice.getOffsets());
        for (auto [index, step] : llvm::zip(llvm::reverse(position), llvm::reverse(inner)))
          index += step;
        elements[offsetOf(position, type)] = element;
      }
      return elements;
    }
    if (auto extract = dyn_cast<vector::ExtractOp>(op)) {
      Values from = elementsOf(0), result(positionsOf(type).size());
      forEachPlace(extract.getMixedPosition(), op->getOperand(0).getType(),
                   [&](int64_t offset, Value isHere) {
                     for (auto [index, element] : llvm::enumerate(result))
                       element = choose(isHere, from[offset + index], element);
                   });
      return result.front() ? result : Values(result.size(), from.front());
    }
    auto insert = dyn_cast<vector::InsertOp>(op);
    if (!insert)
      return std::nullopt;
    Values part = elementsOf(0), elements = elementsOf(1);
    forEachPlace(insert.getMixedPosition(), type, [&](int64_t offset, Value isHere) {
      for (auto [index, element] : llvm::enumerate(part))
        elements[offset + index] = choose(isHere, element, elements[offset + index]);
    });
    return elements;
  }

  /// Visits each offset that `position` may stand for, with the condition under which it does, or
  /// null if it always does. A position that is poison stands for none.
  void forEachPlace(ArrayRef<OpFoldResult> position, Type type,
                    function_ref<void(int64_t, Value)> visit) {
    for (const Position &place : positionsIn(shapeOf(type).take_front(position.size()))) {
      Value isHere;
      auto contradicts = [](auto pair) {
        auto [wanted, index] = pair;
        return isa<Attribute>(wanted) && getConstantIntValue(wanted) != index;
      };
      if (llvm::any_of(llvm::zip(position, place), contradicts))
        continue;
      for (auto [wanted, index] : llvm::zip(position, place))
        if (auto dynamic = dyn_cast<Value>(wanted))
          isHere = both(isHere, arith::CmpIOp::create(rewriter, at, arith::CmpIPredicate::eq,
                                                      dynamic, number(index)));
      visit(offsetOf(place, type), isHere);
    }
  }

  Value number(int64_t index) { return arith::ConstantIndexOp::create(rewriter, at, index); }

  // In these two, null is a condition that holds, and a value that does not matter.
  Value both(Value first, Value second) {
    return first ? arith::AndIOp::create(rewriter, at, first, second) : second;
  }
  Value choose(Value condition, Value value, Value otherwise) {
    return condition && otherwise
               ? spirv::SelectOp::create(rewriter, at, condition, value, otherwise)
               : value;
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
    // For a load or a store that is still whole, upstream would cast a pointer.
    bool applies = isa<vector::LoadOp, vector::StoreOp>(op) ||
                   llvm::any_of(op->getOperandTypes(), isWide) ||
                   llvm::any_of(op->getResultTypes(), isWide);
    bool takesItWhole =
        op->getNumRegions() != 0 || op->hasTrait<OpTrait::IsTerminator>() ||
        isa<ub::PoisonOp, spirv::UndefOp, CallOpInterface, UnrealizedConversionCastOp>(op);
    if (!applies || takesItWhole)
      return failure();
    if (succeeded(Scalarizer(op, operands, *getTypeConverter(), rewriter).run()))
      return success();
    refused = true;
    op->emitOpError("cannot be taken apart into ops on its elements");
    // Left in place, the op would go to a pattern that takes its arrays for vectors.
    rewriter.replaceOp(op, llvm::map_to_vector(op->getResultTypes(), [&](Type type) -> Value {
                         Type converted = getTypeConverter()->convertType(type);
                         return spirv::UndefOp::create(
                             rewriter, op->getLoc(), converted ? converted : rewriter.getI1Type());
                       }));
    return success();
  }

  bool &refused;
};

} // namespace

bool isWide(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector && !vector.isScalable() && (vector.getRank() > 1 || vector.getNumElements() > 4);
}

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

// Where LLVM would trap or make poison, the reference must say that there is no one right result.

#include "Reference.h"
#include "ir/passes/cpu/Scalars.h"
#include "ir/passes/kernel/MissingOps.h"
#include "ir/passes/kernel/Poison.h"
#include "ir/passes/kernel/Term.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

namespace spvrt::cpu {
namespace {

using namespace mlir;
using namespace mlir::arith;
using kernel::Term;

unsigned widthOf(Value value) {
  Type element = getElementTypeOrSelf(value);
  return element.isIndex() ? kernel::kIndexWidth : element.getIntOrFloatBitWidth();
}

/// Gives the result of `op` where it is defined, and else the runtime's undefined value.
void guard(Operation *op, Term isUndefined, ScalarBuilder &builder) {
  builder.setInsertionPointAfter(op);
  Value result = op->getResult(0),
        other = builder.undefined(builder.getIntegerType(widthOf(result)));
  if (getElementTypeOrSelf(result).isIndex())
    other = IndexCastOp::create(builder, builder.getIndexType(), other);
  if (isa<VectorType>(result.getType()))
    other = vector::BroadcastOp::create(builder, result.getType(), other);
  auto choice = SelectOp::create(builder, isUndefined, other, result);
  result.replaceAllUsesExcept(choice, choice);
}

void guardDivision(Operation *op, ScalarBuilder &builder) {
  Term x(builder, op->getOperand(0)), y(builder, op->getOperand(1)), isUndefined = y == 0;
  Term traps = isUndefined;
  if (isa<DivSIOp, CeilDivSIOp, FloorDivSIOp, RemSIOp>(op))
    traps = traps | ((x == ~uint64_t{0} << (widthOf(x) - 1)) & (y == -1));
  // The remainder is then 0, and only the quotient does not fit.
  if (isa<RemSIOp>(op))
    op->setOperand(0, select(traps, 0, x));
  op->setOperand(1, select(traps, 1, y));
  guard(op, isa<RemSIOp>(op) ? isUndefined : traps, builder);
}

void guardConversion(Operation *op, ScalarBuilder &builder) {
  bool isSigned = isa<FPToSIOp>(op);
  Term whole = Term(builder, op->getOperand(0)).convert(builder.getF64Type()).apply("math.trunc");
  double limit = std::ldexp(1.0, static_cast<int>(widthOf(op->getResult(0))) - isSigned);
  guard(op, ~((whole >= (isSigned ? -limit : 0)) & (whole < limit)), builder);
}

/// Upstream only tells LLVM to assume the mode, and sets none.
Term round(Term x, Type type, RoundingMode mode, ScalarBuilder &builder) {
  if (isa<VectorType>(type))
    return vectorOf(type, llvm::map_to_vector(x.elements(), [&](Term each) {
                      return round(each, getElementTypeOrSelf(type), mode, builder);
                    }));
  Value bits =
      builder.call("spvRound", builder.getI64Type(),
                   {x.convert(builder.getF64Type()), builder.i32(type.getIntOrFloatBitWidth()),
                    builder.i32(static_cast<uint32_t>(mode))});
  return {builder, builder.fromInteger(bits, type)};
}

/// Makes an op work on the types that `change` gives, with the op `cast` before and after it.
void retype(Operation *op, StringRef cast, function_ref<Type(Type)> change,
            ScalarBuilder &builder) {
  auto convert = [&](Value value, Type type) {
    return static_cast<OpBuilder &>(builder).create(op->getLoc(), builder.getStringAttr(cast),
                                                    value, type);
  };
  builder.setInsertionPoint(op);
  for (OpOperand &operand : op->getOpOperands())
    if (Type type = change(operand.get().getType()); type != operand.get().getType())
      operand.set(convert(operand.get(), type)->getResult(0));
  builder.setInsertionPointAfter(op);
  for (Value result : op->getResults())
    if (Type type = result.getType(); change(type) != type) {
      result.setType(change(type));
      Operation *back = convert(result, type);
      result.replaceAllUsesExcept(back->getResult(0), back);
    }
}

/// Some of upstream's conversions take only one dimension, and it folds an index in 64 bits.
void simplifyTypes(Operation *op, ScalarBuilder &builder) {
  if (!op->hasTrait<OpTrait::Elementwise>())
    return;
  retype(
      op, "vector.shape_cast",
      [](Type type) -> Type {
        auto vector = dyn_cast<VectorType>(type);
        return vector && !vector.isScalable()
                   ? VectorType::get(vector.getNumElements(), vector.getElementType())
                   : type;
      },
      builder);
  if (!isa<IndexCastOp, IndexCastUIOp>(op))
    retype(
        op, "arith.index_cast",
        [&](Type type) -> Type {
          Type whole = builder.getIntegerType(kernel::kIndexWidth);
          auto vector = dyn_cast<VectorType>(type);
          return !getElementTypeOrSelf(type).isIndex() ? type
                 : vector                              ? vector.clone(whole)
                                                       : whole;
        },
        builder);
}

/// Null unless upstream has no conversion for the op, or a wrong one.
Value replacementOf(Operation *op, ScalarBuilder &builder) {
  auto operand = [&](unsigned index) { return Term(builder, op->getOperand(index)); };
  if (auto narrowing = dyn_cast<TruncFOp>(op); narrowing && narrowing.getRoundingmode())
    return round(operand(0), narrowing.getType(), *narrowing.getRoundingmode(), builder);
  if (isa<IndexCastOp, IndexCastUIOp>(op) && !isa<MemRefType>(op->getResult(0).getType())) {
    bool isSigned = isa<IndexCastOp>(op);
    if (getElementTypeOrSelf(op->getResult(0)).isIndex())
      return operand(0)
          .resize(kernel::kIndexWidth, isSigned)
          .apply("arith.index_cast", builder.getIndexType());
    return operand(0)
        .apply("arith.index_cast", builder.getIntegerType(kernel::kIndexWidth))
        .resize(widthOf(op->getResult(0)), isSigned);
  }
  if (isa<math::ClampFOp>(op))
    return operand(0).apply("arith.minimumf", operand(2)).apply("arith.maximumf", operand(1));
  if (isa<math::IsInfOp>(op))
    return operand(0).apply("math.absf") == HUGE_VAL;
  if (isa<math::IsNormalOp>(op)) {
    Term infinity = operand(0).like(HUGE_VAL).bits(), exponent = operand(0).bits() & infinity;
    return (exponent != 0) & (exponent != infinity);
  }
  return nullptr;
}

void dropFastMath(Operation *op) {
  MLIRContext *context = op->getContext();
  if (auto flagged = dyn_cast<ArithFastMathInterface>(op))
    op->setAttr(flagged.getFastMathAttrName(), FastMathFlagsAttr::get(context, {}));
}

} // namespace

void defineResults(ModuleOp root) {
  SmallVector<Operation *> ops;
  root.walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  ScalarBuilder builder(root);
  for (Operation *op : llvm::drop_begin(ops)) {
    dropFastMath(op);
    simplifyTypes(op, builder);
    builder.setInsertionPoint(op);
    builder.setLoc(op->getLoc());
    if (isa<ShLIOp, ShRSIOp, ShRUIOp>(op)) {
      guard(op, Term(builder, op->getOperand(1)) >= widthOf(op->getResult(0)), builder);
    } else if (isa<DivSIOp, DivUIOp, CeilDivSIOp, CeilDivUIOp, FloorDivSIOp, RemSIOp, RemUIOp>(
                   op)) {
      guardDivision(op, builder);
    } else if (isa<FPToSIOp, FPToUIOp>(op)) {
      guardConversion(op, builder);
    } else if (Value result = replacementOf(op, builder)) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
      continue;
    }
    if (std::optional<Term> isPoison = kernel::takePoisonFlags(op, builder))
      guard(op, *isPoison, builder);
  }
}

uint64_t spvRound(double value, uint32_t width, uint32_t mode) {
  constexpr std::array kModes{llvm::RoundingMode::NearestTiesToEven,
                              llvm::RoundingMode::TowardNegative,
                              llvm::RoundingMode::TowardPositive, llvm::RoundingMode::TowardZero,
                              llvm::RoundingMode::NearestTiesToAway};
  APFloat number(value);
  bool isInexact = false;
  number.convert(width == 16 ? APFloat::IEEEhalf() : APFloat::IEEEsingle(), kModes.at(mode),
                 &isInexact);
  return number.bitcastToAPInt().getZExtValue();
}

} // namespace spvrt::cpu

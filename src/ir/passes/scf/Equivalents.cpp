#include "ir/passes/scf/Equivalents.h"

#include "mlir/IR/TypeUtilities.h"

namespace spvrt::scf {

llvm::ArrayRef<Equivalent> equivalents() {
  using enum Equivalent::On;
  using enum Equivalent::Width;
  using Int = mlir::arith::CmpIPredicate;
  using Float = mlir::arith::CmpFPredicate;
  constexpr auto code = [](auto predicate) { return static_cast<int64_t>(predicate); };
  static constexpr Equivalent kRows[] = {
      {"IAdd", "arith.addi", Integers},
      {"ISub", "arith.subi", Integers},
      {"IMul", "arith.muli", Integers},
      {"SDiv", "arith.divsi", Integers},
      {"UDiv", "arith.divui", Integers},
      {"UMod", "arith.remui", Integers},
      {"BitwiseAnd", "arith.andi", Integers},
      {"BitwiseOr", "arith.ori", Integers},
      {"BitwiseXor", "arith.xori", Integers},
      {"ShiftLeftLogical", "arith.shli", Integers},
      {"ShiftRightLogical", "arith.shrui", Integers},
      {"ShiftRightArithmetic", "arith.shrsi", Integers},
      {"GL.SMin", "arith.minsi", Integers},
      {"GL.SMax", "arith.maxsi", Integers},
      {"GL.UMin", "arith.minui", Integers},
      {"GL.UMax", "arith.maxui", Integers},
      {"ConvertSToF", "arith.sitofp", Integers},
      {"ConvertUToF", "arith.uitofp", Integers},
      {"GL.SAbs", "math.absi", Integers},
      {"BitCount", "math.ctpop", Integers, {}, ThirtyTwo},
      {"SConvert", "arith.extsi", Integers, {}, Wider},
      {"UConvert", "arith.extui", Integers, {}, Wider},
      {"UConvert", "arith.trunci", Integers, {}, Narrower},
      {"SConvert", "arith.trunci", Integers, {}, Narrower},
      {"IEqual", "arith.cmpi", Integers, code(Int::eq)},
      {"INotEqual", "arith.cmpi", Integers, code(Int::ne)},
      {"SLessThan", "arith.cmpi", Integers, code(Int::slt)},
      {"SLessThanEqual", "arith.cmpi", Integers, code(Int::sle)},
      {"SGreaterThan", "arith.cmpi", Integers, code(Int::sgt)},
      {"SGreaterThanEqual", "arith.cmpi", Integers, code(Int::sge)},
      {"ULessThan", "arith.cmpi", Integers, code(Int::ult)},
      {"ULessThanEqual", "arith.cmpi", Integers, code(Int::ule)},
      {"UGreaterThan", "arith.cmpi", Integers, code(Int::ugt)},
      {"UGreaterThanEqual", "arith.cmpi", Integers, code(Int::uge)},
      {"LogicalAnd", "arith.andi", Booleans},
      {"LogicalOr", "arith.ori", Booleans},
      {"LogicalNotEqual", "arith.xori", Booleans},
      {"LogicalEqual", "arith.cmpi", Booleans, code(Int::eq)},
      {"LogicalNotEqual", "arith.cmpi", Booleans, code(Int::ne)},
      {"FAdd", "arith.addf", Floats},
      {"FSub", "arith.subf", Floats},
      {"FMul", "arith.mulf", Floats},
      {"FNegate", "arith.negf", Floats},
      {"ConvertFToS", "arith.fptosi", Floats},
      {"ConvertFToU", "arith.fptoui", Floats},
      {"GL.FAbs", "math.absf", Floats},
      {"GL.Floor", "math.floor", Floats},
      {"GL.Ceil", "math.ceil", Floats},
      {"GL.Trunc", "math.trunc", Floats},
      {"GL.RoundEven", "math.roundeven", Floats},
      {"IsNan", "math.isnan", Floats},
      {"IsInf", "math.isinf", Floats},
      {"FConvert", "arith.extf", Floats, {}, Wider},
      {"FOrdEqual", "arith.cmpf", Floats, code(Float::OEQ)},
      {"FOrdNotEqual", "arith.cmpf", Floats, code(Float::ONE)},
      {"FOrdLessThan", "arith.cmpf", Floats, code(Float::OLT)},
      {"FOrdLessThanEqual", "arith.cmpf", Floats, code(Float::OLE)},
      {"FOrdGreaterThan", "arith.cmpf", Floats, code(Float::OGT)},
      {"FOrdGreaterThanEqual", "arith.cmpf", Floats, code(Float::OGE)},
      {"FUnordEqual", "arith.cmpf", Floats, code(Float::UEQ)},
      {"FUnordNotEqual", "arith.cmpf", Floats, code(Float::UNE)},
      {"FUnordLessThan", "arith.cmpf", Floats, code(Float::ULT)},
      {"FUnordLessThanEqual", "arith.cmpf", Floats, code(Float::ULE)},
      {"FUnordGreaterThan", "arith.cmpf", Floats, code(Float::UGT)},
      {"FUnordGreaterThanEqual", "arith.cmpf", Floats, code(Float::UGE)},
  };
  return kRows;
}

bool Equivalent::fits(mlir::Operation *candidate) const {
  if (candidate->getNumOperands() == 0 || candidate->getNumResults() != 1 ||
      !llvm::all_of(candidate->getOperandTypes(), isPlain) ||
      !isPlain(candidate->getResult(0).getType()))
    return false;
  auto widthOf = [](mlir::Value value) {
    return mlir::getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  };
  mlir::Value first = candidate->getOperand(0);
  unsigned from = widthOf(first), to = widthOf(candidate->getResult(0));
  On actual = from == 1                                                       ? On::Booleans
              : mlir::isa<mlir::FloatType>(mlir::getElementTypeOrSelf(first)) ? On::Floats
                                                                              : On::Integers;
  // SPIR-V can shift by an amount of another width, and converts no number to a boolean.
  if (actual != on || widthOf(candidate->getOperands().back()) != from ||
      (to == 1 && from != 1 && !predicate && !op.starts_with("math.is")))
    return false;
  return width == Width::Any || (width == Width::Wider && to > from) ||
         (width == Width::Narrower && to < from) ||
         (width == Width::ThirtyTwo && from == 32 && to == 32);
}

bool isPlain(mlir::Type type) {
  if (auto vector = mlir::dyn_cast<mlir::VectorType>(type)) {
    if (vector.getRank() != 1 || vector.isScalable() || vector.getNumElements() < 2 ||
        vector.getNumElements() > 4)
      return false;
    type = vector.getElementType();
  }
  return type.isF16() || type.isF32() || type.isF64() ||
         (type.isInteger() &&
          llvm::is_contained({1U, 8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth()));
}

} // namespace spvrt::scf

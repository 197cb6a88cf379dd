// The core instructions that work on each component alone.

#include "ir/passes/cpu/Scalars.h"

#include "llvm/ADT/StringSwitch.h"

namespace spvrt::cpu {
namespace {

using I = arith::CmpIPredicate;
using F = arith::CmpFPredicate;
using Operands = llvm::ArrayRef<Value>;

Value comparison(ScalarBuilder &b, llvm::StringRef name, Operands x) {
  if (auto how = llvm::StringSwitch<std::optional<I>>(name)
                     .Cases({"IEqual", "LogicalEqual", "PtrEqual"}, I::eq)
                     .Cases({"INotEqual", "LogicalNotEqual", "PtrNotEqual"}, I::ne)
                     .Case("ULessThan", I::ult)
                     .Case("ULessThanEqual", I::ule)
                     .Case("UGreaterThan", I::ugt)
                     .Case("UGreaterThanEqual", I::uge)
                     .Case("SLessThan", I::slt)
                     .Case("SLessThanEqual", I::sle)
                     .Case("SGreaterThan", I::sgt)
                     .Case("SGreaterThanEqual", I::sge)
                     .Default(std::nullopt))
    return b.compare(*how, x[0], x[1]);

  bool ordered = name.consume_front("FOrd");
  if (!ordered && !name.consume_front("FUnord"))
    return {};
  return b.compare(llvm::StringSwitch<F>(name)
                       .Case("Equal", ordered ? F::OEQ : F::UEQ)
                       .Case("NotEqual", ordered ? F::ONE : F::UNE)
                       .Case("LessThan", ordered ? F::OLT : F::ULT)
                       .Case("LessThanEqual", ordered ? F::OLE : F::ULE)
                       .Case("GreaterThan", ordered ? F::OGT : F::UGT)
                       .Default(ordered ? F::OGE : F::UGE),
                   x[0], x[1]);
}

Value divide(ScalarBuilder &b, llvm::StringRef name, Value x, Value y) {
  Value zero = b.like(x, 0);
  Value defined = b.compare(I::ne, y, zero);
  if (name.front() == 'S') {
    Value lowest = b.fromBits(x.getType(), uint64_t{1} << (b.widthOf(x) - 1));
    defined =
        b.make<arith::AndIOp>(defined, b.make<arith::OrIOp>(b.compare(I::ne, y, b.like(y, -1)),
                                                            b.compare(I::ne, x, lowest)));
  }
  y = b.select(defined, y, b.like(y, 1));
  if (name.front() == 'U')
    return b.definedIf(defined, name == "UDiv" ? b.make<arith::DivUIOp>(x, y)
                                               : b.make<arith::RemUIOp>(x, y));
  if (name == "SDiv")
    return b.definedIf(defined, b.make<arith::DivSIOp>(x, y));
  if (!b.followsVulkan) {
    // That of SMod has the sign of the divisor.
    Value rest = b.make<arith::RemSIOp>(x, y);
    Value hasOtherSign = b.make<arith::AndIOp>(
        b.compare(I::slt, b.make<arith::XOrIOp>(rest, y), zero), b.compare(I::ne, rest, zero));
    return b.definedIf(defined,
                       name == "SMod" ? b.select(hasOtherSign, b.add(rest, y), rest) : rest);
  }
  // Vulkan leaves both remainders undefined for a negative operand.
  Value positive = b.compare(I::sge, b.make<arith::OrIOp>(x, y), zero);
  return b.definedIf(b.make<arith::AndIOp>(defined, positive), b.make<arith::RemSIOp>(x, y));
}

template <typename Op>
Value shift(ScalarBuilder &b, Value x, Value amount) {
  Value defined = b.compare(I::ult, amount, b.like(amount, b.widthOf(x)));
  amount = b.make<arith::AndIOp>(b.resize(amount, b.widthOf(x)), b.like(x, b.widthOf(x) - 1));
  return b.definedIf(defined, b.make<Op>(x, amount));
}

Value bitField(ScalarBuilder &b, llvm::StringRef name, Operands x) {
  unsigned width = b.widthOf(x[0]);
  Value offset = b.resize(x[x.size() - 2], 64), count = b.resize(x.back(), 64);
  Value size = b.i64(width);
  Value defined =
      b.make<arith::AndIOp>(b.compare(I::ule, b.make<arith::OrIOp>(offset, count), b.i64(127)),
                            b.compare(I::ule, b.add(offset, count), size));
  auto limited = [&](Value amount) {
    return b.resize(b.make<arith::AndIOp>(amount, b.i64(width - 1)), width);
  };
  Value spare = limited(b.subtract(size, count)), result, unchanged = b.like(x[0], 0);
  if (name == "BitFieldInsert") {
    Value mask =
        b.make<arith::ShLIOp>(b.make<arith::ShRUIOp>(b.like(x[0], -1), spare), limited(offset));
    result = b.make<arith::OrIOp>(
        b.make<arith::AndIOp>(unchanged = x[0], b.invert(mask)),
        b.make<arith::AndIOp>(b.make<arith::ShLIOp>(x[1], limited(offset)), mask));
  } else {
    Value top = b.make<arith::ShLIOp>(b.make<arith::ShRUIOp>(x[0], limited(offset)), spare);
    result = name == "BitFieldSExtract" ? b.make<arith::ShRSIOp>(top, spare)
                                        : b.make<arith::ShRUIOp>(top, spare);
  }
  return b.definedIf(defined, b.select(b.compare(I::eq, count, b.i64(0)), unchanged, result));
}

Value integer(ScalarBuilder &b, llvm::StringRef name, Type result, Operands x) {
  if (name == "UDiv" || name == "UMod" || name == "SDiv" || name == "SRem" || name == "SMod")
    return divide(b, name, x[0], x[1]);
  if (name == "SNegate")
    return b.subtract(b.like(x[0], 0), x[0]);
  if (name == "Not" || name == "LogicalNot")
    return arith::XOrIOp::create(b, x[0], b.like(x[0], -1)).getResult();
  if (name == "BitwiseAnd" || name == "LogicalAnd")
    return b.make<arith::AndIOp>(x[0], x[1]);
  if (name == "BitwiseOr" || name == "LogicalOr")
    return b.make<arith::OrIOp>(x[0], x[1]);
  if (name == "BitwiseXor")
    return b.make<arith::XOrIOp>(x[0], x[1]);
  if (name == "ShiftLeftLogical")
    return shift<arith::ShLIOp>(b, x[0], x[1]);
  if (name == "ShiftRightLogical")
    return shift<arith::ShRUIOp>(b, x[0], x[1]);
  if (name == "ShiftRightArithmetic")
    return shift<arith::ShRSIOp>(b, x[0], x[1]);
  if (name.starts_with("BitField"))
    return bitField(b, name, x);
  unsigned width = result.getIntOrFloatBitWidth();
  if (name == "BitCount")
    return b.resize(b.call("spvCountBits", b.getI64Type(), b.resize(x[0], 64)), width);
  if (name == "BitReverse")
    return b.resize(
        b.make<arith::ShRUIOp>(b.call("spvReverseBits", b.getI64Type(), b.resize(x[0], 64)),
                               b.i64(64 - width)),
        width);
  if (name == "UConvert" || name == "SConvert" || name == "ConvertUToPtr" ||
      name == "ConvertPtrToU")
    return b.resize(x[0], width, name == "SConvert");
  return {};
}

Value real(ScalarBuilder &b, llvm::StringRef name, Type result, Operands x) {
  if (name == "FDiv")
    return arith::DivFOp::create(b, x[0], x[1]);
  if (name == "FNegate")
    return arith::NegFOp::create(b, x[0]);
  if (name == "FRem" || name == "FMod")
    return b.subtract(x[0], b.multiply(x[1], b.math(name == "FRem" ? "trunc" : "floor",
                                                    real(b, "FDiv", result, x))));
  if (name == "FmaKHR")
    return b.math("fma", x);
  if (name == "FConvert")
    return b.resizeFloat(x[0], result);
  if (name == "ConvertFToU" || name == "ConvertFToS")
    return b.floatToInteger(x[0], result, name.back() == 'S');
  if (name == "ConvertSToF")
    return arith::SIToFPOp::create(b, result, x[0]);
  if (name == "ConvertUToF")
    return arith::UIToFPOp::create(b, result, x[0]);
  if (name == "IsNan")
    return b.compare(F::UNO, x[0], x[0]);
  if (name == "IsInf")
    return b.compare(F::OEQ, b.math("fabs", x[0]),
                     b.resizeFloat(b.fromBits(b.getF32Type(), 0x7F800000), x[0].getType()));
  if (name != "QuantizeToF16")
    return {};
  // What is too small for a normal half becomes zero.
  Value rounded = b.resizeFloat(b.resizeFloat(x[0], b.getF16Type()), result);
  return b.select(b.compare(F::OLT, b.math("fabs", x[0]), b.real(x[0], 0x1p-14)),
                  b.multiply(x[0], b.real(x[0], 0)), rounded);
}

} // namespace

Value emitComponent(ScalarBuilder &b, llvm::StringRef name, Type result, Operands x) {
  if (name.contains('.'))
    return emitLibraryComponent(b, name, result, x);
  if (name == "IAdd" || name == "FAdd")
    return b.add(x[0], x[1]);
  if (name == "ISub" || name == "FSub")
    return b.subtract(x[0], x[1]);
  if (name == "IMul" || name == "FMul" || name == "VectorTimesScalar" ||
      name == "MatrixTimesScalar")
    return b.multiply(x[0], x[1]);
  if (name == "Select")
    return b.select(x[0], x[1], x[2]);
  if (name == "CopyObject" || name == "CopyLogical" || name == "ExpectKHR")
    return x[0];
  if (Value value = comparison(b, name, x))
    return value;
  Value value = integer(b, name, result, x);
  return value ? value : real(b, name, result, x);
}

} // namespace spvrt::cpu

#include "ir/passes/cpu/Scalars.h"

#include "ir/passes/cpu/Passes.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

namespace spvrt::cpu {

Value ScalarBuilder::fromBits(Type type, uint64_t bits) {
  llvm::APInt value = llvm::APInt(64, bits).trunc(type.getIntOrFloatBitWidth());
  if (auto real = mlir::dyn_cast<mlir::FloatType>(type)) {
    llvm::APFloat number(real.getFloatSemantics(), value);
    if (number.isFinite())
      return arith::ConstantOp::create(*this, getFloatAttr(type, number));
    // C++ has no literal for the payload of a NaN.
    return arith::BitcastOp::create(*this, type,
                                    fromBits(getIntegerType(value.getBitWidth()), bits));
  }
  return arith::ConstantOp::create(*this, getIntegerAttr(type, value));
}

Value ScalarBuilder::real(Value model, double value) {
  return arith::ConstantOp::create(*this, getFloatAttr(model.getType(), value));
}

Value ScalarBuilder::call(llvm::StringRef name, Type result, mlir::ValueRange arguments) {
  mlir::func::FuncOp &callee = declared[name];
  if (!callee)
    callee = output.lookupSymbol<mlir::func::FuncOp>(name);
  if (!callee) {
    auto top = OpBuilder::atBlockBegin(output.getBody());
    callee = mlir::func::FuncOp::create(
        top, getUnknownLoc(), name,
        getFunctionType(arguments.getTypes(), llvm::ArrayRef(result).take_front(result ? 1 : 0)));
    callee.setPrivate();
  }
  auto op = mlir::func::CallOp::create(*this, callee, arguments);
  return result ? op.getResult(0) : nullptr;
}

Value ScalarBuilder::math(llvm::StringRef name, mlir::ValueRange arguments) {
  auto wide =
      llvm::map_to_vector(arguments, [&](Value each) { return resizeFloat(each, getF64Type()); });
  Value result = call(name, getF64Type(), wide);
  declared[name]->setAttr(kLibmAttr, getUnitAttr());
  return resizeFloat(result, arguments.front().getType());
}

Value ScalarBuilder::undefined(Type type) {
  return fromInteger(call("spvUndefined", getI64Type()), type);
}

Value ScalarBuilder::definedIf(Value condition, Value value) {
  return mlir::matchPattern(condition, mlir::m_One())
             ? value
             : select(condition, value, undefined(value.getType()));
}

Value ScalarBuilder::resize(Value integer, unsigned width, bool isSigned) {
  Type type = getIntegerType(width);
  if (width <= widthOf(integer))
    return width == widthOf(integer) ? integer : make<arith::TruncIOp>(type, integer);
  return isSigned ? make<arith::ExtSIOp>(type, integer) : make<arith::ExtUIOp>(type, integer);
}

Value ScalarBuilder::resizeFloat(Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (widthOf(value) < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(*this, type, value);
  return arith::TruncFOp::create(*this, type, value);
}

Value ScalarBuilder::toBits(Value value, unsigned width) {
  if (!value.getType().isInteger())
    value = make<arith::BitcastOp>(getIntegerType(widthOf(value)), value);
  return resize(value, width);
}

Value ScalarBuilder::fromInteger(Value bits, Type type) {
  bits = resize(bits, type.getIntOrFloatBitWidth());
  return type.isInteger() ? bits : arith::BitcastOp::create(*this, type, bits);
}

Value ScalarBuilder::floatToInteger(Value value, Type type, bool isSigned) {
  Value whole = math("trunc", resizeFloat(value, getF64Type()));
  double limit = std::ldexp(1.0, static_cast<int>(type.getIntOrFloatBitWidth()) - isSigned);
  Value fits = make<arith::AndIOp>(
      compare(arith::CmpFPredicate::OGE, whole, real(whole, isSigned ? -limit : 0)),
      compare(arith::CmpFPredicate::OLT, whole, real(whole, limit)));
  whole = select(fits, whole, real(whole, 0));
  return definedIf(fits, isSigned ? make<arith::FPToSIOp>(type, whole)
                                  : make<arith::FPToUIOp>(type, whole));
}

Value ScalarBuilder::add(Value a, Value b) {
  return a.getType().isInteger() ? make<arith::AddIOp>(a, b) : arith::AddFOp::create(*this, a, b);
}

Value ScalarBuilder::subtract(Value a, Value b) {
  return a.getType().isInteger() ? make<arith::SubIOp>(a, b) : arith::SubFOp::create(*this, a, b);
}

Value ScalarBuilder::multiply(Value a, Value b) {
  return a.getType().isInteger() ? make<arith::MulIOp>(a, b) : arith::MulFOp::create(*this, a, b);
}

Value ScalarBuilder::dot(llvm::ArrayRef<Value> a, llvm::ArrayRef<Value> b) {
  Value sum = multiply(a[0], b[0]);
  for (size_t i = 1; i < a.size(); ++i)
    sum = add(sum, multiply(a[i], b[i]));
  return sum;
}

Scalars reinterpret(ScalarBuilder &builder, llvm::ArrayRef<Value> from, llvm::ArrayRef<Type> to) {
  unsigned source = ScalarBuilder::widthOf(from.front()),
           target = to.front().getIntOrFloatBitWidth();
  Scalars result;
  for (unsigned start = 0; start < to.size() * target; start += target) {
    Value bits = builder.toBits(from[start / source], std::max(source, target));
    bits = builder.make<arith::ShRUIOp>(bits, builder.like(bits, start % source));
    for (unsigned more = source; more < target; more += source)
      bits = builder.make<arith::OrIOp>(
          bits, builder.make<arith::ShLIOp>(builder.toBits(from[(start + more) / source], target),
                                            builder.like(bits, more)));
    result.push_back(builder.fromInteger(bits, to.front()));
  }
  return result;
}

} // namespace spvrt::cpu

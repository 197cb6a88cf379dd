#include "ir/passes/kernel/Term.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

namespace spvrt::kernel {

using namespace mlir;

static Type withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

unsigned Term::width() const { return getElementTypeOrSelf(value).getIntOrFloatBitWidth(); }

bool Term::isFloat() const { return isa<FloatType>(getElementTypeOrSelf(value)); }

Term Term::like(const Operand &operand) const {
  if (operand.term)
    return *operand.term;
  Type element = getElementTypeOrSelf(value);
  TypedAttr number;
  if (isFloat())
    number = FloatAttr::get(element, operand.real);
  else
    number = IntegerAttr::get(
        element, APInt(64, operand.whole).sextOrTrunc(element.isIndex() ? 64 : width()));
  if (auto vector = dyn_cast<VectorType>(type()))
    number = DenseElementsAttr::get(vector, ArrayRef<Attribute>(number));
  return {*builder, arith::ConstantOp::create(*builder, number)};
}

Term Term::apply(StringRef name, ArrayRef<Operand> others, Type result) const {
  OperationState state(builder->getLoc(), name);
  state.addOperands(value);
  for (const Operand &other : others)
    state.addOperands(Value(like(other)));
  state.addTypes(result ? withElement(type(), result) : type());
  return {*builder, static_cast<OpBuilder *>(builder)->create(state)->getResult(0)};
}

Term Term::apply(StringRef name, const Operand &other) const { return apply(name, other, {}); }

Term Term::apply(StringRef name, Type result) const { return apply(name, {}, result); }

Term Term::resize(unsigned wanted, bool isSigned) const {
  if (wanted == width())
    return *this;
  return apply(wanted < width() ? "arith.trunci"
               : isSigned       ? "arith.extsi"
                                : "arith.extui",
               builder->getIntegerType(wanted));
}

Term Term::convert(Type element) const {
  unsigned wanted = element.getIntOrFloatBitWidth();
  return wanted == width() ? *this
                           : apply(wanted < width() ? "arith.truncf" : "arith.extf", element);
}

Term Term::bits() const { return as(builder->getIntegerType(width())); }

Term Term::as(Type element) const {
  return getElementTypeOrSelf(value) == element ? *this : apply("arith.bitcast", element);
}

Term Term::isNegative() const {
  Term whole = isFloat() ? bits() : *this;
  return {*builder,
          arith::CmpIOp::create(*builder, arith::CmpIPredicate::slt, whole, whole.like(0))};
}

Term Term::isNan() const {
  return {*builder, arith::CmpFOp::create(*builder, arith::CmpFPredicate::UNO, value, value)};
}

Terms Term::elements() const {
  auto vector = cast<VectorType>(type());
  Operation *parts = static_cast<OpBuilder *>(builder)->create(
      builder->getLoc(), builder->getStringAttr("vector.to_elements"), value,
      SmallVector<Type>(vector.getNumElements(), vector.getElementType()));
  return llvm::map_to_vector(parts->getResults(), [&](Value each) { return Term(*builder, each); });
}

Term vectorOf(Type type, ArrayRef<Term> elements) {
  ImplicitLocOpBuilder &builder = elements.front().getBuilder();
  OperationState state(builder.getLoc(), "vector.from_elements");
  llvm::append_range(state.operands, elements);
  state.addTypes(type);
  return {builder, static_cast<OpBuilder &>(builder).create(state)->getResult(0)};
}

Term operator+(Term left, const Operand &right) {
  return left.apply(left.isFloat() ? "arith.addf" : "arith.addi", right);
}
Term operator-(Term left, const Operand &right) {
  return left.apply(left.isFloat() ? "arith.subf" : "arith.subi", right);
}
Term operator*(Term left, const Operand &right) {
  return left.apply(left.isFloat() ? "arith.mulf" : "arith.muli", right);
}
Term operator/(Term left, const Operand &right) {
  return left.apply(left.isFloat() ? "arith.divf" : "arith.divui", right);
}
Term operator%(Term left, const Operand &right) { return left.apply("arith.remui", right); }
Term operator&(Term left, const Operand &right) { return left.apply("arith.andi", right); }
Term operator|(Term left, const Operand &right) { return left.apply("arith.ori", right); }
Term operator^(Term left, const Operand &right) { return left.apply("arith.xori", right); }
Term operator<<(Term left, const Operand &right) { return left.apply("arith.shli", right); }
Term operator>>(Term left, const Operand &right) { return left.apply("arith.shrui", right); }
Term operator-(Term term) {
  return term.isFloat() ? term.apply("arith.negf") : term.like(0) - term;
}
Term operator~(Term term) { return term ^ -1; }

using Real = arith::CmpFPredicate;
using Whole = arith::CmpIPredicate;

static Term compare(Term left, const Operand &right, Real real, Whole whole) {
  ImplicitLocOpBuilder &builder = left.getBuilder();
  Value other = left.like(right);
  return {builder, left.isFloat() ? Value(arith::CmpFOp::create(builder, real, left, other))
                                  : arith::CmpIOp::create(builder, whole, left, other)};
}

Term operator==(Term left, const Operand &right) {
  return compare(left, right, Real::OEQ, Whole::eq);
}
Term operator!=(Term left, const Operand &right) {
  return compare(left, right, Real::UNE, Whole::ne);
}
Term operator<(Term left, const Operand &right) {
  return compare(left, right, Real::OLT, Whole::ult);
}
Term operator<=(Term left, const Operand &right) {
  return compare(left, right, Real::OLE, Whole::ule);
}
Term operator>(Term left, const Operand &right) {
  return compare(left, right, Real::OGT, Whole::ugt);
}
Term operator>=(Term left, const Operand &right) {
  return compare(left, right, Real::OGE, Whole::uge);
}

Term select(Term condition, const Operand &yes, const Operand &no) {
  Term model = yes.term ? *yes.term : *no.term;
  Value first = model.like(yes), second = model.like(no);
  ImplicitLocOpBuilder &builder = condition.getBuilder();
  return {builder, arith::SelectOp::create(builder, condition, first, second)};
}

Terms repeat(Term end, uint64_t step, ArrayRef<Term> initial,
             function_ref<Terms(Term, ArrayRef<Term>)> body) {
  ImplicitLocOpBuilder &builder = end.getBuilder();
  auto termsOf = [&](ValueRange values) {
    return Terms(llvm::map_range(values, [&](Value each) { return Term(builder, each); }));
  };
  Value start = end.like(0), stride = end.like(step);
  auto loop = scf::ForOp::create(builder, start, end, stride, SmallVector<Value>(initial));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  Terms next = body({builder, loop.getInductionVar()}, termsOf(loop.getRegionIterArgs()));
  scf::YieldOp::create(builder, SmallVector<Value>(ArrayRef(next)));
  return termsOf(loop.getResults());
}

SmallVector<SmallVector<int64_t>> positionsIn(ArrayRef<int64_t> shape) {
  SmallVector<SmallVector<int64_t>> all{{}};
  for (int64_t size : shape) {
    SmallVector<SmallVector<int64_t>> longer;
    for (const SmallVector<int64_t> &head : all)
      for (int64_t i = 0; i < size; ++i)
        longer.emplace_back(head).push_back(i);
    all = std::move(longer);
  }
  return all;
}

} // namespace spvrt::kernel

#pragma once

#include "mlir/IR/Builders.h"

#include <concepts>

namespace spvrt::kernel {

struct Operand;
class Term;
using Terms = llvm::SmallVector<Term, 3>;

/// A value of an integer or float type, or a vector of such, whose operators build arith ops.
/// Integers count as unsigned, and comparisons of floats are those of C.
class Term {
public:
  Term(mlir::ImplicitLocOpBuilder &builder, mlir::Value value) : builder(&builder), value(value) {}

  operator mlir::Value() const { return value; } // NOLINT(google-explicit-constructor)
  mlir::ImplicitLocOpBuilder &getBuilder() const { return *builder; }
  mlir::Type type() const { return value.getType(); }
  /// Of an element.
  unsigned width() const;
  bool isFloat() const;

  /// A term as it is, or a number as a constant of this term's type.
  Term like(const Operand &operand) const;
  /// The op `name` on this term and `others`. Its elements have the type `result`, or else ours.
  Term apply(llvm::StringRef name, llvm::ArrayRef<Operand> others, mlir::Type result = {}) const;
  Term apply(llvm::StringRef name, const Operand &other) const;
  Term apply(llvm::StringRef name, mlir::Type result = {}) const;

  /// An integer, extended or truncated.
  Term resize(unsigned width, bool isSigned = false) const;
  /// A float, extended or rounded.
  Term convert(mlir::Type element) const;
  /// The integer with the same bits, and the way back.
  Term bits() const;
  Term as(mlir::Type element) const;

  /// Whether the sign bit is set.
  Term isNegative() const;
  Term isNan() const;

  /// Of a vector, in row-major order.
  Terms elements() const;

private:
  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

/// A term, or a number that takes the type of the term beside it.
struct Operand {
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(Term term) : term(term) {}
  Operand(std::integral auto number) : whole(number), real(static_cast<double>(number)) {}
  Operand(double number) : real(number) {}
  // NOLINTEND(google-explicit-constructor)

  std::optional<Term> term;
  uint64_t whole = 0;
  double real = 0;
};

Term operator+(Term left, const Operand &right);
Term operator-(Term left, const Operand &right);
Term operator*(Term left, const Operand &right);
Term operator/(Term left, const Operand &right);
Term operator%(Term left, const Operand &right);
Term operator&(Term left, const Operand &right);
Term operator|(Term left, const Operand &right);
Term operator^(Term left, const Operand &right);
Term operator<<(Term left, const Operand &right);
Term operator>>(Term left, const Operand &right);
Term operator==(Term left, const Operand &right);
Term operator!=(Term left, const Operand &right);
Term operator<(Term left, const Operand &right);
Term operator<=(Term left, const Operand &right);
Term operator>(Term left, const Operand &right);
Term operator>=(Term left, const Operand &right);
Term operator-(Term term);
Term operator~(Term term);

/// At least one of `yes` and `no` is a term.
Term select(Term condition, const Operand &yes, const Operand &no);

/// A vector of `type` with these elements in row-major order.
Term vectorOf(mlir::Type type, llvm::ArrayRef<Term> elements);

/// An `scf.for` from 0 to below `end`, which carries `initial` through `body`.
Terms repeat(Term end, uint64_t step, llvm::ArrayRef<Term> initial,
             llvm::function_ref<Terms(Term counter, llvm::ArrayRef<Term> carried)> body);

/// Every position in a shape, in row-major order. A scalar has one, which is empty.
llvm::SmallVector<llvm::SmallVector<int64_t>> positionsIn(llvm::ArrayRef<int64_t> shape);

} // namespace spvrt::kernel

#pragma once

#include "ir/passes/kernel/Term.h"

#include "mlir/IR/PatternMatch.h"

namespace spvrt::kernel {

/// One op on scalars. An `index` has become an integer.
struct Site {
  mlir::Operation *op;
  Terms operands;
  /// That of the first result.
  mlir::Type type;

  Term operator[](size_t index) const { return operands[index]; }
  /// The same op, without its flags, on other operands.
  Term redo(llvm::ArrayRef<Term> others, mlir::Type result) const;
};

/// A pattern that says elementwise ops in terms of simpler ones. It takes an op on vectors apart,
/// so that its rules see only scalars. Of the rules for an op, the first that applies is used.
class Expansions : public mlir::RewritePattern {
public:
  using Expand = Terms (*)(const Site &);
  using Applies = std::function<bool(mlir::Operation *)>;

  Expansions(mlir::MLIRContext *context, unsigned indexWidth)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/10, context), indexWidth(indexWidth) {}

  /// Without `applies`, the rule always does.
  template <typename... Ops>
  void add(Expand expand, const Applies &applies = {}) {
    (rules[Ops::getOperationName()].push_back({expand, applies}), ...);
  }

  mlir::LogicalResult matchAndRewrite(mlir::Operation *op,
                                      mlir::PatternRewriter &rewriter) const override;

  const unsigned indexWidth;

private:
  struct Rule {
    Expand expand;
    Applies applies;
  };
  llvm::StringMap<llvm::SmallVector<Rule, 2>> rules;
};

/// The results of an elementwise op on vectors, from one op for each element.
Terms unroll(mlir::Operation *op, mlir::ImplicitLocOpBuilder &builder);

/// Whether an integer, or a vector's, is narrower than 64 bits and neither a boolean nor a type of
/// C or SPIR-V. It is then kept in an integer of `carrierWidth`.
bool isCarried(mlir::Type type);
/// Also if it has 8 or 16 bits, and the target of `user` lacks the capability for those.
bool isCarried(mlir::Type type, mlir::Operation *user);
/// Whether the target of `user` lacks `Float16`. An `f16` is then kept like an `i16` with its bits.
bool carriesHalves(mlir::Operation *user);
constexpr unsigned carrierWidth(unsigned width) { return width <= 32 ? 32 : 64; }

// These two make only ops of arith and scf, from ops of arith.

/// Leaves booleans and carried integers only in constants, selections, bitwise ops, `extui` and
/// `trunci`, and expands the ops with two results.
void addIntegerExpansions(Expansions &expansions, mlir::RewritePatternSet &patterns);

/// Rounding modes, the exact remainder, and the extremes that order the zeros.
void addFloatExpansions(Expansions &expansions);

/// Functions of the math dialect, where SPIR-V has no instruction, or leaves results undefined.
void addFunctionExpansions(Expansions &expansions);

/// Leaves carried halves only in constants, selections and bitcasts. It must come before those
/// of functions.
void addHalfExpansions(Expansions &expansions, mlir::RewritePatternSet &patterns);

/// A rule for `f16` that computes in `f32`.
Terms viaSingle(const Site &site);
bool isOfHalves(mlir::Operation *op);

} // namespace spvrt::kernel

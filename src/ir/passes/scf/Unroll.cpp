// `spvx-unroll`. Upstream has the transformation for `scf.for`, but no pass that applies it.

#include "ir/passes/scf/Form.h"
#include "spvrt/Mlir.h"

#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/Pass/Pass.h"

namespace spvrt::scf {
namespace {

using mlir::scf::ForOp;

/// Upstream reads constant bounds as signed, and multiplies the step in the counter's own type.
bool isCountedRight(ForOp loop) {
  mlir::Type type = loop.getStep().getType();
  auto isHuge = [](mlir::Value bound) {
    std::optional<llvm::APInt> bits = constantOf(bound);
    return bits && bits->isNegative();
  };
  return (type.isIndex() || type.getIntOrFloatBitWidth() >= 32) &&
         !(loop.getUnsignedCmp() && (isHuge(loop.getLowerBound()) || isHuge(loop.getUpperBound())));
}

struct UnrollPass : mlir::PassWrapper<UnrollPass, mlir::OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(UnrollPass)
  UnrollPass() = default;
  UnrollPass(const UnrollPass &other) : PassWrapper(other) {}

  llvm::StringRef getName() const override { return getArgument(); }
  llvm::StringRef getArgument() const override { return "spvx-unroll"; }
  llvm::StringRef getDescription() const override { return "Unroll each innermost scf.for"; }
  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    registerKernelDialects(registry);
  }

  void runOnOperation() override {
    if (factor == 0) {
      getOperation()->emitError("spvx-unroll needs a factor of at least 1");
      return signalPassFailure();
    }
    llvm::SmallVector<ForOp> innermost;
    getOperation()->walk([&](ForOp loop) {
      // Inner loops come first.
      if (innermost.empty() || !loop->isAncestor(innermost.back()))
        innermost.push_back(loop);
    });
    for (ForOp loop : innermost)
      if (isCountedRight(loop))
        (void)mlir::loopUnrollByFactor(loop, factor); // A loop that it refuses stays as it is.
  }

  Option<unsigned> factor{*this, "factor", llvm::cl::desc("Copies of the body in each trip"),
                          llvm::cl::init(4)};
};

} // namespace

void registerUnrollPass() { mlir::PassRegistration<UnrollPass>(); }

} // namespace spvrt::scf

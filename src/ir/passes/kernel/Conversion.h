#pragma once

#include "mlir/Transforms/DialectConversion.h"

namespace spvrt::kernel {

/// Converts `Op` to what `build` makes of its converted operands and result type, unless that is
/// null. It comes before upstream's patterns.
template <typename Op, typename Build>
void addConversion(const mlir::TypeConverter &converter, mlir::RewritePatternSet &patterns, Build) {
  struct Pattern : mlir::OpConversionPattern<Op> {
    using mlir::OpConversionPattern<Op>::OpConversionPattern;
    mlir::LogicalResult matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                                        mlir::ConversionPatternRewriter &rewriter) const override {
      mlir::Type type = this->getTypeConverter()->convertType(op.getType());
      mlir::Value result = type ? Build()(op, adaptor.getOperands(), type, rewriter) : nullptr;
      if (result)
        rewriter.replaceOp(op, result);
      return mlir::success(result != nullptr);
    }
  };
  patterns.add<Pattern>(converter, patterns.getContext(), /*benefit=*/10);
}

/// An op by its name, at the location of `op`.
inline mlir::Value instruction(mlir::OpBuilder &builder, mlir::Operation *op, llvm::StringRef name,
                               mlir::ValueRange operands, mlir::Type type,
                               llvm::ArrayRef<mlir::NamedAttribute> attributes = {}) {
  return builder.create(op->getLoc(), builder.getStringAttr(name), operands, type, attributes)
      ->getResult(0);
}

} // namespace spvrt::kernel

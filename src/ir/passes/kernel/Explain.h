#pragma once

#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Transforms/DialectConversion.h"

namespace spvrt::kernel {

/// Says why an op was not converted, as a clause. An empty one leaves that to another op.
using Explain = llvm::function_ref<std::string(mlir::Operation *)>;

/// A full conversion whose error gives the reason. That is what `ofCreated` says of an illegal op
/// that a pattern has made of the op at fault, or else what `ofOriginal` says of the latter.
mlir::LogicalResult convertOrExplain(mlir::Operation *root, const mlir::ConversionTarget &target,
                                     mlir::RewritePatternSet patterns, Explain ofOriginal,
                                     Explain ofCreated);

/// What a SPIR-V op needs and `target` lacks.
std::string explainRequirements(mlir::Operation *op, const mlir::spirv::TargetEnv &target);

/// Why an op has no lowering to SPIR-V.
std::string explainOp(mlir::Operation *op, const mlir::TypeConverter &converter,
                      const mlir::spirv::TargetEnv &target);

} // namespace spvrt::kernel

#pragma once

#include "spirv/binary/StatedSubgroups.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "mlir/Transforms/DialectConversion.h"

namespace spvrt::kernel {

/// The size of subgroups that a kernel or its target names. `target` is null if there is none.
std::optional<uint32_t> namedSubgroupSize(mlir::gpu::GPUFuncOp kernel,
                                          mlir::spirv::TargetEnvAttr target);

/// The sizes of subgroups with which a kernel and its callees compute what they say. It is an
/// error if they need more lanes than are named.
mlir::FailureOr<binary::SubgroupSizes> findSubgroupSizes(mlir::gpu::GPUFuncOp kernel,
                                                         mlir::spirv::TargetEnvAttr target);

/// Leaves of the subgroup ops only shuffles whose flag is unused, and reductions of scalars over
/// adjacent lanes. Neither then depends on the size of a subgroup at compile time.
void expandSubgroupOps(mlir::Operation *module);

/// Converts those shuffles.
void populateShuffleConversion(const mlir::TypeConverter &converter,
                               mlir::RewritePatternSet &patterns);

} // namespace spvrt::kernel

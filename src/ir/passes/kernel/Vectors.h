#pragma once

#include "mlir/Transforms/DialectConversion.h"

namespace spvrt::kernel {

/// SPIR-V's vectors have one dimension and at most four elements. This converts any other to an
/// array of its elements in row-major order, and takes the ops on it apart into scalar ones.
/// It also takes apart each load and store of a vector, for which upstream would cast a pointer.
///
/// `refused` is set after an error on an op that it cannot take apart. The conversion's result is
/// then worthless.
void populateWideVectorConversion(mlir::TypeConverter &converter, mlir::RewritePatternSet &patterns,
                                  bool &refused);

} // namespace spvrt::kernel

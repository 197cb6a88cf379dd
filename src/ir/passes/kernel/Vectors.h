#pragma once

#include "mlir/Transforms/DialectConversion.h"

namespace spvrt::kernel {

/// Whether a vector is none of SPIR-V's, which have one dimension and at most four elements.
bool isWide(mlir::Type type);

/// Converts a wide vector to an array of its elements in row-major order, and the ops that move
/// them about. Those that compute have been taken apart before.
///
/// `refused` is set after an error on an op that it cannot take apart. The conversion's result is
/// then worthless.
void populateWideVectorConversion(mlir::TypeConverter &converter, mlir::RewritePatternSet &patterns,
                                  bool &refused);

} // namespace spvrt::kernel

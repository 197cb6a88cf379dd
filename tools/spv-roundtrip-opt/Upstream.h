#pragma once

namespace mlir {
class DialectRegistry;
}

namespace spvrt {

/// Makes known MLIR's generic passes, those of the dialects that shaders and kernels are in, and
/// the conversions among these dialects.
void registerUpstreamPasses();

/// Adds the dialects that those passes lead to, and the interfaces that they look for.
void registerUpstreamExtensions(mlir::DialectRegistry &registry);

} // namespace spvrt

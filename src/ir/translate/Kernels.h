#pragma once

#include "spvrt/Core.h"

#include <string_view>

namespace spvrt {

/// Whether MLIR text or bytecode has a kernel that `exportModule` would lower.
bool holdsKernel(std::string_view mlir);

/// The same module as bytecode, whose ops have no place but their locations.
Result<std::string> toBytecode(std::string_view mlir, std::string_view name);

} // namespace spvrt

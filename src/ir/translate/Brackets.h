#pragma once

#include "spvrt/Core.h"

#include <string_view>

namespace spvrt {

/// How deep the brackets of MLIR text may nest. Control flow at SPIR-V's limit takes one level for
/// each construct, and two in the SCF form.
constexpr size_t kMaxBracketDepth = 2304;

/// Refuses text that nests deeper, on which MLIR's recursive parser would overflow the stack.
Result<> checkBracketDepth(std::string_view text, std::string_view name);

} // namespace spvrt

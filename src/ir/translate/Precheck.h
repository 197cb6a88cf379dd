#pragma once

#include "spvrt/Core.h"

#include <string_view>

namespace spvrt {

/// How deep the brackets of MLIR text may nest. Control flow at SPIR-V's limit takes one level for
/// each construct, and two in the SCF form.
constexpr size_t kMaxBracketDepth = 2304;

/// Refuses text on which MLIR's parser would crash: it overflows the stack on deeper nesting, and
/// takes any value of a `spirv.ExecutionMode` for an integer.
Result<> checkForParser(std::string_view text, std::string_view name);

} // namespace spvrt

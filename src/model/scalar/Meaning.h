#pragma once

#include "model/scalar/Operations.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.hpp11>

// What the instructions that work component by component mean, in scalar operations.

namespace spvrt::scalar {

/// Builds one component of the result, of `width` bits, from one component of each operand.
/// Nothing, and builds nothing, if the instruction is of another kind.
std::optional<Value> buildComponent(Builder &builder, spv::Op op, Width width,
                                    std::span<const Value> operands);
std::optional<Value> buildComponent(Builder &builder, GLSLstd450 op, Width width,
                                    std::span<const Value> operands);

bool isComponentwise(spv::Op op);
bool isComponentwise(GLSLstd450 op);

/// The one operation that such an instruction is, with the same operands, if it is one.
std::optional<Arithmetic> arithmeticOf(spv::Op op);
std::optional<Arithmetic> arithmeticOf(GLSLstd450 op);

} // namespace spvrt::scalar

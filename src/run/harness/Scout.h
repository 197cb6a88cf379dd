#pragma once

#include "run/harness/Shader.h"

namespace spvrt::harness {

/// The blocks of the functions that the shader can call.
uint32_t countBlocks(const Shader &shader);

/// A copy of the shader that fills the buffer described by plan::Scout, at `binding` of set 0. Once
/// an invocation has used up its budget of iterations, each loop header returns from its function.
Words makeScout(const Shader &shader, uint32_t binding);

} // namespace spvrt::harness

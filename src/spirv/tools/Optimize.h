#pragma once

#include "spvrt/Spirv.h"

namespace spvrt {

/// Applies flags of spirv-opt, such as `-O` or `--merge-return`, and validates the result. Their
/// leading dashes may be left out. An error's message has no place.
Result<Words> optimize(WordSpan words, std::vector<std::string> flags,
                       const ValidateOptions &rules);

} // namespace spvrt

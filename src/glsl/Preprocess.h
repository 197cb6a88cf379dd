#pragma once

#include "spvrt/Glsl.h"

namespace spvrt::glsl {

/// The text that the compiler would parse, with its pragmas. Nothing if a directive is in error.
std::optional<std::string> preprocess(std::string_view text, std::string_view name,
                                      const CompileOptions &options);

} // namespace spvrt::glsl

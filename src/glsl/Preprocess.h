#pragma once

#include "spvrt/Glsl.h"

namespace spvrt::glsl {

/// The text that the compiler would parse, with its pragmas. Nothing if a directive is in error.
std::optional<std::string> preprocess(std::string_view text, std::string_view name,
                                      const CompileOptions &options);

/// Whether glslang has stopped at a name that it does not know, as it does where a macro is
/// missing.
bool isAboutUndeclaredName(std::string_view errors);

} // namespace spvrt::glsl

#pragma once

#include "spvrt/Glsl.h"

#include <map>

namespace spvrt::glsl {

struct WithLines {
  Words words;
  /// The text of each included file, by its name in `words`.
  std::map<std::string, std::string> included;
};

/// `compileGlsl`, with OpLine instructions. They count the lines of each file as an editor does,
/// whatever `#line` says.
Result<WithLines> compileWithLines(std::string_view text, std::string_view name,
                                   const CompileOptions &options);

} // namespace spvrt::glsl

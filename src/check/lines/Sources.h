#pragma once

#include "spirv/lines/LineTable.h"
#include "spvrt/Check.h"

// The lines of modules, worked out on demand and beside the modules that are judged. Where they
// cannot be, the table is empty.

namespace spvrt::lines {

/// For what `parseInput` made of the file at `path` with these options.
LineTable linesOfInput(const Input &input, const std::string &path, const InputOptions &options);

/// GLSL compiled again, with an OpLine wherever the line changes. Other input comes back as it is.
Result<Words> withLineInstructions(const Input &input, const std::string &path,
                                   const InputOptions &options);

/// For the module `words` that was compiled from a file of GLSL with these options.
LineTable linesOfGlsl(const File &file, WordSpan words, const CompileOptions &options);

/// For what `exportModule` makes of `mlir`. Locations in the file `name` are lines of `file`.
LineTable linesOfMlir(std::string_view mlir, std::string_view name, const File &file);

/// The lines of both sides of a difference, as far as they have any.
std::vector<SourceLine> linesOfDifference(const Difference &difference, const LineTable &first,
                                          const LineTable &second);

} // namespace spvrt::lines

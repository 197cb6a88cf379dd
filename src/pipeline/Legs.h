#pragma once

#include "glsl/Emit.h"
#include "support/Activity.h"
#include "support/Status.h"
#include "validate/Validate.h"

// The two legs of the trip, for a module that is valid under `rules`. Neither runs anything.

namespace spvrt {

struct MlirLeg {
  /// Empty if the leg succeeded. What was made before a failure is still there.
  std::string failure;
  std::string mlir;
  Words words;
};

/// Imports, prints, parses, verifies, exports and validates.
MlirLeg throughMlir(WordSpan words, const ValidateOptions &rules,
                    const OnActivity &onActivity = {});

struct GlslLeg {
  EntryPoint entryPoint;
  /// Skipped if SPIRV-Cross says that it has no GLSL for the module.
  Status status = Status::Pass;
  std::string reason;
  std::string glsl;
  /// The GLSL compiled again, with `main` for its entry point.
  Words words;
};

/// Emits GLSL for one entry point, compiles it and validates the result.
GlslLeg throughGlsl(WordSpan words, const ValidateOptions &rules, const EntryPoint &entryPoint,
                    const OnActivity &onActivity = {});

} // namespace spvrt

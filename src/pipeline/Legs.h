#pragma once

#include "glsl/Emit.h"
#include "support/Activity.h"
#include "support/Status.h"
#include "translate/Translate.h"
#include "validate/Validate.h"

// The two legs of the trip, for a module that is valid under `rules`. Neither runs anything.

namespace spvrt {

/// What is done to the MLIR between import and export, in this order.
struct Transforms {
  /// A pass pipeline, if any.
  std::optional<std::string> passes;
  PassOptions passOptions;
  /// Lifts control flow to SCF, and lowers it again.
  bool viaScf = false;

  bool any() const { return passes || viaScf; }
};

struct MlirLeg {
  /// Empty if the leg succeeded. What was made before a failure is still there.
  std::string failure;
  std::string mlir;
  /// The text after the passes, and in SCF form.
  std::string passed, lifted;
  Words words;
  /// Whether the options are at fault, and not the module.
  bool usageError = false;
};

/// Imports, prints, parses, verifies, transforms, exports and validates.
MlirLeg throughMlir(WordSpan words, const ValidateOptions &rules, const OnActivity &onActivity = {},
                    const Transforms &transforms = {});

/// Tries ever longer beginnings of the pipeline, and says after which pass `goesRight` first fails.
/// The whole pipeline is taken to fail.
std::string findFirstWrongPass(Transforms transforms,
                               const std::function<bool(const Transforms &)> &goesRight);

/// The same for one module, whose result must be valid and satisfy `isRight`.
std::string findFirstWrongPass(WordSpan words, const ValidateOptions &rules, Transforms transforms,
                               const std::function<bool(WordSpan)> &isRight,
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

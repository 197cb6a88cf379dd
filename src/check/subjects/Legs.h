#pragma once

#include "run/plan/Alternatives.h"
#include "spvrt/Check.h"

// The two legs of the round trip, for a module that is valid under `rules`. Neither runs anything,
// and each keeps what it made before a failure.

namespace spvrt {

/// What the prover tells the run about a version.
struct Proven {
  /// Set by a proof that spares the run its search.
  std::optional<run::Likeness> likeness;
  std::optional<plan::Focus> focus;
};

struct MlirLeg {
  Verdict verdict = Verdict::pass();
  std::string mlir;
  /// The text after the passes, in SCF form, and after the passes on that form. For a kernel, the
  /// last is the kernel after all passes that saw it.
  std::string passed, lifted, liftedPassed;
  Words words;
  PassEffects effects;
  Proven proven;
};

/// What the locations in a kernel call its file, once it has been through passes.
constexpr std::string_view kUnloweredName = "input.mlir";

/// A kernel asks only for the version that it needs, so passes may make that a newer one.
ValidateOptions rulesForLowered(ValidateOptions rules, WordSpan words);

/// Imports, prints, parses, verifies, transforms, exports and validates.
MlirLeg throughMlir(const Input &input, const OnActivity &onActivity, const Transforms &transforms);

struct GlslLeg {
  EntryPoint entryPoint;
  Verdict verdict = Verdict::pass();
  std::string glsl;
  /// The GLSL compiled again, with the entry point's own name.
  Words words;
  Proven proven;
};

/// The name under which `--keep` saves the GLSL of the entry point with this index.
std::string glslFileName(size_t index);

/// Emits GLSL for one entry point, compiles it, validates the result and compares its interface.
GlslLeg throughGlsl(WordSpan words, const ValidateOptions &rules, const EntryPoint &entryPoint,
                    size_t index, const OnActivity &onActivity);

/// A failure of `kind`, unless the error lies with the command or the machine.
Verdict failureOf(const Error &error, Kind kind);

} // namespace spvrt

#pragma once

#include "spvrt/Check.h"

// The two legs of the round trip, for a module that is valid under `rules`. Neither runs anything,
// and each keeps what it made before a failure.

namespace spvrt {

struct MlirLeg {
  Verdict verdict = Verdict::pass();
  std::string mlir;
  /// The text after the passes, and in SCF form.
  std::string passed, lifted;
  Words words;
};

/// Imports, prints, parses, verifies, transforms, exports and validates.
MlirLeg throughMlir(WordSpan words, const ValidateOptions &rules, const OnActivity &onActivity,
                    const Transforms &transforms);

struct GlslLeg {
  EntryPoint entryPoint;
  Verdict verdict = Verdict::pass();
  std::string glsl;
  /// The GLSL compiled again, with the entry point's own name.
  Words words;
};

/// The name under which `--keep` saves the GLSL of the entry point with this index.
std::string glslFileName(size_t index);

/// Emits GLSL for one entry point, compiles it, validates the result and compares its interface.
GlslLeg throughGlsl(WordSpan words, const ValidateOptions &rules, const EntryPoint &entryPoint,
                    size_t index, const OnActivity &onActivity);

/// A failure of `kind`, unless the error lies with the command or the machine.
Verdict failureOf(const Error &error, Kind kind);

} // namespace spvrt

#pragma once

#include "support/Words.h"
#include "validate/TargetEnv.h"

#include <optional>
#include <string>

namespace spvrt {

struct ValidateOptions {
  TargetEnv env;
  bool scalarBlockLayout = false;
};

/// What spirv-val objects to.
struct Violation {
  std::string message;
  /// The instruction at fault, counted from 1; 0 if there is none.
  size_t instruction = 0;
};

/// The first rule that the module breaks, if any.
std::optional<Violation> findViolation(WordSpan words, const ValidateOptions &options);

/// Succeeds if spirv-val accepts the module. The message has no place; the caller adds the file.
Result<> validate(WordSpan words, const ValidateOptions &options);

/// The environments that a binary may be meant for, oldest first: the Vulkan versions that take its
/// SPIR-V version, or the core rules for a kernel or a library, which no Vulkan version takes.
std::vector<TargetEnv> candidateEnvs(WordSpan words);

} // namespace spvrt

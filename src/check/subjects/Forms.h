#pragma once

#include "check/subjects/Legs.h"
#include "spvrt/Check.h"

namespace spvrt {

/// The forms that a shader took, as far as it got.
struct Forms {
  /// What a script calls it. Empty for a shader that stands alone.
  std::string name;
  Input input;
  /// The version that it is compared with, if any. Its module is then also that of `mlir`.
  std::optional<Input> second;
  MlirLeg mlir;
  std::vector<GlslLeg> glsl;
  /// The code for the CPU.
  std::string llvmIr, cpp;

  /// Writes each stage to a file in `folder`, and removes those of stages that were not reached.
  Result<> save(const std::filesystem::path &folder) const;

  /// The paths are those of `input` and of `second`.
  std::vector<report::Stage> forReport(const std::string &path,
                                       const std::string &secondPath) const;
};

} // namespace spvrt

#pragma once

#include "input/Input.h"
#include "pipeline/Legs.h"
#include "report/Report.h"

namespace spvrt {

/// The forms that a shader took, as far as it got.
struct Stages {
  Input input;
  MlirLeg mlir;
  std::vector<GlslLeg> glsl;
  /// The code for the CPU.
  std::string llvmIr, cpp;
  /// PNG files.
  std::vector<std::string> pictures;

  /// Writes each stage to a file in `folder`, and removes those of stages that were not reached.
  Result<> save(const std::filesystem::path &folder) const;

  std::vector<report::Stage> forReport() const;

  /// A picture of the input's control flow, or why there is none. Nothing if it has no branch.
  std::optional<report::Stage> controlFlow() const;
};

} // namespace spvrt

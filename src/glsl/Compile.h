#pragma once

#include "glsl/Stage.h"
#include "support/Words.h"
#include "validate/TargetEnv.h"

#include <string>
#include <vector>

namespace spvrt {

struct CompileOptions {
  ShaderStage stage = ShaderStage::Compute;
  TargetEnv env;
  /// The entry point's name in the module; `main` if empty.
  std::string entryPoint;
  std::vector<std::string> includeDirs;
  /// Each is `NAME` or `NAME=VALUE`.
  std::vector<std::string> defines;
  /// Also take GLSL that was written for OpenGL, WebGL or Shadertoy.
  bool otherDialects = true;
};

/// Compiles GLSL with glslang, and assigns the bindings and locations that are missing. The result
/// is not validated. `name` is the file's path; errors have the form `name:line: error: ...`.
Result<Words> compileGlsl(std::string_view text, std::string_view name,
                          const CompileOptions &options);

} // namespace spvrt

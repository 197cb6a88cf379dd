#pragma once

#include "spvrt/Spirv.h"

#include <filesystem>

// GLSL in, through glslang, and out, through SPIRV-Cross.

namespace spvrt {

enum class ShaderStage : uint8_t {
  Vertex,
  TessControl,
  TessEvaluation,
  Geometry,
  Fragment,
  Compute,
  RayGeneration,
  Intersection,
  AnyHit,
  ClosestHit,
  Miss,
  Callable,
  Task,
  Mesh,
};

/// glslang's file suffix for the stage, such as `frag`.
std::string_view toString(ShaderStage stage);

/// Takes `frag`, `fs`, `fragment` and the like, in any letter case.
std::optional<ShaderStage> parseStage(std::string_view name);

/// The stage that a name such as `a.frag`, `a.FS` or `a.frag.glsl` states.
std::optional<ShaderStage> stageOfPath(const std::filesystem::path &path);

/// The stage of a GLSL file, from its name, `#pragma shader_stage` or an entry point of Shadertoy.
/// It is a usage error if they say nothing, or disagree.
Result<ShaderStage> findStage(const std::filesystem::path &path, std::string_view text);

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
  /// If set, it receives the warnings, in the form `name:line: warning: ...`.
  std::vector<std::string> *warnings = nullptr;
  /// A file that is read as if it were included after `#version`, or nothing.
  std::string preamble;
};

/// Finds the stage with the macros and the include folders of `options`, which may switch pragmas
/// off.
Result<ShaderStage> findStage(const std::filesystem::path &path, std::string_view text,
                              CompileOptions options);

/// Compiles GLSL with glslang, and assigns the bindings and locations that are missing. The result
/// is not validated. `name` is the file's path; errors have the form `name:line: error: ...`.
Result<Words> compileGlsl(std::string_view text, std::string_view name,
                          const CompileOptions &options);

struct EntryPoint {
  std::string name;
  /// SPIR-V's execution model.
  uint32_t model = 0;
  /// Nothing for a model that GLSL lacks, such as Kernel.
  std::optional<ShaderStage> stage;
};

/// The entry points of a valid module, in its order.
std::vector<EntryPoint> findEntryPoints(WordSpan words);

/// Vulkan GLSL for one entry point of a valid module, from SPIRV-Cross.
///
/// The error is `Unsupported` where GLSL cannot say the module, or SPIRV-Cross declines it. Any
/// other is a fault in SPIRV-Cross, which may also crash or hang the calling process.
Result<std::string> emitGlsl(WordSpan words, const EntryPoint &entryPoint);

} // namespace spvrt

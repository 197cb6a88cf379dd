#include "pipeline/Legs.h"

#include "explain/Explain.h"
#include "glsl/Compile.h"
#include "translate/Translate.h"

namespace spvrt {
namespace {

/// GLSL may need a newer Vulkan than the module did, for the extensions that SPIRV-Cross picks.
Result<Words> recompile(const std::string &glsl, ShaderStage stage, ValidateOptions rules,
                        const OnActivity &onActivity) {
  std::string name = "output." + std::string(toString(stage));
  rules.scalarBlockLayout |= glsl.find("GL_EXT_scalar_block_layout") != std::string::npos;
  Error failure;
  int oldest = rules.env.vulkanMinor;
  for (const TargetEnv &env : vulkanEnvsFor(rules.env.spirv)) {
    if (env.vulkanMinor < oldest)
      continue;
    rules.env = env;
    announce(onActivity, "glslang");
    Result<Words> words = compileGlsl(glsl, name, {stage, env, {}, {}, {}, false});
    if (!words) {
      failure.message = "the GLSL does not compile: " + words.error().message;
      continue;
    }
    announce(onActivity, "spirv-val");
    Result<> valid = validate(*words, rules);
    if (valid)
      return words;
    failure.message = "the GLSL compiles to a module that is " + valid.error().message;
  }
  return failure;
}

} // namespace

MlirLeg throughMlir(WordSpan words, const ValidateOptions &rules, const OnActivity &onActivity) {
  MlirLeg leg;
  announce(onActivity, "the import to MLIR");
  Result<std::string> mlir = importModule(words);
  if (!mlir)
    return {"import failed: " + mlir.error().message};
  leg.mlir = std::move(*mlir);

  announce(onActivity, "the export from MLIR");
  Result<Words> exported = exportModule(leg.mlir, "module.mlir");
  if (!exported) {
    leg.failure = "export failed: " + exported.error().message;
    return leg;
  }
  leg.words = std::move(*exported);

  announce(onActivity, "spirv-val");
  if (Result<> valid = validate(leg.words, rules); !valid)
    leg.failure = "the exported module is " + valid.error().message +
                  explainViolations(leg.words, {"output.spv"});
  return leg;
}

GlslLeg throughGlsl(WordSpan words, const ValidateOptions &rules, const EntryPoint &entryPoint,
                    const OnActivity &onActivity) {
  GlslLeg leg{entryPoint};
  announce(onActivity, "SPIRV-Cross");
  Result<std::string> glsl = emitGlsl(words, entryPoint);
  if (glsl)
    leg.glsl = std::move(*glsl);
  Result<Words> compiled =
      glsl ? recompile(leg.glsl, *entryPoint.stage, rules, onActivity) : glsl.error();
  if (compiled) {
    leg.words = std::move(*compiled);
  } else {
    leg.status = compiled.error().kind == ErrorKind::Unsupported ? Status::Skipped : Status::Fail;
    leg.reason = compiled.error().message;
  }
  return leg;
}

} // namespace spvrt

#include "check/subjects/Legs.h"

#include "spirv/explain/Explain.h"
#include "support/Format.h"

namespace spvrt {
namespace {

/// GLSL may need a newer Vulkan than the module did, for the extensions that SPIRV-Cross picks.
Result<Words> recompile(const std::string &glsl, ShaderStage stage, ValidateOptions rules,
                        const OnActivity &onActivity) {
  std::string name = formatted("output.{}", toString(stage));
  rules.scalarBlockLayout |= glsl.find("GL_EXT_scalar_block_layout") != std::string::npos;
  Error failure;
  int oldest = rules.env.vulkanMinor;
  for (const TargetEnv &env : vulkanEnvsFor(rules.env.spirv)) {
    if (env.vulkanMinor < oldest)
      continue;
    rules.env = env;
    announce(onActivity, "glslang");
    Result<Words> words =
        compileGlsl(glsl, name, {.stage = stage, .env = env, .otherDialects = false});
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

MlirLeg throughMlir(WordSpan words, const ValidateOptions &rules, const OnActivity &onActivity,
                    const Transforms &transforms) {
  MlirLeg leg;
  announce(onActivity, "the import to MLIR");
  Result<std::string> mlir = importModule(words);
  if (!mlir)
    return {Verdict::fail(Kind::ImportFailed, "import failed: " + mlir.error().message)};
  leg.mlir = std::move(*mlir);

  const std::string *text = &leg.mlir;
  std::string_view name = "module.mlir";
  auto advance = [&](Result<std::string> result, std::string &stage, std::string_view stageName) {
    if (!result) {
      leg.verdict = failureOf(result.error(), Kind::TransformFailed);
      return false;
    }
    text = &(stage = std::move(*result));
    name = stageName;
    return true;
  };
  if (transforms.passes) {
    announce(onActivity, "the passes");
    if (!advance(runPasses(*text, name, *transforms.passes, transforms.passOptions), leg.passed,
                 "passed.mlir"))
      return leg;
  }
  if (transforms.viaScf) {
    announce(onActivity, "the lifting to SCF");
    if (!advance(liftModule(*text, name), leg.lifted, "lifted.mlir"))
      return leg;
  }

  announce(onActivity, "the export from MLIR");
  Result<Words> exported = exportModule(*text, name);
  if (!exported) {
    leg.verdict = Verdict::fail(Kind::ExportFailed, "export failed: " + exported.error().message);
    return leg;
  }
  leg.words = std::move(*exported);

  announce(onActivity, "spirv-val");
  if (Result<> valid = validate(leg.words, rules); !valid)
    leg.verdict = Verdict::fail(Kind::InvalidOutput,
                                formatted("the exported module is {}{}", valid.error().message,
                                          explainViolations(leg.words, {"output.spv"})));
  return leg;
}

GlslLeg throughGlsl(WordSpan words, const ValidateOptions &rules, const EntryPoint &entryPoint,
                    const OnActivity &onActivity) {
  GlslLeg leg{entryPoint};
  announce(onActivity, "SPIRV-Cross");
  Result<std::string> glsl = emitGlsl(words, entryPoint);
  if (!glsl) {
    const auto &[kind, message] = glsl.error();
    leg.verdict = kind == ErrorKind::Unsupported ? Verdict::skipped(Kind::Unsupported, message)
                                                 : Verdict::fail(Kind::GlslNotEmitted, message);
    return leg;
  }
  leg.glsl = std::move(*glsl);
  if (Result<Words> compiled = recompile(leg.glsl, *entryPoint.stage, rules, onActivity))
    leg.words = std::move(*compiled);
  else
    leg.verdict = Verdict::fail(Kind::InvalidGlsl, compiled.error().message);
  return leg;
}

Verdict failureOf(const Error &error, Kind kind) {
  bool isUsage = error.kind == ErrorKind::Usage || error.kind == ErrorKind::System;
  return Verdict::fail(isUsage ? Kind::UsageError : kind, error.message);
}

} // namespace spvrt

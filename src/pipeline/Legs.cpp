#include "pipeline/Legs.h"

#include "explain/Explain.h"
#include "glsl/Compile.h"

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

MlirLeg throughMlir(WordSpan words, const ValidateOptions &rules, const OnActivity &onActivity,
                    const Transforms &transforms) {
  MlirLeg leg;
  announce(onActivity, "the import to MLIR");
  Result<std::string> mlir = importModule(words);
  if (!mlir)
    return {"import failed: " + mlir.error().message};
  leg.mlir = std::move(*mlir);

  const std::string *text = &leg.mlir;
  std::string_view name = "module.mlir";
  auto advance = [&](Result<std::string> result, std::string &stage, std::string_view stageName) {
    if (!result) {
      leg.failure = result.error().message;
      leg.usageError = result.error().kind == ErrorKind::Usage;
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

std::string findFirstWrongPass(WordSpan words, const ValidateOptions &rules, Transforms transforms,
                               const std::function<bool(WordSpan)> &isRight,
                               const OnActivity &onActivity) {
  return findFirstWrongPass(std::move(transforms), [&](const Transforms &beginning) {
    MlirLeg leg = throughMlir(words, rules, onActivity, beginning);
    return leg.failure.empty() && isRight(leg.words);
  });
}

std::string findFirstWrongPass(Transforms transforms,
                               const std::function<bool(const Transforms &)> &goesRight) {
  std::vector<std::string> passes = splitPipeline(*transforms.passes);
  transforms.passes = "";
  size_t count = 0;
  for (; count < passes.size() && goesRight(transforms); ++count)
    transforms.passes->append(count == 0 ? "" : ",").append(passes[count]);
  if (count == 0)
    return "it goes wrong without any pass too";
  return "it first goes wrong after '" + passes[count - 1] + "', pass " + std::to_string(count) +
         " of " + std::to_string(passes.size());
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

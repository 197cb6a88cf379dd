// The trip through MLIR, with the passes and the lifting that the user asked for.

#include "check/input/MlirPlace.h"
#include "check/subjects/Legs.h"
#include "spirv/explain/Explain.h"
#include "support/Format.h"

namespace spvrt {
namespace {

/// A lifted module lies within the root, where `spirv.func(pass)` would find no function.
std::string onLiftedModule(std::string_view pipeline) {
  std::string passes;
  for (const std::string &pass : splitPipeline(pipeline))
    passes += (passes.empty() ? "" : ",") + pass;
  return passes.empty() ? "" : formatted("builtin.module(builtin.module({}))", passes);
}

/// Each step keeps its text in the leg, and returns false once the verdict is a failure.
class Trip {
public:
  Trip(const Input &input, const OnActivity &onActivity, const Transforms &transforms)
      : input(input), onActivity(onActivity), transforms(transforms) {}

  MlirLeg run() && {
    bool startsUnlowered = !input.unlowered.empty() && (transforms.passes || transforms.scfPasses);
    if (startsUnlowered ? transformUnlowered() && importWords(leg.words) : importWords(input.words))
      if (applyPasses(transforms.passes, leg.passed, "passed.mlir") &&
          throughScf(startsUnlowered ? std::nullopt : transforms.scfPasses))
        exportWords();
    return std::move(leg);
  }

private:
  /// Passes on arith or scf would find nothing to do in a kernel that is lowered already.
  bool transformUnlowered() {
    text = input.unlowered;
    name = kUnloweredName;
    return applyPasses(transforms.passes, leg.liftedPassed, "lifted-passed.mlir") &&
           applyPasses(transforms.scfPasses, leg.liftedPassed, "lifted-passed.mlir") &&
           exportWords();
  }

  bool importWords(WordSpan words) {
    announce(onActivity, "the import to MLIR");
    Result<std::string> mlir = importModule(words);
    leg.words.clear();
    if (!mlir)
      return fail(Kind::ImportFailed, "import failed: " + mlir.error().message);
    return advance(std::move(mlir), leg.mlir, "module.mlir");
  }

  bool applyPasses(const std::optional<std::string> &pipeline, std::string &stage,
                   std::string_view stageName) {
    if (!pipeline)
      return true;
    announce(onActivity, "the passes");
    return advance(runPasses(text, name, *pipeline, transforms.passOptions, &leg.effects), stage,
                   stageName);
  }

  bool throughScf(const std::optional<std::string> &pipeline) {
    if (!pipeline && !transforms.viaScf)
      return true;
    announce(onActivity, "the lifting to SCF");
    return advance(liftModule(text, name, {.raise = pipeline.has_value()}), leg.lifted,
                   "lifted.mlir") &&
           (!pipeline ||
            applyPasses(onLiftedModule(*pipeline), leg.liftedPassed, "lifted-passed.mlir"));
  }

  bool exportWords() {
    announce(onActivity, "the export from MLIR");
    Result<Words> exported = exportModule(text, name);
    if (!exported)
      return fail(Kind::ExportFailed, "export failed: " + exported.error().message);
    leg.words = std::move(*exported);

    announce(onActivity, "spirv-val");
    ValidateOptions rules =
        input.unlowered.empty() ? input.rules : rulesForLowered(input.rules, leg.words);
    std::optional<Violation> violation = findViolation(leg.words, rules);
    if (!violation)
      return true;
    std::optional<MlirPlace> place = findPlace(text, name, *violation);
    return fail(Kind::InvalidOutput,
                formatted("the exported module is invalid for {}: {}{}{}", rules.env.name,
                          violation->message, place ? noteOn(*place) : "",
                          explainViolations(leg.words, {"output.spv"})));
  }

  bool advance(Result<std::string> result, std::string &stage, std::string_view stageName) {
    if (!result) {
      leg.verdict = failureOf(result.error(), Kind::TransformFailed);
      return false;
    }
    text = stage = std::move(*result);
    name = stageName;
    return true;
  }

  bool fail(Kind kind, std::string reason) {
    leg.verdict = Verdict::fail(kind, std::move(reason));
    return false;
  }

  const Input &input;
  const OnActivity &onActivity;
  const Transforms &transforms;
  MlirLeg leg;
  /// The latest stage, and its name under `--keep`.
  std::string_view text, name;
};

} // namespace

ValidateOptions rulesForLowered(ValidateOptions rules, WordSpan words) {
  if (words[1] > rules.env.spirv)
    rules.env = candidateEnvs(words).front();
  return rules;
}

MlirLeg throughMlir(const Input &input, const OnActivity &onActivity,
                    const Transforms &transforms) {
  return Trip(input, onActivity, transforms).run();
}

} // namespace spvrt

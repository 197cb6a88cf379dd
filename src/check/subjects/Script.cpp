#include "check/subjects/Script.h"

#include "check/input/Rules.h"
#include "run/judge/Sources.h"
#include "spirv/tools/Optimize.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace spvrt {
namespace {

ShaderStage stageOf(const amber::AttachedShader &shader) {
  using enum ShaderStage;
  // In the order of Vulkan's stage bits.
  constexpr std::array kStages{Vertex,     TessControl, TessEvaluation, Geometry,      Fragment,
                               Compute,    Task,        Mesh,           RayGeneration, AnyHit,
                               ClosestHit, Miss,        Intersection,   Callable};
  return kStages.at(std::countr_zero<uint32_t>(shader.stage));
}

/// Makes the line numbers in a message about a shader count from the start of its script.
std::string placeInScript(std::string_view message, const amber::AttachedShader &shader) {
  std::string prefix = shader.file.string() + ":", result;
  for (std::string_view line : splitLines(message)) {
    result += result.empty() ? "" : "\n";
    if (!line.starts_with(prefix) || shader.linesBefore == 0) {
      result += line;
      continue;
    }
    uint32_t number = 0;
    line.remove_prefix(prefix.size());
    line.remove_prefix(std::from_chars(line.begin(), line.end(), number).ptr - line.begin());
    result += formatted("{}{}{}{}", prefix, number + shader.linesBefore, number ? "" : ":", line);
  }
  return result;
}

/// A script says what it requires of the device, so its shaders get no looser layout than that.
Result<> checkLayout(const Input &input, const amber::AttachedShader &shader,
                     const InputOptions &options) {
  ValidateOptions stated{input.rules.env, input.kind == InputKind::Glsl
                                              ? input.rules.scalarBlockLayout
                                              : options.scalarBlockLayout};
  if (describeLayouts(input.rules, stated).empty())
    return {};
  if (Result<> valid = validate(input.words, stated); !valid)
    return Error{ErrorKind::InvalidInput,
                 shader.file.string() + ": error: " + valid.error().message};
  return {};
}

Result<Input> compile(const amber::AttachedShader &shader, InputOptions options) {
  constexpr std::array kinds{InputKind::Glsl, InputKind::Assembly, InputKind::Binary};
  options.kind = kinds.at(static_cast<size_t>(shader.language));
  options.stage = stageOf(shader);
  options.entryPoint = shader.language == amber::Language::Glsl ? shader.entryPoint : "";
  std::vector<std::optional<TargetEnv>> envs{options.env};
  if (!shader.targetEnv.empty()) {
    Result<TargetEnv> named = parseTargetEnv(shader.targetEnv);
    if (!named)
      return Error{ErrorKind::InvalidInput,
                   shader.file.string() + ": error: " + named.error().message};
    // A script names the least that it needs, and leaves the rest to the device's extensions.
    std::vector<TargetEnv> fitting = vulkanEnvsFor(named->spirv);
    if (!fitting.empty())
      envs.assign(fitting.begin(), fitting.end());
  }

  std::optional<Error> failure;
  for (const std::optional<TargetEnv> &env : envs) {
    options.env = env;
    Result<Input> input = parseInput(shader.source, shader.file, options);
    Result<> valid = input ? checkLayout(*input, shader, options) : input.error();
    if (valid)
      return input;
    failure = failure.value_or(Error{ErrorKind::InvalidInput, valid.error().message});
  }
  return *failure;
}

std::optional<EntryPoint> findEntryPoint(WordSpan words, const amber::AttachedShader &shader) {
  for (const EntryPoint &entry : findEntryPoints(words))
    if (entry.name == shader.entryPoint && entry.stage == stageOf(shader))
      return entry;
  return std::nullopt;
}

/// Whether a script requires of the device what makes layouts valid that otherwise are not.
bool loosensLayout(const plan::Plan &plan) {
  auto loosens = [](std::string_view name) {
    return name == "VK_EXT_scalar_block_layout" || name == "scalarBlockLayout" ||
           name == "VK_KHR_uniform_buffer_standard_layout" || name == "uniformBufferStandardLayout";
  };
  return std::ranges::any_of(plan.extensions, loosens) ||
         std::ranges::any_of(plan.features, loosens);
}

/// That of the shader whose exported module, or else whose GLSL, is least like its original.
run::Likeness likenessOfAll(std::span<const Forms> forms, bool isGlsl) {
  using enum run::Likeness;
  run::Likeness all = SameProgram, otherwise = isGlsl ? Recompiled : Changed;
  for (const Forms &shader : forms) {
    const Words &words = isGlsl ? shader.glsl.front().words : shader.mlir.words;
    std::optional<run::Likeness> proved =
        (isGlsl ? shader.glsl.front().proven : shader.mlir.proven).likeness;
    if (run::findLikeness(shader.input.words, words, otherwise) == SameProgram)
      continue;
    if (!proved)
      return otherwise;
    if (all != ProvedWhereDefined)
      all = *proved;
  }
  return all;
}

} // namespace

Verdict ScriptSubject::load(std::string_view bytes, const InputOptions &options) {
  Result<amber::Script> parsed = amber::parse(bytes, path);
  if (!parsed && parsed.error().kind == ErrorKind::Unsupported)
    return unsupported.emplace(Verdict::skipped(Kind::Unsupported, parsed.error().message));
  if (parsed)
    script = std::move(*parsed);
  Result<> compiled = parsed ? compileShaders(options) : parsed.error();
  return compiled ? Verdict::pass() : Verdict::fail(Kind::InvalidInput, compiled.error().message);
}

Result<> ScriptSubject::compileShaders(InputOptions options) {
  options.waivesVulkanRules = false;
  options.scalarBlockLayout |= loosensLayout(script.plan);
  for (const amber::AttachedShader &shader : script.shaders) {
    auto failure = [&](const std::string &message) {
      return Error{ErrorKind::InvalidInput, placeInScript(message, shader)};
    };
    std::string place = shader.file.string() + ": error: ";
    Result<Input> input = compile(shader, options);
    if (!input)
      return failure(input.error().message);
    if (!shader.optimizations.empty()) {
      announce(options.onActivity, "spirv-opt");
      Result<Words> optimized = optimize(input->words, shader.optimizations, input->rules);
      if (!optimized)
        return failure(place + optimized.error().message);
      input->words = std::move(*optimized);
    }
    if (!findEntryPoint(input->words, shader))
      return failure(formatted("{}the shader '{}' has no entry point '{}' of its stage", place,
                               shader.name, shader.entryPoint));
    shaders.push_back({.name = shader.name, .input = std::move(*input)});
  }
  return {};
}

std::vector<EntryPoint> ScriptSubject::entryPoints(size_t shader) const {
  auto entry = findEntryPoint(shaders[shader].mlir.words, script.shaders[shader]);
  return entry ? std::vector{*entry} : std::vector<EntryPoint>();
}

Result<plan::Workload> ScriptSubject::makeRuns(std::span<const Forms> forms, bool withGlsl,
                                               const run::Options &) const {
  if (unsupported)
    return plan::Workload{path,
                          {"run", "expect"},
                          {{.refusal = unsupported, .candidates = {{0, "run"}, {1, "expect"}}}}};
  plan::Job job{.candidates = {{0, "run"}}, .planCount = 1, .requiredPlans = 1};
  if (withGlsl)
    job.candidates.push_back({1, "glsl_run"});
  job.expectCheck = static_cast<uint32_t>(job.candidates.size());
  job.plan = [plan = script.plan](uint32_t) { return plan; };
  if (!script.runsShaders())
    job.refusal = Verdict::skipped(Kind::NoShader, "the script runs no shader");
  for (size_t index = 0; index < forms.size(); ++index) {
    const std::string &entryPoint = script.shaders[index].entryPoint;
    job.original.push_back({forms[index].input.words, entryPoint});
    job.candidates[0].program.push_back({forms[index].mlir.words, entryPoint});
    if (withGlsl)
      job.candidates[1].program.push_back({forms[index].glsl.front().words, entryPoint});
  }
  for (plan::Candidate &version : job.candidates)
    version.likeness = likenessOfAll(forms, version.index != 0);
  plan::Workload workload{path, {"run", "expect"}, {std::move(job)}};
  if (withGlsl)
    workload.checks.insert(workload.checks.begin() + 1, "glsl_run");
  return workload;
}

} // namespace spvrt

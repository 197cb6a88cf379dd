#include "pipeline/ScriptModules.h"

#include "binary/Module.h"
#include "diff/Diff.h"
#include "support/Text.h"
#include "validate/Optimize.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace spvrt {
namespace {

using report::Check;

/// ShaderStage starts in the order of Vulkan's stage bits.
ShaderStage stageOf(const amber::Shader &shader) {
  return ShaderStage(std::countr_zero<uint32_t>(shader.stage));
}

/// Makes the line numbers in a message about a shader count from the start of its script.
std::string placeInScript(std::string_view message, const amber::Shader &shader) {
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
    result += prefix + std::to_string(number + shader.linesBefore) + (number ? "" : ":") +
              std::string(line);
  }
  return result;
}

Result<Input> compile(const amber::Shader &shader, InputOptions options) {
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
    if (input)
      return input;
    failure = failure.value_or(Error{ErrorKind::InvalidInput, input.error().message});
  }
  return *failure;
}

std::optional<EntryPoint> findEntryPoint(WordSpan words, const amber::Shader &shader) {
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

bool hasLoop(WordSpan words) {
  Result<binary::Module> module = binary::Module::parse(words);
  return !module || std::ranges::any_of(module->instructions(), [](const auto &instruction) {
    return instruction.opcode() == spv::Op::OpLoopMerge;
  });
}

} // namespace

Result<ScriptModules> ScriptModules::load(std::string_view bytes, const std::filesystem::path &path,
                                          const InputOptions &options) {
  Result<amber::Script> script = amber::parse(bytes, path);
  if (!script)
    return script.error();
  ScriptModules modules;
  modules.script = std::move(*script);
  InputOptions own = options;
  own.scalarBlockLayout |= loosensLayout(modules.script.plan);
  for (const amber::Shader &shader : modules.script.shaders) {
    auto failure = [&](const std::string &message) {
      return Error{ErrorKind::InvalidInput, placeInScript(message, shader)};
    };
    std::string place = shader.file.string() + ": error: ";
    Result<Input> input = compile(shader, own);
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
      return failure(place + "the shader '" + shader.name + "' has no entry point '" +
                     shader.entryPoint + "' of its stage");
    modules.stages.push_back({std::move(*input)});
  }
  return modules;
}

template <typename Make>
Check ScriptModules::worstOf(Make make) const {
  Check worst{"", Status::Pass};
  for (size_t index = 0; index < stages.size() && worst.status != Status::Fail; ++index)
    if (auto [status, reason] = make(index); status != Status::Pass)
      worst = {"", status, "shader '" + script.shaders[index].name + "': " + reason};
  if (stages.empty())
    return {"", Status::Skipped, "no pipeline of the script has a shader"};
  return worst;
}

Check ScriptModules::throughMlir(const OnActivity &onActivity, const Transforms &transforms) {
  return worstOf([&](size_t index) {
    Stages &own = stages[index];
    own.mlir = spvrt::throughMlir(own.input.words, own.input.rules, onActivity, transforms);
    return std::pair(own.mlir.failure.empty() ? Status::Pass : Status::Fail, own.mlir.failure);
  });
}

Check ScriptModules::compareStructure() const {
  return worstOf([&](size_t index) -> std::pair<Status, std::string> {
    auto differences = diff(stages[index].input.words, stages[index].mlir.words);
    if (!differences)
      return {Status::Fail, differences.error().message};
    if (differences->empty())
      return {Status::Pass, ""};
    return {Status::Fail, "not the same program: " + differences->front().what};
  });
}

Check ScriptModules::throughGlsl(const OnActivity &onActivity) {
  return worstOf([&](size_t index) {
    Stages &own = stages[index];
    std::optional<EntryPoint> entry = findEntryPoint(own.mlir.words, script.shaders[index]);
    if (!entry)
      return std::pair(Status::Fail, std::string("the round trip lost the entry point"));
    own.glsl = {spvrt::throughGlsl(own.mlir.words, own.input.rules, *entry, onActivity)};
    return std::pair(own.glsl[0].status, own.glsl[0].reason);
  });
}

plan::Job ScriptModules::makeJob(bool withGlsl) const {
  plan::Job job{.candidates = {{0, "run"}}, .planCount = 1, .requiredPlans = 1, .mayLoop = false};
  if (withGlsl)
    job.candidates.push_back({1, "glsl_run"});
  job.expectCheck = static_cast<uint32_t>(job.candidates.size());
  job.plan = [plan = script.plan](uint32_t) { return plan; };
  if (!script.runsShaders())
    job.refusal = {Status::Skipped, "the script runs no shader"};
  for (size_t index = 0; index < stages.size(); ++index) {
    const std::string &entryPoint = script.shaders[index].entryPoint;
    job.original.push_back({stages[index].input.words, entryPoint});
    job.candidates[0].program.push_back({stages[index].mlir.words, entryPoint});
    if (withGlsl)
      job.candidates[1].program.push_back({stages[index].glsl.front().words, "main"});
    job.mayLoop |= hasLoop(stages[index].input.words);
  }
  return job;
}

} // namespace spvrt

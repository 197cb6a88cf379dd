// The simulator gives the values that the authors of the conformance scripts expect.

#include "run/amber/Script.h"
#include "run/simulate/Simulator.h"
#include "spirv/tools/Optimize.h"
#include "spvrt/Check.h"
#include "support/Files.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <iostream>

namespace spvrt::simulate {
namespace {

namespace fs = std::filesystem;

/// About a second, after which a script counts as endless.
constexpr uint64_t kMostWork = 1'000'000'000;

/// The scripts that do what the specification forbids.
struct Faulty {
  std::string_view script, fault;
};
constexpr std::array<Faulty, 8> kFaulty{{
    // A barrier without semantics orders no memory.
    {"copy_memory_two_invocations", "data race"},
    {"copy_memory_variable_pointers", "data race"},
    // It reads the payload even where the flag is not set.
    {"release_acquire_atomic_payload", "data race"},
    // Its 15 invocations index a vector of 4.
    {"uint_umulextended", "out of range"},
    // They compare the results for infinities and NaNs.
    {"frexpstruct_1_comp", "Frexp"},
    {"frexpstruct_2_comp", "Frexp"},
    {"frexpstruct_3_comp", "Frexp"},
    {"frexpstruct_4_comp", "Frexp"},
}};

Result<Words> compile(const amber::AttachedShader &shader) {
  constexpr std::array kKinds{InputKind::Glsl, InputKind::Assembly, InputKind::Binary};
  InputOptions options;
  options.kind = kKinds.at(static_cast<size_t>(shader.language));
  options.stage = ShaderStage::Compute;
  options.scalarBlockLayout = true;
  options.entryPoint = shader.language == amber::Language::Glsl ? shader.entryPoint : "";
  // A script names the least that it needs, and leaves the rest to the device's extensions.
  std::vector<std::optional<TargetEnv>> envs(1);
  if (Result<TargetEnv> named = parseTargetEnv(shader.targetEnv)) {
    std::vector<TargetEnv> fitting = vulkanEnvsFor(named->spirv);
    envs.assign(fitting.begin(), fitting.end());
  }
  Result<Input> input = Error{ErrorKind::InvalidInput, "no Vulkan takes it"};
  for (size_t index = 0; index < envs.size() && !input; ++index) {
    options.env = envs[index];
    input = parseInput(shader.source, shader.file, options);
  }
  if (!input)
    return input.error();
  if (shader.optimizations.empty())
    return input->words;
  return optimize(input->words, shader.optimizations, input->rules);
}

/// Says what has become of the script.
std::string check(const fs::path &path, const amber::Script &script) {
  plan::Program program;
  for (const amber::AttachedShader &shader : script.shaders) {
    Result<Words> words = compile(shader);
    if (!words) // An older compiler may lack an extension.
      return "left out: " + words.error().message;
    program.push_back({std::move(*words), shader.entryPoint});
  }
  Simulator simulator(program);
  std::string verdict = "as expected";
  for (uint32_t size : plan::kSubgroupSizes) {
    Result<plan::Simulation> simulation =
        simulator.run(script.plan, {.subgroupSize = size, .mostWork = kMostWork});
    if (!simulation) {
      EXPECT_THAT(simulation.error().message, testing::HasSubstr("multisampled")) << path;
      return "left out: " + simulation.error().message;
    }
    std::string missed;
    for (const std::string &each : plan::checkExpectations(script.plan, simulation->outcome))
      missed += each.empty() ? "" : each + "\n";
    const plan::Profile &profile = simulation->profile;
    std::string fault = !profile.faults.empty()        ? profile.gravest().what
                        : !profile.neededBytes.empty() ? "a buffer is too short"
                                                       : "";
    // A script may store an undefined value that it does not look at.
    if (fault.empty() && !missed.empty() && !profile.undefined.empty())
      fault = profile.undefined[0].cause.what;
    auto known = std::ranges::find_if(
        kFaulty, [&](const Faulty &each) { return path.stem() == each.script; });
    SCOPED_TRACE(path.string() + ", with subgroups of " + std::to_string(size));
    if (known != kFaulty.end()) {
      EXPECT_THAT(fault, testing::HasSubstr(known->fault));
      verdict = missed.empty() ? "as expected, though faulty" : "faulty";
    } else {
      EXPECT_EQ(fault, "");
      EXPECT_EQ(missed.empty(), !path.string().ends_with(".expect_fail.amber")) << missed;
    }
    if (!simulation->usesSubgroups)
      break;
  }
  return verdict;
}

TEST(Conformance, ComputeScriptsGiveWhatTheyExpect) {
  fs::path folder = fs::path(SPVRT_SHARED_DIR) / "amber";
  if (!fs::is_directory(folder))
    GTEST_SKIP() << "there are no scripts in " << folder;
  std::map<std::string, int> counts;
  for (const fs::path &path : fs::recursive_directory_iterator(folder)) {
    if (path.extension() != ".amber")
      continue;
    Result<amber::Script> script = amber::parse(*readFile(path), path);
    if (script && script->runsShaders() &&
        std::ranges::all_of(script->plan.pipelines, &plan::Pipeline::isCompute))
      ++counts[check(path, *script)];
  }
  for (const auto &[verdict, count] : counts)
    std::cout << count << " " << verdict << "\n";
  EXPECT_GT(counts["as expected"], 0);
}

} // namespace
} // namespace spvrt::simulate

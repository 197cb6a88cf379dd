#include "check/subjects/Record.h"

#include "check/subjects/Launch.h"
#include "check/subjects/Script.h"
#include "run/amber/Writer.h"
#include "run/judge/Execute.h"
#include "run/judge/Runner.h"
#include "spirv/edit/Editor.h"
#include "spvrt/Spirv.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt {
namespace {

/// Amber enables only the features that a script names. These are the ones that it has names for.
void nameFeatures(plan::Plan &plan, const binary::Module &module) {
  using enum spv::Capability;
  constexpr std::pair<spv::Capability, const char *> kFeatures[] = {
      {Geometry, "geometryShader"},
      {Tessellation, "tessellationShader"},
      {Float64, "shaderFloat64"},
      {Int64, "shaderInt64"},
      {Int16, "shaderInt16"},
      {TessellationPointSize, "shaderTessellationAndGeometryPointSize"},
      {GeometryPointSize, "shaderTessellationAndGeometryPointSize"},
      {ImageGatherExtended, "shaderImageGatherExtended"},
      {ClipDistance, "shaderClipDistance"},
      {CullDistance, "shaderCullDistance"},
      {SampleRateShading, "sampleRateShading"},
      {InterpolationFunction, "sampleRateShading"},
      {MinLod, "shaderResourceMinLod"},
      {StorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat"},
      {StorageImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat"},
      {Float16, "Float16Int8Features.shaderFloat16"},
      {Int8, "Float16Int8Features.shaderInt8"},
      {StorageBuffer16BitAccess, "Storage16BitFeatures.storageBuffer16BitAccess"},
      {UniformAndStorageBuffer16BitAccess,
       "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess"},
      {StoragePushConstant16, "Storage16BitFeatures.storagePushConstant16"},
      {StorageInputOutput16, "Storage16BitFeatures.storageInputOutput16"},
      {StorageBuffer8BitAccess, "Storage8BitFeatures.storageBuffer8BitAccess"},
      {UniformAndStorageBuffer8BitAccess, "Storage8BitFeatures.uniformAndStorageBuffer8BitAccess"},
      {StoragePushConstant8, "Storage8BitFeatures.storagePushConstant8"},
      {VariablePointers, "VariablePointerFeatures.variablePointers"},
      {VariablePointersStorageBuffer, "VariablePointerFeatures.variablePointersStorageBuffer"},
      {VulkanMemoryModel, "VulkanMemoryModelFeatures.vulkanMemoryModel"},
      {VulkanMemoryModelDeviceScope, "VulkanMemoryModelFeatures.vulkanMemoryModelDeviceScope"},
  };
  for (const binary::Instruction &instruction : module.instructions())
    for (auto [capability, feature] : kFeatures)
      if (instruction.opcode() == spv::Op::OpCapability &&
          instruction.operand(0) == edit::word(capability))
        plan.features.emplace_back(feature);
}

/// Amber has a name for the KHR form of cooperative matrices alone. Before SPIR-V 1.6, their
/// pipeline must ask for full subgroups.
Result<> allowMatrices(plan::Plan &plan, plan::Stage &stage, const binary::Module &module) {
  auto type = std::ranges::find_if(module.instructions(), [](const binary::Instruction &each) {
    return each.has(binary::Trait::CooperativeMatrixType);
  });
  if (type == module.instructions().end())
    return {};
  if (type->opcode() == spv::Op::OpTypeCooperativeMatrixNV)
    return Error{ErrorKind::Unsupported,
                 "AmberScript cannot describe the matrices of VK_NV_cooperative_matrix"};
  plan.features.emplace_back("CooperativeMatrixFeaturesKHR.cooperativeMatrix");
  plan.extensions.emplace_back("VK_KHR_cooperative_matrix");
  if (module.version() < 0x10600) {
    plan.features.insert(plan.features.end(), {"SubgroupSizeControl.subgroupSizeControl",
                                               "SubgroupSizeControl.computeFullSubgroups"});
    stage.flags |= VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  return {};
}

/// Amber specializes only constants of 32 bits, so the others get their values as their defaults.
Words freezeConstants(plan::Stage &stage, const binary::Module &module) {
  edit::Editor editor(module);
  std::erase_if(stage.specializations, [&](const plan::Specialization &given) {
    for (edit::Inst &inst : editor.globals) {
      if (given.size == 4 || inst.opcode != spv::Op::OpSpecConstant ||
          editor.decoration(inst.result, spv::Decoration::SpecId) != given.id)
        continue;
      const edit::Inst &type = editor.definition(inst.type);
      bool isSigned = type.opcode == spv::Op::OpTypeInt && type.operands[1] != 0;
      uint64_t bits =
          isSigned ? plan::Scalar{plan::Scalar::Kind::Signed, static_cast<uint8_t>(given.size * 8)}
                         .toSigned(given.value)
                   : given.value;
      for (uint32_t &part : inst.operands)
        part = static_cast<uint32_t>(std::exchange(bits, bits >> 32));
    }
    return given.size != 4;
  });
  return editor.words();
}

Result<std::vector<amber::Listing>> list(const plan::Program &program) {
  std::vector<amber::Listing> listings;
  for (const plan::Module &module : program) {
    amber::Listing &listing = listings.emplace_back();
    if (module.words.empty())
      continue;
    Result<std::string> text = disassemble(module.words);
    if (!text)
      return text.error();
    listing = {*text, module.entryPoint, std::string(universalEnvFor(module.words[1]).name)};
  }
  return listings;
}

} // namespace

Result<std::string> record(const Input &input, const run::Options &options, run::Session &session) {
  Result<plan::Job> job = jobOfOneLaunch(input, options);
  if (!job)
    return job.error();
  plan::Launch launch = *job->launches->chosenLaunch();
  plan::Plan plan = job->launches->plan(launch);
  if (launch.drawIndex != 0)
    return Error{ErrorKind::Unsupported, "AmberScript cannot describe a draw with a draw index"};
  plan::Program program =
      *job->programs->prepare(plan, launch, 0, {.isPinned = options.pinFloats})->program;
  for (plan::Stage &stage : plan.pipelines.front().stages) {
    Result<binary::Module> module = binary::Module::parse(program[stage.module].words);
    if (!module)
      return module.error();
    nameFeatures(plan, *module);
    SPVRT_TRY(allowMatrices(plan, stage, *module));
    program[stage.module].words = freezeConstants(stage, *module);
  }
  Result<std::vector<amber::Listing>> listings = list(program);
  if (!listings)
    return listings.error();
  Result<std::string> text = amber::write(plan, *listings);
  if (!text)
    return text;

  // What is run is the script itself, so that it expects exactly what it does.
  ScriptSubject script("the script");
  if (Verdict loaded = script.load(*text, {.scalarBlockLayout = input.rules.scalarBlockLayout});
      !loaded.passed())
    return Error{ErrorKind::InvalidInput, loaded.reason};
  run::Runner &runner = session.runner();
  SPVRT_TRY(runner.connect(options));
  runner.beginJob();
  plan::Job recorded = script.makeRuns(script.shaders, false, {})->jobs[0];
  run::Policy policy{.reference = runner, .options = options};
  plan::Outcome outcome = run::executeSafely({recorded, policy}, {}).outcome;
  if (outcome.kind == plan::Outcome::Kind::Unsupported)
    return Error{ErrorKind::Unsupported, outcome.message};
  *text += formatted("\n# Seen on {}, {}:\n", runner.device().name, runner.device().driver);
  // A crash or a hang is worth a bug report too.
  return *text + (outcome.done() ? amber::writeExpectations(plan, script.script.plan, outcome)
                                 : "# " + outcome.message + "\n");
}

} // namespace spvrt

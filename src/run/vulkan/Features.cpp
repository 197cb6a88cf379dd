#include "run/vulkan/Features.h"

#include "run/vulkan/FeatureTables.h"
#include "spirv/binary/Module.h"
#include "support/Format.h"

#include <algorithm>
#include <cstring>

namespace spvrt::vulkan {
namespace {

/// Enabled wherever they are offered: they make out-of-range access safe, or allow things in a
/// module that no capability announces.
constexpr std::string_view kWanted =
    "robustBufferAccess robustBufferAccess2 robustImageAccess robustImageAccess2 "
    "fragmentStoresAndAtomics vertexPipelineStoresAndAtomics independentBlend imageCubeArray "
    "multiDrawIndirect drawIndirectFirstInstance sampleRateShading dualSrcBlend scalarBlockLayout "
    "uniformBufferStandardLayout subgroupSizeControl computeFullSubgroups "
    "shaderSubgroupExtendedTypes maintenance4 maintenance5 maintenance8 maintenance9 "
    "shaderZeroInitializeWorkgroupMemory vulkanMemoryModelAvailabilityVisibilityChains";

/// Features that go with a SPIR-V extension or capability, or that a Vulkan extension must agree
/// with.
constexpr std::pair<std::string_view, std::string_view> kCompanions[] = {
    {"SPV_KHR_shader_clock", "shaderSubgroupClock shaderDeviceClock"},
    {"SPV_KHR_subgroup_uniform_control_flow", "shaderSubgroupUniformControlFlow"},
    {"SPV_KHR_maximal_reconvergence", "shaderMaximalReconvergence"},
    {"SPV_KHR_terminate_invocation", "shaderTerminateInvocation"},
    {"SPV_KHR_relaxed_extended_instruction", "shaderRelaxedExtendedInstruction"},
    {"SPV_AMD_shader_early_and_late_fragment_tests", "shaderEarlyAndLateFragmentTests"},
    {"SPV_KHR_workgroup_memory_explicit_layout",
     "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout"},
    {"VulkanMemoryModel", "vulkanMemoryModelDeviceScope"},
    {"MultiView", "multiviewGeometryShader multiviewTessellationShader"},
    {"GroupNonUniformRotateKHR", "shaderSubgroupRotateClustered"},
    {"Int64ImageEXT", "shaderBufferInt64Atomics"},
    {"VariablePointers", "variablePointersStorageBuffer"},
    {"StorageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess"},
    {"CooperativeMatrixKHR", "cooperativeMatrixRobustBufferAccess"},
    {"CooperativeMatrixNV", "cooperativeMatrixRobustBufferAccess"},
    {"VK_EXT_descriptor_indexing", "descriptorIndexing"},
    {"VK_EXT_sampler_filter_minmax", "samplerFilterMinmax"},
    {"VK_EXT_shader_viewport_index_layer", "shaderOutputViewportIndex shaderOutputLayer"},
    {"VK_KHR_draw_indirect_count", "drawIndirectCount"},
    {"VK_KHR_sampler_mirror_clamp_to_edge", "samplerMirrorClampToEdge"},
    {"VK_KHR_shader_draw_parameters", "shaderDrawParameters"},
};

/// Capabilities that take a further feature in a mesh shader.
constexpr std::pair<std::string_view, std::string_view> kInMeshShaders[] = {
    {"FragmentShadingRateKHR", "primitiveFragmentShadingRateMeshShader"},
    {"MultiView", "multiviewMeshShader"},
};

std::vector<std::string_view> split(std::string_view list) {
  std::vector<std::string_view> items;
  while (!list.empty()) {
    items.push_back(list.substr(0, list.find(' ')));
    list.remove_prefix(std::min(list.size(), items.back().size() + 1));
  }
  return items;
}

/// One capability stands for atomics in buffers, shared memory and images, which are three
/// features. Empty for those that need none.
std::string featureOfAtomic(const binary::Module &module, const binary::Instruction &atomic) {
  using enum spv::Op;
  using Storage = spv::StorageClass;
  const binary::Instruction &pointer =
      *module.definition(module.definition(atomic.operand(0))->type);
  const binary::Instruction *type =
      module.definition(pointer.opcode() == OpTypePointer ? pointer.operand(1) : atomic.type);
  if (!type ||
      (type->opcode() != OpTypeFloat && (type->opcode() != OpTypeInt || type->operand(0) != 64)))
    return {};
  auto storage = Storage(pointer.operand(0));
  return formatted(
      "shader{}{}{}{}",
      storage == Storage::Image                                                      ? "Image"
      : storage == Storage::Workgroup || storage == Storage::TaskPayloadWorkgroupEXT ? "Shared"
                                                                                     : "Buffer",
      type->opcode() == OpTypeFloat ? "Float" : "Int", type->operand(0),
      atomic.opcode() == OpAtomicFAddEXT                                         ? "AtomicAdd"
      : atomic.opcode() == OpAtomicFMinEXT || atomic.opcode() == OpAtomicFMaxEXT ? "AtomicMinMax"
                                                                                 : "Atomics");
}

} // namespace

bool Needs::includes(const Needs &other) const {
  return std::includes(extensions.begin(), extensions.end(), other.extensions.begin(),
                       other.extensions.end()) &&
         std::includes(features.begin(), features.end(), other.features.begin(),
                       other.features.end());
}

void Needs::add(const Needs &other) {
  extensions.insert(other.extensions.begin(), other.extensions.end());
  features.insert(other.features.begin(), other.features.end());
  addresses |= other.addresses;
}

VkBool32 &FeatureChain::at(uint32_t structIndex, uint32_t member) {
  std::vector<uint64_t> &storage = structs[structIndex];
  if (storage.empty()) {
    storage.resize(3 + split(kFeatureStructs[structIndex].members).size() / 2);
    std::memcpy(storage.data(), &kFeatureStructs[structIndex].type, sizeof(uint32_t));
  }
  auto *header = reinterpret_cast<VkBaseOutStructure *>(storage.data());
  return reinterpret_cast<VkBool32 *>(header + 1)[member];
}

void *FeatureChain::link() {
  at(0, 0);
  for (auto entry = structs.begin(), next = std::next(entry); next != structs.end(); entry = next++)
    reinterpret_cast<VkBaseOutStructure *>(entry->second.data())->pNext =
        reinterpret_cast<VkBaseOutStructure *>(next->second.data());
  return structs.begin()->second.data();
}

Features::Features(const vk::raii::PhysicalDevice &device, uint32_t version) : version(version) {
  for (const vk::ExtensionProperties &extension : device.enumerateDeviceExtensionProperties())
    extensions.insert(extension.extensionName.data());

  Needs ignored;
  FeatureChain chain;
  std::vector<uint32_t> offered;
  for (uint32_t index = 0; index < std::size(kFeatureStructs); ++index)
    if (provide(kFeatureStructs[index].providers, ignored)) {
      offered.push_back(index);
      chain.at(index, 0);
    }
  device.getDispatcher()->vkGetPhysicalDeviceFeatures2(
      *device, static_cast<VkPhysicalDeviceFeatures2 *>(chain.link()));
  for (uint32_t index : offered)
    for (uint32_t member = countOf(split(kFeatureStructs[index].members)); member-- > 0;)
      if (chain.at(index, member))
        supported.emplace(index, member);

  auto query = [&](auto &properties) {
    vk::PhysicalDeviceProperties2 head{.pNext = &properties};
    device.getDispatcher()->vkGetPhysicalDeviceProperties2(
        *device, reinterpret_cast<VkPhysicalDeviceProperties2 *>(&head));
  };
  query(subgroup);
  if (provide("VK_VERSION_1_2 VK_KHR_shader_float_controls", ignored))
    query(floatControls);
  if (provide("VK_VERSION_1_3 VK_EXT_subgroup_size_control", ignored))
    query(sizeControl);
  if (provide("VK_EXT_mesh_shader", ignored))
    query(mesh);
  if (provide("VK_KHR_ray_tracing_pipeline", ignored))
    query(rays);
  if (provide("VK_KHR_acceleration_structure", ignored))
    query(structures);
  auto queryStages = [&](auto properties, auto member, std::string_view extension,
                         std::string_view capability) {
    if (provide(extension, ignored))
      query(properties);
    stagesWith[capability] = properties.*member;
  };
  using MatricesNv = vk::PhysicalDeviceCooperativeMatrixPropertiesNV;
  queryStages(MatricesNv(), &MatricesNv::cooperativeMatrixSupportedStages,
              "VK_NV_cooperative_matrix", "CooperativeMatrixNV");
#ifdef VK_KHR_cooperative_matrix
  using Matrices = vk::PhysicalDeviceCooperativeMatrixPropertiesKHR;
  queryStages(Matrices(), &Matrices::cooperativeMatrixSupportedStages, "VK_KHR_cooperative_matrix",
              "CooperativeMatrixKHR");
#endif
#ifdef VK_NV_cooperative_vector
  using Vectors = vk::PhysicalDeviceCooperativeVectorPropertiesNV;
  queryStages(Vectors(), &Vectors::cooperativeVectorSupportedStages, "VK_NV_cooperative_vector",
              "CooperativeVectorNV");
#endif
#ifdef VK_EXT_shader_long_vector
  if (vk::PhysicalDeviceShaderLongVectorPropertiesEXT vectors;
      provide("VK_EXT_shader_long_vector", ignored)) {
    query(vectors);
    longestVector = std::max(longestVector, vectors.maxVectorComponents);
  }
#endif
  for (bool isNv : {true, false})
    if (provide(isNv ? "VK_NV_cooperative_matrix" : "VK_KHR_cooperative_matrix", ignored))
      std::ranges::copy(queryProducts(device, isNv), std::back_inserter(products));
}

bool Features::provide(std::string_view providers, Needs &needs) const {
  std::vector<std::string_view> names = split(providers);
  for (std::string_view name : names)
    if (name.starts_with("VK_VERSION_1_") &&
        static_cast<uint32_t>(name.back() - '0') <= VK_API_VERSION_MINOR(version))
      return true;
  for (std::string_view name : names) {
    if (!extensions.contains(name))
      continue;
    if (needs.extensions.emplace(name).second)
      for (const Dependency &dependency : kDependencies)
        if (dependency.extension == name)
          for (std::string_view needed : split(dependency.needs))
            provide(needed, needs);
    return true;
  }
  return false;
}

bool Features::enable(std::string_view feature, Needs &needs, std::string_view structName) const {
  bool isOfMatrices =
      feature == "cooperativeMatrix" || feature == "cooperativeMatrixRobustBufferAccess";
  if (isOfMatrices && structName.empty())
    structName = "VkPhysicalDeviceCooperativeMatrixFeaturesKHR";
  bool isOfMeshes = feature == "meshShader" || feature == "taskShader";
  if (isOfMeshes)
    structName = "VkPhysicalDeviceMeshShaderFeaturesEXT";
  // A struct that a core version has absorbed must not be chained beside that version's struct, so
  // the first struct that is offered decides. Only vendors' structs reuse names for other things.
  bool exact = structName.ends_with("NV") || isOfMatrices || isOfMeshes ||
               (feature == "bufferDeviceAddress" && structName.ends_with("EXT"));
  for (uint32_t index = 0; index < std::size(kFeatureStructs); ++index) {
    const FeatureStruct &candidate = kFeatureStructs[index];
    if (candidate.members.find(feature) == std::string_view::npos ||
        (exact && candidate.name != structName))
      continue;
    std::vector<std::string_view> members = split(candidate.members);
    auto member =
        static_cast<uint32_t>(std::find(members.begin(), members.end(), feature) - members.begin());
    if (supported.contains({index, member}) && provide(candidate.providers, needs)) {
      needs.features.emplace(index, member);
      needs.addresses |= feature == "bufferDeviceAddress";
      return true;
    }
  }
  return false;
}

bool Features::hasProperty(std::string_view name) const {
  uint32_t bit = 0;
  for (std::string_view operation : split("BASIC VOTE ARITHMETIC BALLOT SHUFFLE SHUFFLE_RELATIVE "
                                          "CLUSTERED QUAD PARTITIONED")) {
    if (name.starts_with("VK_SUBGROUP_FEATURE_" + std::string(operation) + "_BIT"))
      return static_cast<uint32_t>(subgroup.supportedOperations) >> bit & 1;
    ++bit;
  }
  bit = 0;
  for (std::string_view stage :
       split("vertex tessellationcontrol tessellationevaluation geometry fragment compute")) {
    if (name == "subgroups in " + std::string(stage) + " shaders")
      return static_cast<uint32_t>(subgroup.supportedStages) >> bit & 1;
    ++bit;
  }
  // The members of the struct, in order.
  auto flags =
      reinterpret_cast<const char *>(&floatControls) +
      offsetof(VkPhysicalDeviceFloatControlsProperties, shaderSignedZeroInfNanPreserveFloat16);
  for (std::string_view control : split("SignedZeroInfNanPreserve DenormPreserve "
                                        "DenormFlushToZero RoundingModeRTE RoundingModeRTZ"))
    for (const char *width : {"Float16", "Float32", "Float64"}) {
      if (name == "shader" + std::string(control) + width)
        return *reinterpret_cast<const VkBool32 *>(flags);
      flags += sizeof(VkBool32);
    }
  return false;
}

void Features::enableSpirv(const std::vector<std::string_view> &names, std::string_view what,
                           Needs &needs) const {
  bool allowed = false;
  std::string missing;
  std::string_view matrixStruct;
  for (const Enabler &way : kEnablers) {
    if (std::find(names.begin(), names.end(), way.spirvName) == names.end() ||
        way.structName == "VkPhysicalDeviceBufferDeviceAddressFeaturesEXT")
      continue;
    if (way.feature == "cooperativeMatrix")
      matrixStruct = way.structName;
    if (!way.feature.empty())
      allowed |= enable(way.feature, needs, way.structName);
    else if (!allowed && (way.property.empty() || hasProperty(way.property)))
      allowed = provide(way.providers, needs);
    std::string_view detail = way.feature.empty() ? way.property : way.feature;
    if (detail.empty() || missing.find(detail) == std::string::npos)
      missing +=
          (missing.empty() ? "" : " or ") + std::string(detail.empty() ? way.providers : detail);
  }
  if (!allowed)
    throw Lacking("the " + std::string(what) + " " + std::string(names.front()) + " (" +
                  (missing.empty() ? "no Vulkan device has it" : missing) + ")");
  for (auto [name, features] : kCompanions)
    if (std::find(names.begin(), names.end(), name) != names.end())
      for (std::string_view feature : split(features))
        enable(feature, needs, matrixStruct);
}

void Features::addModule(const plan::Module &source, vk::ShaderStageFlags stage,
                         Needs &needs) const {
  Result<binary::Module> module = binary::Module::parse(source.words);
  if (!module)
    throw std::runtime_error(module.error().message);
  uint32_t minor = module->version() >> 8 & 0xFF;
  constexpr std::array<std::string_view, 3> providers{"VK_VERSION_1_2 VK_KHR_spirv_1_4",
                                                      "VK_VERSION_1_2", "VK_VERSION_1_3"};
  if (minor > 6 || (minor > 3 && !provide(providers[minor - 4], needs)))
    throw Lacking("SPIR-V 1." + std::to_string(minor));

  for (const binary::Instruction &instruction : module->instructions()) {
    if (instruction.opcode() == spv::Op::OpCapability) {
      std::vector<std::string_view> names;
      for (const binary::Enumerant &enumerant : instruction.operands[0].kind->enumerants)
        if (enumerant.value == instruction.operand(0))
          names.push_back(enumerant.name);
      enableSpirv(names, "capability", needs);
      if (names.front().starts_with("GroupNonUniform") && !(subgroup.supportedStages & stage))
        throw Lacking("subgroup operations in this stage");
      if (auto only = stagesWith.find(names.front());
          only != stagesWith.end() && !(only->second & stage))
        throw Lacking(formatted("the capability {} in this stage", names.front()));
      for (auto [capability, feature] : kInMeshShaders)
        if (names.front() == capability && (stage & vk::ShaderStageFlagBits::eMeshEXT) &&
            !enable(feature, needs))
          throw Lacking(formatted("the feature {}", feature));
    } else if (instruction.has(binary::Trait::Atomic)) {
      if (std::string feature = featureOfAtomic(*module, instruction);
          !feature.empty() && !enable(feature, needs))
        throw Lacking("the feature " + feature);
    } else if (instruction.opcode() == spv::Op::OpTypeVector) {
      if (instruction.operand(1) > longestVector)
        throw Lacking(formatted("vectors of {} components", instruction.operand(1)));
    } else if (instruction.opcode() == spv::Op::OpExtension) {
      enableSpirv({instruction.string(0)}, "extension", needs);
    } else if (instruction.opcode() == spv::Op::OpTerminateInvocation) {
      enable("shaderTerminateInvocation", needs);
    } else if (instruction.opcode() == spv::Op::OpExecutionMode) {
      std::string mode(instruction.operands[1].kind->find(instruction.operand(1))->name);
      if (mode.starts_with("Denorm") || mode.starts_with("SignedZeroInf") ||
          mode == "RoundingModeRTE" || mode == "RoundingModeRTZ") {
        std::string property = "shader" + mode + "Float" + std::to_string(instruction.operand(2));
        if (!hasProperty(property))
          throw Lacking("the property " + property);
      }
    }
  }
}

Needs Features::needsOf(const plan::Plan &plan, const plan::Program &program) const {
  Needs needs;
  std::set<uint32_t> seen;
  for (const plan::Pipeline &pipeline : plan.pipelines)
    for (const plan::Stage &stage : pipeline.stages)
      if (seen.insert(stage.module).second)
        addModule(program.at(stage.module), vk::ShaderStageFlags(stage.stage), needs);
  for (const std::string &extension : plan.extensions)
    if (!provide(extension, needs))
      throw Lacking("the extension " + extension);
  std::vector<std::string> wanted = plan.features;
  for (const plan::Pipeline &pipeline : plan.pipelines) {
    if (pipeline.stageFlags() & VK_SHADER_STAGE_TASK_BIT_EXT)
      wanted.emplace_back("taskShader");
    if (pipeline.drawsMeshes())
      wanted.emplace_back("meshShader");
    if (pipeline.tracesRays())
      wanted.insert(wanted.end(), {"rayTracingPipeline", "bufferDeviceAddress"});
  }
  if (!plan.scenes.empty())
    wanted.insert(wanted.end(), {"accelerationStructure", "bufferDeviceAddress"});
  for (const std::string &feature : wanted)
    if (!enable(feature, needs) && !hasProperty(feature))
      throw Lacking("the feature " + feature);
  for (std::string_view feature : split(kWanted))
    enable(feature, needs);
  for (auto [name, features] : kCompanions)
    if (needs.extensions.contains(std::string(name)))
      for (std::string_view feature : split(features))
        enable(feature, needs);
  return needs;
}

bool Features::offers(std::string_view feature) const {
  Needs ignored;
  return enable(feature, ignored);
}

void promoteExtensions(Words &module) {
  constexpr std::string_view from = "SPV_EXT_physical_storage_buffer", to = "SPV_KHR";
  // Only capabilities come before the extensions.
  for (size_t at = 5, count = 0; at < module.size(); at += count) {
    auto opcode = spv::Op(module[at] & 0xFFFF);
    count = std::clamp<size_t>(module[at] >> 16, 1, module.size() - at);
    if (opcode != spv::Op::OpCapability && opcode != spv::Op::OpExtension)
      return;
    if (asBytes(WordSpan(module).subspan(at + 1, count - 1)).starts_with(from))
      std::memcpy(&module[at + 1], to.data(), to.size());
  }
}

} // namespace spvrt::vulkan

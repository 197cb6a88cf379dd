// A program that gives the driver SPIR-V in all four ways, runs it, and prints a number for each.
// Its arguments are a folder with the modules, and perhaps `crash`, `fork` or `binary`.

#include <vulkan/vulkan.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <new>
#include <string>
#include <vector>

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

PFN_vkGetInstanceProcAddr getProcAddr;
VkInstance instance;
VkDevice device;
VkDescriptorSetLayout setLayout;
VkPipelineLayout layout;
std::string folder;

#define VK(name) reinterpret_cast<PFN_vk##name>(getProcAddr(instance, "vk" #name))
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

constexpr VkShaderStageFlags kStages = VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_VERTEX_BIT;
constexpr VkPushConstantRange kPushRange{kStages, 0, 8};

// A number, a float and a boolean, and an id that no module has.
struct Constants {
  int32_t scale = -3;
  float bias = 2.5F;
  VkBool32 isOn = VK_TRUE;
} const kConstants;
constexpr std::array<VkSpecializationMapEntry, 4> kEntries{
    {{0, 0, 4}, {1, 4, 4}, {2, 8, 4}, {77, 0, 4}}};
const VkSpecializationInfo kSpecialization{4, kEntries.data(), sizeof kConstants, &kConstants};

void check(VkResult result) {
  if (result != VK_SUCCESS) {
    std::fprintf(stderr, "Vulkan failed with %d\n", result);
    std::exit(1);
  }
}

VkShaderModuleCreateInfo load(const std::string &name) {
  static std::vector<std::vector<char>> files;
  std::ifstream file(folder + "/" + name + ".spv", std::ios::binary);
  const std::vector<char> &bytes =
      files.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  return {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = bytes.size(),
          .pCode = reinterpret_cast<const uint32_t *>(bytes.data())};
}

void createDevice() {
  void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
  check(loader ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED);
  getProcAddr = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
  VkApplicationInfo application{TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_4};
  VkInstanceCreateInfo instanceInfo{TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
  check(VK(CreateInstance)(&instanceInfo, nullptr, &instance));
  uint32_t one = 1;
  VkPhysicalDevice physical = nullptr;
  check(VK(EnumeratePhysicalDevices)(instance, &one, &physical));

  VkPhysicalDeviceShaderObjectFeaturesEXT objects{TYPE(PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT)};
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries{
      TYPE(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT), .pNext = &objects};
  VkPhysicalDeviceVulkan13Features v13{TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
                                       .pNext = &libraries};
  VkPhysicalDeviceVulkan14Features v14{TYPE(PHYSICAL_DEVICE_VULKAN_1_4_FEATURES), .pNext = &v13};
  VkPhysicalDeviceFeatures2 features{TYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &v14};
  VK(GetPhysicalDeviceFeatures2)(physical, &features);
  float priority = 1;
  VkDeviceQueueCreateInfo queue{TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                .pQueuePriorities = &priority};
  std::array extensions{VK_EXT_SHADER_OBJECT_EXTENSION_NAME, VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
                        VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME};
  VkDeviceCreateInfo info{TYPE(DEVICE_CREATE_INFO),
                          .pNext = &features,
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = &queue,
                          .enabledExtensionCount = extensions.size(),
                          .ppEnabledExtensionNames = extensions.data()};
  check(VK(CreateDevice)(physical, &info, nullptr, &device));

  VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, kStages};
  VkDescriptorSetLayoutCreateInfo set{TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                      .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT,
                                      .bindingCount = 1, .pBindings = &binding};
  check(VK(CreateDescriptorSetLayout)(device, &set, nullptr, &setLayout));
  VkPipelineLayoutCreateInfo whole{TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
                                   .pSetLayouts = &setLayout, .pushConstantRangeCount = 1,
                                   .pPushConstantRanges = &kPushRange};
  check(VK(CreatePipelineLayout)(device, &whole, nullptr, &layout));
}

VkPipeline createCompute(VkShaderModule module, const void *chain) {
  VkComputePipelineCreateInfo info{TYPE(COMPUTE_PIPELINE_CREATE_INFO),
                                   .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                             .pNext = chain, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .module = module, .pName = "main",
                                             .pSpecializationInfo = &kSpecialization},
                                   .layout = layout};
  VkPipeline pipeline = nullptr;
  check(VK(CreateComputePipelines)(device, nullptr, 1, &info, nullptr, &pipeline));
  return pipeline;
}

VkPipeline fromModule() {
  VkShaderModuleCreateInfo info = load("module");
  VkShaderModule module = nullptr;
  check(VK(CreateShaderModule)(device, &info, nullptr, &module));
  VkPipeline pipeline = createCompute(module, nullptr);
  VK(DestroyShaderModule)(device, module, nullptr);
  return pipeline;
}

/// The module is second in a chain that lies in read-only memory.
VkPipeline fromChain() {
  struct Chain {
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size;
    VkShaderModuleCreateInfo module;
  };
  void *page =
      mmap(nullptr, sizeof(Chain), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  auto *chain = new (page) Chain{.module = load("chain")};
  chain->size = {TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO),
                 .pNext = &chain->module, .requiredSubgroupSize = 8};
  mprotect(page, sizeof(Chain), PROT_READ);
  return createCompute(nullptr, chain);
}

VkPipeline createGraphics(VkGraphicsPipelineCreateInfo info, const void *chain) {
  info.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO;
  info.pNext = chain;
  info.layout = layout;
  VkPipeline pipeline = nullptr;
  check(VK(CreateGraphicsPipelines)(device, nullptr, 1, &info, nullptr, &pipeline));
  return pipeline;
}

VkPipeline fromLibraries() {
  VkGraphicsPipelineLibraryCreateInfoEXT part{TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT)};
  std::array<VkPipeline, 2> libraries{};
  VkPipelineVertexInputStateCreateInfo input{TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)};
  VkPipelineInputAssemblyStateCreateInfo assembly{TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                  .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  part.flags = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
  libraries[0] = createGraphics({.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
                                 .pVertexInputState = &input,
                                 .pInputAssemblyState = &assembly},
                                &part);

  VkShaderModuleCreateInfo module = load("library");
  VkPipelineShaderStageCreateInfo stage{TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .pNext = &module,
                                        .stage = VK_SHADER_STAGE_VERTEX_BIT, .pName = "corners"};
  VkPipelineRasterizationStateCreateInfo rasterization{
      TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .rasterizerDiscardEnable = VK_TRUE,
      .lineWidth = 1};
  part.flags = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
  libraries[1] = createGraphics({.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
                                 .stageCount = 1,
                                 .pStages = &stage,
                                 .pRasterizationState = &rasterization},
                                &part);
  VkPipelineLibraryCreateInfoKHR link{TYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR),
                                      .libraryCount = libraries.size(),
                                      .pLibraries = libraries.data()};
  return createGraphics({}, &link);
}

/// With `viaBinary`, as a program does that has cached the driver's code.
VkShaderEXT createObject(bool viaBinary) {
  VkShaderModuleCreateInfo module = load("object");
  VkShaderCreateInfoEXT info{TYPE(SHADER_CREATE_INFO_EXT),
                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                             .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                             .codeSize = module.codeSize,
                             .pCode = module.pCode,
                             .pName = "main",
                             .setLayoutCount = 1,
                             .pSetLayouts = &setLayout,
                             .pushConstantRangeCount = 1,
                             .pPushConstantRanges = &kPushRange,
                             .pSpecializationInfo = &kSpecialization};
  VkShaderEXT object = nullptr;
  check(VK(CreateShadersEXT)(device, 1, &info, nullptr, &object));
  if (!viaBinary)
    return object;
  check(VK(GetShaderBinaryDataEXT)(device, object, &info.codeSize, nullptr));
  std::vector<char> binary(info.codeSize);
  check(VK(GetShaderBinaryDataEXT)(device, object, &info.codeSize, binary.data()));
  info.codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
  info.pCode = binary.data();
  check(VK(CreateShadersEXT)(device, 1, &info, nullptr, &object));
  return object;
}

const int32_t *createBuffer(VkBuffer &buffer) {
  VkBufferCreateInfo info{TYPE(BUFFER_CREATE_INFO), .size = 4096,
                          .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  check(VK(CreateBuffer)(device, &info, nullptr, &buffer));
  VkMemoryAllocateInfo allocation{TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = info.size};
  VkDeviceMemory memory = nullptr;
  check(VK(AllocateMemory)(device, &allocation, nullptr, &memory));
  check(VK(BindBufferMemory)(device, buffer, memory, 0));
  void *data = nullptr;
  check(VK(MapMemory)(device, memory, 0, info.size, 0, &data));
  return static_cast<const int32_t *>(data);
}

VkCommandBuffer begin(VkBuffer buffer) {
  VkCommandPoolCreateInfo poolInfo{TYPE(COMMAND_POOL_CREATE_INFO)};
  VkCommandBufferAllocateInfo allocation{TYPE(COMMAND_BUFFER_ALLOCATE_INFO),
                                         .commandBufferCount = 1};
  check(VK(CreateCommandPool)(device, &poolInfo, nullptr, &allocation.commandPool));
  VkCommandBuffer commands = nullptr;
  check(VK(AllocateCommandBuffers)(device, &allocation, &commands));
  VkCommandBufferBeginInfo info{TYPE(COMMAND_BUFFER_BEGIN_INFO)};
  check(VK(BeginCommandBuffer)(commands, &info));
  VkDescriptorBufferInfo range{buffer, 0, VK_WHOLE_SIZE};
  VkWriteDescriptorSet write{TYPE(WRITE_DESCRIPTOR_SET), .descriptorCount = 1,
                             .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                             .pBufferInfo = &range};
  for (auto point : {VK_PIPELINE_BIND_POINT_COMPUTE, VK_PIPELINE_BIND_POINT_GRAPHICS})
    VK(CmdPushDescriptorSet)(commands, point, layout, 0, 1, &write);
  return commands;
}

} // namespace

int main(int argc, char **argv) {
  folder = argv[1];
  std::string mode = argc > 2 ? argv[2] : "";
  if (mode == "fork") { // As a launcher does, the parent ends before the child starts its work.
    pid_t parent = getpid();
    if (fork() != 0)
      return 0;
    while (getppid() == parent)
      usleep(1000);
  }
  createDevice();
  VkBuffer buffer = nullptr;
  const int32_t *results = createBuffer(buffer);
  VkCommandBuffer commands = begin(buffer);
  // Each shader writes from its own start.
  auto push = [&](uint32_t start) {
    std::array<uint32_t, 2> words{start, 1000003};
    VK(CmdPushConstants)(commands, layout, kStages, 0, sizeof words, words.data());
  };

  push(0);
  VK(CmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, fromModule());
  VK(CmdDispatch)(commands, 3, 1, 1);
  push(100);
  VK(CmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, fromChain());
  VK(CmdDispatch)(commands, 2, 1, 1);
  if (mode == "crash")
    std::abort();
  push(200);
  VkRenderingInfo rendering{TYPE(RENDERING_INFO), .renderArea = {.extent = {1, 1}},
                            .layerCount = 1};
  VK(CmdBeginRendering)(commands, &rendering);
  VK(CmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, fromLibraries());
  VK(CmdDraw)(commands, 6, 1, 0, 0);
  VK(CmdEndRendering)(commands);
  push(300);
  VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
  VkShaderEXT object = createObject(mode == "binary");
  VK(CmdBindShadersEXT)(commands, 1, &stage, &object);
  VK(CmdDispatch)(commands, 1, 1, 1);
  check(VK(EndCommandBuffer)(commands));

  VkQueue queue = nullptr;
  VK(GetDeviceQueue)(device, 0, 0, &queue);
  VkSubmitInfo submission{TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
  check(VK(QueueSubmit)(queue, 1, &submission, nullptr));
  check(VK(QueueWaitIdle)(queue));
  // Like many programs, it never destroys its device.
  std::printf("module %d\nchain %d\nlibrary %d\nobject %d\n", results[1], results[101],
              results[201], results[301]);
}

#include "run/vulkan/Instance.h"

#include "support/Format.h"
#include "support/Prefix.h"
#include "support/Text.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <dlfcn.h>

namespace spvrt::vulkan {
namespace {

constexpr uint32_t kNewestVersion = VK_HEADER_VERSION_COMPLETE & ~0xFFFU;

void prependPath(const char *variable, const std::filesystem::path &path) {
  const char *others = std::getenv(variable);
  setenv(variable, (path.string() + (others ? std::string(":") + others : "")).c_str(), 1);
}

/// Where the prefix of dependencies exists, its loader is used, and its driver and
/// layer join the system's. They come first because they need the prefix's newer C++ library.
void preparePrefix() {
  std::filesystem::path prefix = dependencyPrefix();
  std::error_code ignored;
  if (prefix.empty() || !std::filesystem::exists(prefix / "lib/libvulkan.so.1", ignored))
    return;
  prependPath("VK_ADD_DRIVER_FILES", prefix / "share/vulkan/icd.d");
  prependPath("VK_ADD_LAYER_PATH", prefix / "share/vulkan/explicit_layer.d");
  // A later request for either library by its bare name gets the copy that is loaded.
  dlopen((prefix / "lib/libstdc++.so.6").c_str(), RTLD_NOW);
  dlopen((prefix / "lib/libvulkan.so.1").c_str(), RTLD_NOW);
}

std::string versionText(uint32_t version) {
  return std::to_string(VK_API_VERSION_MAJOR(version)) + "." +
         std::to_string(VK_API_VERSION_MINOR(version)) + "." +
         std::to_string(VK_API_VERSION_PATCH(version));
}

/// A rank and a name, by VkPhysicalDeviceType.
constexpr std::array<std::pair<int, const char *>, 5> kDeviceTypes{
    {{1, "other"}, {3, "integrated GPU"}, {4, "discrete GPU"}, {2, "virtual GPU"}, {0, "CPU"}}};

std::pair<int, const char *> typeOf(const vk::PhysicalDeviceProperties &properties) {
  auto index = static_cast<size_t>(properties.deviceType);
  return kDeviceTypes[index < kDeviceTypes.size() ? index : 0];
}

} // namespace

Instance::Instance(bool validationLayer) {
  // With no threads of its own, lavapipe runs invocations in the same order every time.
  setenv("LP_NUM_THREADS", "0", 0);
  preparePrefix();
  context.emplace();

  vk::ApplicationInfo application{.pApplicationName = "spv-roundtrip",
                                  .apiVersion = kNewestVersion};
  const char *layer = "VK_LAYER_KHRONOS_validation";
  std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                        VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  auto synchronization = vk::ValidationFeatureEnableEXT::eSynchronizationValidation;
  vk::ValidationFeaturesEXT checks{.enabledValidationFeatureCount = 1,
                                   .pEnabledValidationFeatures = &synchronization};
  instance = vk::raii::Instance(
      *context, {.pNext = validationLayer ? &checks : nullptr,
                 .pApplicationInfo = &application,
                 .enabledLayerCount = validationLayer ? 1U : 0U,
                 .ppEnabledLayerNames = &layer,
                 .enabledExtensionCount = validationLayer ? countOf(extensions) : 0U,
                 .ppEnabledExtensionNames = extensions.data()});
  if (validationLayer) {
    VkDebugUtilsMessengerCreateInfoEXT info{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = onMessage,
        .pUserData = this};
    messenger = vk::raii::DebugUtilsMessengerEXT(
        instance, reinterpret_cast<const vk::DebugUtilsMessengerCreateInfoEXT &>(info));
  }
  for (vk::raii::PhysicalDevice &device : instance.enumeratePhysicalDevices())
    if (device.getProperties().apiVersion >= VK_API_VERSION_1_1)
      devices.push_back(std::move(device));
}

uint32_t Instance::version(uint32_t index) const {
  return std::min(devices[index].getProperties().apiVersion & ~0xFFFU, kNewestVersion);
}

std::vector<plan::DeviceInfo> Instance::describeDevices() const {
  std::vector<plan::DeviceInfo> infos;
  for (const vk::raii::PhysicalDevice &device : devices) {
    vk::PhysicalDeviceProperties properties = device.getProperties();
    std::string driver = "version " + versionText(properties.driverVersion);
    if (properties.apiVersion >= VK_API_VERSION_1_2) {
      auto named =
          device.getProperties2<vk::PhysicalDeviceProperties2, vk::PhysicalDeviceDriverProperties>()
              .get<vk::PhysicalDeviceDriverProperties>();
      driver = std::string(named.driverName.data()) + " " +
               (named.driverInfo[0] ? named.driverInfo.data() : driver);
    }
    infos.push_back({countOf(infos), properties.deviceName.data(), driver,
                     typeOf(properties).second, versionText(properties.apiVersion), false,
                     properties.deviceType == vk::PhysicalDeviceType::eCpu});
    if (properties.apiVersion >= VK_API_VERSION_1_1)
      infos.back().subgroupSize =
          device
              .getProperties2<vk::PhysicalDeviceProperties2, vk::PhysicalDeviceSubgroupProperties>()
              .get<vk::PhysicalDeviceSubgroupProperties>()
              .subgroupSize;
    if (properties.apiVersion < VK_API_VERSION_1_3)
      continue;
    using Control = vk::PhysicalDeviceSubgroupSizeControlProperties;
    auto control = device.getProperties2<vk::PhysicalDeviceProperties2, Control>().get<Control>();
    infos.back().leastSubgroup = control.minSubgroupSize;
    infos.back().largestSubgroup = control.maxSubgroupSize;
    infos.back().sizedStages = VkShaderStageFlags(control.requiredSubgroupSizeStages);
  }
  return infos;
}

std::optional<uint32_t> Instance::choose(const std::string &wanted) const {
  bool isIndex = !wanted.empty() && wanted.find_first_not_of("0123456789") == std::string::npos;
  std::optional<uint32_t> best;
  std::pair<int, uint32_t> bestRank;
  for (const plan::DeviceInfo &info : describeDevices()) {
    std::string names = toLower(info.name + " " + info.driver);
    if (info.isCpu && names.find("llvmpipe") != std::string::npos)
      names += " lavapipe";
    if (isIndex ? std::to_string(info.index) != wanted
                : names.find(toLower(wanted)) == std::string::npos)
      continue;
    vk::PhysicalDeviceProperties properties = devices[info.index].getProperties();
    std::pair rank(typeOf(properties).first, properties.apiVersion);
    if (!best || rank > bestRank) {
      best = info.index;
      bestRank = rank;
    }
  }
  return best;
}

VkBool32 Instance::onMessage(VkDebugUtilsMessageSeverityFlagBitsEXT,
                             VkDebugUtilsMessageTypeFlagsEXT,
                             const VkDebugUtilsMessengerCallbackDataEXT *data, void *self) {
  auto &owner = *static_cast<Instance *>(self);
  std::scoped_lock lock(owner.errorMutex);
  if (owner.validationError.empty()) {
    std::string message = data->pMessage;
    message.resize(std::min<size_t>({message.find("The Vulkan spec states"), message.size(), 500}));
    std::replace(message.begin(), message.end(), '\n', ' ');
    owner.validationError = formatted("the validation layer reports {}: {}",
                                      data->pMessageIdName ? data->pMessageIdName : "", message);
  }
  return VK_FALSE;
}

std::string Instance::takeValidationError() {
  std::scoped_lock lock(errorMutex);
  return std::exchange(validationError, {});
}

void Instance::throwValidationError() {
  if (std::string error = takeValidationError(); !error.empty())
    throw std::runtime_error(error);
}

} // namespace spvrt::vulkan

#pragma once

#include "run/plan/Plan.h"
#include "run/vulkan/Vulkan.h"

#include <mutex>

namespace spvrt::vulkan {

/// The loader, and the devices that it finds.
class Instance {
public:
  explicit Instance(bool validationLayer);

  std::vector<plan::DeviceInfo> describeDevices() const;
  /// The index of the device that `wanted` names, or of the best one if it is empty.
  std::optional<uint32_t> choose(const std::string &wanted) const;
  const vk::raii::PhysicalDevice &device(uint32_t index) const { return devices[index]; }
  /// The newest version of Vulkan that may be used with a device.
  uint32_t version(uint32_t index) const;

  /// The validation layer's first error since the last call, or nothing.
  std::string takeValidationError();
  /// Throws it, if there is one.
  void throwValidationError();

private:
  static VKAPI_ATTR VkBool32 VKAPI_CALL onMessage(VkDebugUtilsMessageSeverityFlagBitsEXT,
                                                  VkDebugUtilsMessageTypeFlagsEXT,
                                                  const VkDebugUtilsMessengerCallbackDataEXT *data,
                                                  void *self);

  std::mutex errorMutex;
  std::string validationError;
  std::optional<vk::raii::Context> context;
  vk::raii::Instance instance = nullptr;
  vk::raii::DebugUtilsMessengerEXT messenger = nullptr;
  std::vector<vk::raii::PhysicalDevice> devices;
};

} // namespace spvrt::vulkan

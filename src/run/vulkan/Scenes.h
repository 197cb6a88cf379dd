#pragma once

#include "run/plan/Plan.h"
#include "run/vulkan/Memory.h"

#include <functional>

namespace spvrt::vulkan {

class Device;

/// The acceleration structures of a device. Each is built once, so that all versions of a shader
/// meet the primitives in the same order.
class Scenes {
public:
  explicit Scenes(Device &device);

  /// Builds those that are new, in a submission of their own, before which it calls `onBuilding`.
  void build(std::span<const plan::Scene> scenes, const std::function<void()> &onBuilding);
  /// Of a scene that has been built.
  vk::AccelerationStructureKHR handleOf(const plan::Scene &scene) const;
  /// Drops them all if there are many. No recorded command may use them.
  void trim();

private:
  struct Structure {
    Buffer storage;
    vk::raii::AccelerationStructureKHR handle = nullptr;
  };
  /// These record commands, which read `temporaries`.
  const Structure &record(const plan::Scene &scene);
  const Structure &record(vk::AccelerationStructureTypeKHR type,
                          const std::vector<vk::AccelerationStructureGeometryKHR> &geometries,
                          const std::vector<uint32_t> &counts);
  vk::DeviceAddress upload(plan::ByteSpan bytes);

  Device &device;
  MemoryPool memory;
  std::deque<Structure> structures;
  /// By the scene's encoding.
  std::map<std::string, vk::AccelerationStructureKHR> built;
  const vk::raii::CommandBuffer *commands = nullptr;
  std::vector<Buffer> temporaries;
};

} // namespace spvrt::vulkan

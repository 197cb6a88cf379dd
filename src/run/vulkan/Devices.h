#pragma once

#include "run/vulkan/Device.h"

#include <algorithm>
#include <functional>
#include <list>

namespace spvrt::vulkan {

/// Keeps the logical devices that were used last, since a GPU takes long to create one. A device is
/// reused only for exactly the needs that it was made for, so that no verdict depends on the
/// shaders that came before.
class Devices {
public:
  Devices(const vk::raii::PhysicalDevice &physical, const Features &features)
      : physical(physical), features(features) {}

  /// Calls `onCreating` before it creates one. Other devices may be destroyed.
  Device &with(Needs needs, const std::function<void()> &onCreating) {
    constexpr size_t kMostKept = 3;
    auto found = std::ranges::find(kept, needs, &Device::enabled);
    if (found != kept.end()) {
      kept.splice(kept.begin(), kept, found);
      return kept.front();
    }
    onCreating();
    if (kept.size() == kMostKept)
      kept.pop_back();
    return kept.emplace_front(physical, features, std::move(needs));
  }

private:
  const vk::raii::PhysicalDevice &physical;
  const Features &features;
  std::list<Device> kept;
};

} // namespace spvrt::vulkan

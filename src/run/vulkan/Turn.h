#pragma once

#include "run/vulkan/Vulkan.h"

namespace spvrt::vulkan {

/// The right to submit to a GPU, which one of a user's processes has at a time. A GPU cannot be
/// relied on to preempt, so without turns a submission's time would include that of others. A
/// process that dies gives its turn up.
class Turn {
public:
  /// A driver for the CPU shares nothing among processes, and its turn can always be taken.
  explicit Turn(const vk::raii::PhysicalDevice &device);
  Turn(const Turn &) = delete;
  Turn &operator=(const Turn &) = delete;
  ~Turn();

  /// Whether `take` may wait.
  bool isShared() const { return lock >= 0; }
  /// Does nothing if this process has the turn.
  void take() const;
  void release() const;

private:
  int lock = -1;
};

} // namespace spvrt::vulkan

#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <optional>
#include <vector>

// What rays are traced against, and through which shaders.

namespace spvrt::plan {

struct Geometry {
  bool areBoxes = false;
  VkGeometryFlagsKHR flags = 0;
  /// Three corners for each triangle, or the least and the greatest corner of each box.
  std::vector<float> coordinates;

  size_t primitiveSize() const { return areBoxes ? 6 : 9; }
};

struct Instance {
  uint32_t bottom = 0;
  /// From object to world space, in three rows.
  std::array<float, 12> transform{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
  uint32_t customIndex = 0, mask = 0xFF;
  /// Where its entries start in the table of hit groups.
  uint32_t tableOffset = 0;
  VkGeometryInstanceFlagsKHR flags = 0;
};

/// A top-level acceleration structure.
struct Scene {
  /// The bottom-level structures. The geometries of one are all triangles or all boxes.
  std::vector<std::vector<Geometry>> bottoms;
  std::vector<Instance> instances;
};

struct RayTracing {
  enum Table : uint8_t { Generation, Miss, Hit, Callable };

  /// The shader groups, each as indices into the pipeline's stages.
  std::vector<std::vector<uint32_t>> groups;
  /// The shader binding tables, as indices into `groups`.
  std::array<std::vector<uint32_t>, 4> tables;
  /// The resource whose bytes are the shader record of every entry, if there is one.
  std::optional<uint32_t> record;
  /// How deep traces may nest.
  uint32_t depth = 1;
};

} // namespace spvrt::plan

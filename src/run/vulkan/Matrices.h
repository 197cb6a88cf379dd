#pragma once

#include "run/vulkan/Vulkan.h"

namespace spvrt::model {
class Module;
} // namespace spvrt::model

namespace spvrt::vulkan {

/// A multiplication of cooperative matrices, of MxK by KxN, within a subgroup.
struct MatrixProduct {
  /// Whether it is one of VK_NV_cooperative_matrix.
  bool isNv = false;
  uint32_t m = 0, n = 0, k = 0;
  /// Of A, B, C and the result.
  std::array<vk::ComponentTypeNV, 4> types{};
  bool saturates = false;

  bool operator==(const MatrixProduct &) const = default;
};

/// Those that a device offers through one of the two extensions, which it must have.
std::vector<MatrixProduct> queryProducts(const vk::raii::PhysicalDevice &device, bool isNv);

/// Throws Lacking unless each type of matrix in a module is an operand of an offered product, and
/// each multiplication is an offered product as a whole.
void checkMatrices(const model::Module &module, const std::vector<MatrixProduct> &offered);

} // namespace spvrt::vulkan

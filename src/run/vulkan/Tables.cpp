#include "run/vulkan/Tables.h"

namespace spvrt::vulkan {
namespace {

/// The entries of the hit table that any trace can reach. Its offset and stride have four bits.
uint64_t reachableHitGroups(std::span<const plan::Scene> scenes) {
  uint64_t count = 0;
  for (const plan::Scene &scene : scenes)
    for (const plan::Instance &instance : scene.instances)
      count = std::max<uint64_t>(count, instance.tableOffset +
                                            15 * scene.bottoms.at(instance.bottom).size() + 1);
  return count;
}

} // namespace

Tables makeTables(const plan::RayTracing &rays, const Pipeline &pipeline, Resources &resources) {
  using Table = plan::RayTracing::Table;
  constexpr uint64_t kLargest = 256 << 20;
  Device &device = resources.device;
  const vk::PhysicalDeviceRayTracingPipelinePropertiesKHR &limits = device.features.rays;
  plan::ByteSpan record = rays.record ? resources.stagedBytes(*rays.record) : plan::ByteSpan();
  uint64_t handleSize = limits.shaderGroupHandleSize;
  uint64_t stride = roundUp(handleSize + record.size(), limits.shaderGroupHandleAlignment);
  // A script cannot give records, so its shaders read zeros, as far as any record can reach.
  if (pipeline.readsRecords && !rays.record)
    stride = limits.maxShaderGroupStride -
             limits.maxShaderGroupStride % limits.shaderGroupHandleAlignment;
  device.checkLimit("maxShaderGroupStride", stride);

  Tables tables;
  uint64_t size = 0;
  for (size_t table = 0; table < rays.tables.size(); ++table) {
    uint64_t count = rays.tables[table].size();
    // All that a trace reads must lie within its table. Entries that the plan does not give stay
    // zeros, which stand for no shader.
    if (table == Table::Hit)
      count = std::max(count, reachableHitGroups(resources.plan.scenes));
    if (count != 0)
      tables.regions[table] = {size, stride, (table == Table::Generation ? 1 : count) * stride};
    else if (table == Table::Miss) // With a stride of 0, one entry serves every miss index.
      tables.regions[table] = {size, 0, stride};
    size += roundUp(std::max<uint64_t>(count, 1) * stride, limits.shaderGroupBaseAlignment);
  }
  if (size > kLargest)
    throw std::runtime_error("the shader binding tables would take more than 256 MiB");
  using enum vk::BufferUsageFlagBits;
  tables.buffer =
      device.makeBuffer(size, eShaderDeviceAddress | eShaderBindingTableKHR, Residence::Host);
  std::ranges::fill(tables.buffer.bytes, std::byte{0});
  for (size_t table = 0; table < rays.tables.size(); ++table) {
    vk::StridedDeviceAddressRegionKHR &region = tables.regions[table];
    std::byte *entry = tables.buffer.bytes.data() + region.deviceAddress;
    for (uint32_t group : rays.tables[table]) {
      std::ranges::copy(
          record, std::copy_n(&pipeline.groupHandles.at(group * handleSize), handleSize, entry));
      entry += stride;
    }
    if (region.size != 0)
      region.deviceAddress += tables.buffer.address;
  }
  return tables;
}

} // namespace spvrt::vulkan

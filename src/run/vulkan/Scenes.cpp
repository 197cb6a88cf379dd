#include "run/vulkan/Scenes.h"

#include "run/plan/Codec.h"
#include "run/vulkan/Device.h"

#include <bit>

namespace spvrt::vulkan {

using enum vk::BufferUsageFlagBits;

Scenes::Scenes(Device &device)
    : device(device), memory(device.handle, device.physical.getMemoryProperties(), true) {}

vk::AccelerationStructureKHR Scenes::handleOf(const plan::Scene &scene) const {
  return built.at(plan::encode(scene));
}

void Scenes::trim() {
  constexpr size_t kMostKept = 64;
  if (built.size() <= kMostKept)
    return;
  built.clear();
  structures.clear();
  memory.takeBack();
}

void Scenes::build(std::span<const plan::Scene> scenes, const std::function<void()> &onBuilding) {
  std::map<std::string, vk::AccelerationStructureKHR> added;
  for (const plan::Scene &scene : scenes) {
    std::string key = plan::encode(scene);
    if (built.contains(key) || added.contains(key))
      continue;
    if (added.empty()) {
      temporaries.clear();
      commands = &device.begin();
    }
    added[key] = *record(scene).handle;
  }
  if (added.empty())
    return;
  onBuilding();
  device.submit();
  temporaries.clear();
  built.merge(added);
}

vk::DeviceAddress Scenes::upload(plan::ByteSpan bytes) {
  const Buffer &buffer = temporaries.emplace_back(device.makeBuffer(
      bytes.size() + 1, eShaderDeviceAddress | eAccelerationStructureBuildInputReadOnlyKHR,
      Residence::Host));
  std::ranges::copy(bytes, buffer.bytes.begin());
  return buffer.address;
}

const Scenes::Structure &Scenes::record(const plan::Scene &scene) {
  std::vector<vk::DeviceAddress> bottoms;
  for (const std::vector<plan::Geometry> &bottom : scene.bottoms) {
    std::vector<vk::AccelerationStructureGeometryKHR> geometries;
    std::vector<uint32_t> counts;
    for (const plan::Geometry &source : bottom) {
      vk::DeviceAddress data = upload(std::as_bytes(std::span(source.coordinates)));
      counts.push_back(countOf(source.coordinates) / source.primitiveSize());
      vk::AccelerationStructureGeometryKHR &geometry = geometries.emplace_back();
      geometry.flags = vk::GeometryFlagsKHR(source.flags);
      if (source.areBoxes) {
        geometry.geometryType = vk::GeometryTypeKHR::eAabbs;
        geometry.geometry.aabbs = vk::AccelerationStructureGeometryAabbsDataKHR{
            .data = {data}, .stride = 6 * sizeof(float)};
      } else {
        geometry.geometry.triangles = vk::AccelerationStructureGeometryTrianglesDataKHR{
            .vertexFormat = vk::Format::eR32G32B32Sfloat,
            .vertexData = {data},
            .vertexStride = 3 * sizeof(float),
            .maxVertex = 3 * counts.back() - 1,
            .indexType = vk::IndexType::eNoneKHR};
      }
    }
    const Structure &made =
        record(vk::AccelerationStructureTypeKHR::eBottomLevel, geometries, counts);
    bottoms.push_back(
        device.handle.getAccelerationStructureAddressKHR({.accelerationStructure = *made.handle}));
  }

  std::vector<VkAccelerationStructureInstanceKHR> instances;
  instances.reserve(scene.instances.size());
  for (const plan::Instance &source : scene.instances)
    instances.push_back({.transform = std::bit_cast<VkTransformMatrixKHR>(source.transform),
                         .instanceCustomIndex = source.customIndex,
                         .mask = source.mask,
                         .instanceShaderBindingTableRecordOffset = source.tableOffset,
                         .flags = source.flags,
                         .accelerationStructureReference = bottoms.at(source.bottom)});
  vk::AccelerationStructureGeometryKHR geometry{.geometryType = vk::GeometryTypeKHR::eInstances};
  geometry.geometry.instances = vk::AccelerationStructureGeometryInstancesDataKHR{
      .data = {upload(std::as_bytes(std::span(instances)))}};
  return record(vk::AccelerationStructureTypeKHR::eTopLevel, {geometry}, {countOf(instances)});
}

const Scenes::Structure &
Scenes::record(vk::AccelerationStructureTypeKHR type,
               const std::vector<vk::AccelerationStructureGeometryKHR> &geometries,
               const std::vector<uint32_t> &counts) {
  constexpr auto kAllowDataAccess =
      vk::BuildAccelerationStructureFlagBitsKHR(0x800); // Older headers lack it.
  vk::AccelerationStructureBuildGeometryInfoKHR info{
      .type = type, .geometryCount = countOf(geometries), .pGeometries = geometries.data()};
  if (device.enabled.extensions.contains("VK_KHR_ray_tracing_position_fetch"))
    info.flags = kAllowDataAccess;
  vk::AccelerationStructureBuildSizesInfoKHR sizes =
      device.handle.getAccelerationStructureBuildSizesKHR(
          vk::AccelerationStructureBuildTypeKHR::eDevice, info, counts);

  Structure &made = structures.emplace_back();
  made.storage =
      memory.makeBuffer(sizes.accelerationStructureSize,
                        eShaderDeviceAddress | eAccelerationStructureStorageKHR, Residence::Device);
  made.handle = vk::raii::AccelerationStructureKHR(
      device.handle, {.buffer = *made.storage.handle, .size = made.storage.size, .type = type});
  info.dstAccelerationStructure = *made.handle;
  info.scratchData.deviceAddress =
      temporaries
          .emplace_back(device.makeBuffer(sizes.buildScratchSize + 1,
                                          eShaderDeviceAddress | eStorageBuffer, Residence::Device))
          .address;
  std::vector<vk::AccelerationStructureBuildRangeInfoKHR> ranges;
  ranges.reserve(counts.size());
  for (uint32_t count : counts)
    ranges.push_back({.primitiveCount = count});
  commands->buildAccelerationStructuresKHR(info, ranges.data());
  fullBarrier(*commands);
  return made;
}

} // namespace spvrt::vulkan

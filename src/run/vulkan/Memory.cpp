#include "run/vulkan/Memory.h"

#include <algorithm>

namespace spvrt::vulkan {
namespace {

constexpr vk::DeviceSize kSmallestBlock = 16 << 20;
/// Many processes share one GPU, so each keeps no more than this between submissions.
constexpr vk::DeviceSize kMostKept = 192 << 20;

} // namespace

uint32_t MemoryPool::chooseType(uint32_t allowed, Residence residence) const {
  using enum vk::MemoryPropertyFlagBits;
  // The specification promises both kinds for every buffer that is not sparse, and lists a type
  // before those with more properties.
  vk::MemoryPropertyFlags required =
      residence == Residence::Host ? eHostVisible | eHostCoherent : vk::MemoryPropertyFlags();
  for (vk::MemoryPropertyFlags wanted :
       {required | (residence == Residence::Host ? eHostCached : eDeviceLocal), required})
    for (uint32_t type = 0; type < properties.memoryTypeCount; ++type)
      if ((allowed >> type & 1) && (properties.memoryTypes[type].propertyFlags & wanted) == wanted)
        return type;
  throw Lacking("a suitable type of memory");
}

MemoryPool::Piece MemoryPool::take(const vk::MemoryRequirements &requirements, Residence residence,
                                   bool isImage) {
  uint32_t type = chooseType(requirements.memoryTypeBits, residence);
  auto block = std::ranges::find_if(blocks, [&](const Block &each) {
    return each.type == type && each.residence == residence && each.isImage == isImage &&
           roundUp(each.used, requirements.alignment) + requirements.size <= each.size;
  });
  if (block == blocks.end()) {
    vk::MemoryAllocateFlagsInfo flags{.flags = vk::MemoryAllocateFlagBits::eDeviceAddress};
    vk::MemoryAllocateInfo info{.pNext = isAddressable ? &flags : nullptr,
                                .allocationSize = std::max(requirements.size, kSmallestBlock),
                                .memoryTypeIndex = type};
    block = blocks.insert(block, {{device, info}, type, residence, isImage, info.allocationSize});
    if (residence == Residence::Host)
      block->mapped = static_cast<std::byte *>(block->memory.mapMemory(0, VK_WHOLE_SIZE));
  }
  vk::DeviceSize offset = roundUp(block->used, requirements.alignment);
  block->used = offset + requirements.size;
  return {*block->memory, offset, block->mapped ? block->mapped + offset : nullptr};
}

Buffer MemoryPool::makeBuffer(size_t size, vk::BufferUsageFlags usage, Residence residence) {
  constexpr vk::DeviceSize kAddressAlignment = 256;
  Buffer made{{device, {.size = size, .usage = usage}}, size};
  vk::MemoryRequirements requirements = made.handle.getMemoryRequirements();
  if (isAddressable)
    requirements.alignment = std::max(requirements.alignment, kAddressAlignment);
  Piece piece = take(requirements, residence, false);
  made.handle.bindMemory(piece.memory, piece.offset);
  if (piece.mapped)
    made.bytes = {piece.mapped, size};
  if (isAddressable)
    made.address = device.getBufferAddress({.buffer = *made.handle});
  return made;
}

void MemoryPool::takeBack() {
  vk::DeviceSize total = 0;
  for (Block &block : blocks) {
    total += block.size;
    block.used = 0;
  }
  if (total > kMostKept)
    blocks.clear();
}

} // namespace spvrt::vulkan

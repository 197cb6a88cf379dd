// The numbers that stand for images, samplers, acceleration structures and variable pointers.

#include "run/simulate/Machine.h"

#include <algorithm>

namespace spvrt::simulate {
namespace {

/// A region of this size never grows, so its copy stays true.
constexpr size_t kAllSharedBytes = (1 << 20) + 8;

} // namespace

Region Machine::bindDescriptors(const plan::Binding &binding, const std::set<uint32_t> &written) {
  const plan::Plan &plan = dispatch->plan;
  auto addView = [&](const plan::Descriptor &element) {
    const plan::Resource &image = plan.resources.at(element.resource);
    const plan::Format &format = formatOf(image);
    View view{.format = &format, .shape = image.shape};
    uint32_t grain = std::min(format.size, 4U);
    for (const plan::Component &component : format.components()) {
      if (component.name != 'S' || !format.find('D'))
        view.channels[channelOf(component)] = &component;
      grain = format.packed ? grain : std::min<uint32_t>(grain, component.bits / 8);
    }
    bool isBuffer = binding.type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
                    binding.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
    view.region =
        regionOf(element.resource, Races::Images, written.contains(element.resource), grain);
    if (isBuffer) {
      view.shape = {.view = VK_IMAGE_VIEW_TYPE_1D,
                    .width = uint32_t(view.region.bytes.size() / format.size)};
    } else {
      uint32_t base = std::min(element.baseLevel, image.shape.levels - 1);
      view.skipped = image.shape.texelsBefore(base);
      view.shape = image.shape.level(base);
      view.shape.levels = image.shape.levels - base;
    }
    if (!views.empty())
      view.firstPointer =
          views.back().firstPointer + views.back().region.bytes.size() / views.back().format->size;
    if (views.size() >= UINT16_MAX || view.firstPointer + view.region.bytes.size() >= UINT32_MAX)
      throw model::Unsupported("its images are too many or too large to simulate");
    views.push_back(view);
    return views.size();
  };
  if (plan.samplers.size() >= UINT16_MAX)
    throw model::Unsupported("its samplers are too many to simulate");

  plan::Bytes &own = handles.emplace_back(4 * binding.elements.size());
  for (uint64_t at = 0; const plan::Descriptor &element : binding.elements) {
    uint32_t handle = (element.sampler + 1) << 16;
    if (element.scene != plan::kNone)
      handle = element.scene + 1;
    else if (element.resource != plan::kNone)
      handle |= addView(element);
    plan::writeBits(own, 32 * at++, 32, handle);
  }
  return {.bytes = own, .owner = &own};
}

void Machine::bindPointers() {
  firstObjects.clear();
  auto addressed =
      std::ranges::find(program.memories, scalar::Memory::Kind::Addressed, &scalar::Memory::kind);
  // The objects before these are the resources.
  auto next = static_cast<uint32_t>(dispatch->plan.resources.size());
  for (uint32_t memory : kernel.pointedInto) {
    firstObjects[memory] = next;
    next += regions[memory].size();
    if (addressed == program.memories.end())
      continue;
    for (Region &region : regions[memory]) {
      if (region.owner) {
        region.owner->resize(kAllSharedBytes);
        region.bytes = *region.owner;
      }
      regions[addressed - program.memories.begin()].push_back(region);
    }
  }
}

void Machine::takeAddress(Value value) {
  Value place = program.operandsOf(program.operations[value])[0];
  const Operation &address = program.operations[place];
  Values parts = program.operandsOf(address);
  Register &own = fresh(value);
  for (uint32_t lane : active)
    put(own, lane,
        portableAddress(firstObjects[address.index] + bitsAt(parts[0], lane),
                        offsetOf(bitsAt(parts[1], lane))),
        poisonOf(parts, lane));
}

} // namespace spvrt::simulate

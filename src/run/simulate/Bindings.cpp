// Which bytes each memory of the scalar form refers to, and what a dispatch has done to them.

#include "model/view/Names.h"
#include "run/simulate/Machine.h"

#include <algorithm>

namespace spvrt::simulate {

using scalar::Memory;

Region Machine::regionOf(uint32_t resource, Races::Storage storage, bool mayChange,
                         uint32_t grain) {
  const plan::Resource &given = dispatch->plan.resources.at(resource);
  plan::Bytes &own = result->outcome.contents[resource];
  if (mayChange && own.empty())
    own = given.data.bytes();
  // Nothing writes through the region of a memory that may not change.
  Region region{own.empty() ? const_cast<plan::Bytes &>(given.data.bytes()) : own,
                storage}; // NOLINT(*-const-cast)
  region.resource = resource;
  if (mayChange || dispatch->conditions.marksAccesses) {
    region.grains = &resourceGrains[resource];
    region.grains->shift = std::min(region.grains->shift, grain / 2);
  }
  return region;
}

void Machine::bind() {
  const plan::Plan &plan = dispatch->plan;
  const plan::Pipeline &pipeline = plan.pipelines[dispatch->step.subject];
  const model::Module &module = kernel.module;
  resourceGrains.clear();
  sharedVariables.clear();
  views.clear();
  handles.clear();
  regions.assign(program.memories.size(), {});
  auto findBinding = [&](const Memory &memory) {
    return std::ranges::find_if(pipeline.bindings, [&](const plan::Binding &each) {
      return each.binding == module.decoration(memory.variable, spv::Decoration::Binding) &&
             each.set ==
                 module.decoration(memory.variable, spv::Decoration::DescriptorSet).value_or(0);
    });
  };
  std::set<uint32_t> written;
  auto markWritten = [&](const Memory &memory) {
    if (auto binding = findBinding(memory); binding != pipeline.bindings.end())
      for (const plan::Descriptor &element : binding->elements)
        written.insert(element.resource);
  };
  for (const Memory &memory : program.memories)
    if (memory.isWritten && memory.kind == Memory::Kind::Addressed) {
      for (uint32_t resource = 0; resource < plan.resources.size(); ++resource)
        if (plan.resources[resource].addressable)
          written.insert(resource);
      for (uint32_t index : kernel.pointedInto)
        if (program.memories[index].kind == Memory::Kind::Buffer)
          markWritten(program.memories[index]);
    } else if (memory.isWritten && memory.kind == Memory::Kind::Texels) {
      for (const plan::Binding &binding : pipeline.bindings)
        if (binding.type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ||
            binding.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER)
          for (const plan::Descriptor &element : binding.elements)
            written.insert(element.resource);
    } else if (memory.isWritten) {
      markWritten(memory);
    }

  for (uint32_t index = 0; index < program.memories.size(); ++index) {
    const Memory &memory = program.memories[index];
    std::vector<Region> &own = regions[index];
    // The harness declares the buffer that captures a stage's outputs.
    bool isOutput =
        kernel.source.version && memory.variable >= kernel.source.version->module.module().bound();
    auto add = [&](uint32_t resource) -> Region & {
      return own.emplace_back(regionOf(resource, isOutput ? Races::Outputs : Races::Buffers,
                                       written.contains(resource), kernel.grains[index]));
    };
    if (memory.kind == Memory::Kind::Workgroup || memory.kind == Memory::Kind::Shared) {
      auto &[bytes, grains] = sharedVariables[index];
      grains.shift = kernel.grains[index] / 2;
      bool isFed = memory.kind == Memory::Kind::Shared && kernel.entry.isMesh();
      if (isFed)
        bytes = dispatch->payload;
      own.push_back({.bytes = bytes,
                     .storage = Races::Workgroup,
                     .grains = isFed ? nullptr : &grains,
                     .owner = &bytes,
                     .isZeroed = memory.isZeroed});
    } else if (memory.kind == Memory::Kind::Addressed) {
      own.reserve(plan.resources.size());
      for (uint32_t resource = 0; resource < plan.resources.size(); ++resource)
        plan.resources[resource].addressable ? add(resource) : own.emplace_back();
    } else if (memory.variable &&
               module.storage(memory.variable) == spv::StorageClass::PushConstant &&
               pipeline.pushConstants != plan::kNone) {
      add(pipeline.pushConstants);
    } else if (auto binding = findBinding(memory);
               binding != pipeline.bindings.end() &&
               binding->type >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER &&
               binding->type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC) {
      for (const plan::Descriptor &element : binding->elements) {
        Region &region = add(element.resource);
        region.start =
            std::min<size_t>(element.offset + element.dynamicOffset, region.bytes.size());
        region.bytes = region.bytes.subspan(region.start);
        region.bytes = region.bytes.first(
            std::min<size_t>(region.bytes.size(), element.range ? element.range : SIZE_MAX));
      }
    } else if (binding != pipeline.bindings.end() &&
               module.storage(memory.variable) == spv::StorageClass::UniformConstant) {
      own.push_back(bindDescriptors(*binding, written));
    } else if (memory.variable && (memory.isRead || memory.isWritten)) {
      throw model::Unsupported(model::describeVariable(module, memory.variable) +
                               " is not simulated");
    }
  }
  bindPointers();
}

void Machine::summarize() {
  plan::Profile &profile = result->profile;
  const plan::Conditions &conditions = dispatch->conditions;
  for (auto &[index, variable] : sharedVariables)
    if (program.memories[index].kind == Memory::Kind::Shared && !kernel.entry.isMesh())
      dispatch->payload = std::move(variable.first);
  for (auto &[resource, grains] : resourceGrains) {
    size_t size = dispatch->plan.resources[resource].data.size();
    if (conditions.watch && conditions.watch->resource == resource && conditions.watch->byte < size)
      profile.writer = kernel.originOf(grains.at(conditions.watch->byte).history.changedBy);
    if (grains.hasPoison)
      grains.forEach([&](uint64_t offset, const Grains::Grain &grain) {
        if (grain.poison == 0)
          return;
        plan::Fault cause{.instruction = kernel.originOf(grain.poison),
                          .other = kernel.originOf(grain.history.changedBy)};
        uint64_t end = std::min<uint64_t>(offset + grains.size(), size);
        if (plan::UndefinedOutput *last =
                profile.undefined.empty() ? nullptr : &profile.undefined.back();
            last && last->bytes.resource == resource && last->bytes.end == offset &&
            last->cause.instruction == cause.instruction) {
          last->bytes.end = end;
          return;
        }
        cause.what = kernel.describePoison(grain.poison);
        profile.undefined.push_back(
            {{resource, offset, end}, std::move(cause), kernel.domains.contains(grain.poison)});
      });
    if (!conditions.marksAccesses)
      continue;
    Words &marks = profile.accessed[resource].marks;
    marks.resize((size + 31) / 32 * 2);
    grains.forEach([&](uint64_t offset, const Grains::Grain &grain) {
      const Races::History &history = grain.history;
      uint32_t bits = ((1U << grains.size()) - 1) << offset % 32;
      if (history.read.time != 0 || history.atomic.time != 0)
        marks[offset / 32 * 2] |= bits;
      if (history.changed != 0)
        marks[offset / 32 * 2 + 1] |= bits;
    });
  }
  result->mayDifferOnDevice |= !profile.undefined.empty();
}

} // namespace spvrt::simulate

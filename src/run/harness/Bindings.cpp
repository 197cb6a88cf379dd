#include "run/harness/Bindings.h"

#include "run/harness/Scenes.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using spv::Decoration;
using Storage = spv::StorageClass;

/// The descriptors in a runtime array that inputs may choose among.
constexpr uint32_t kRuntimeDescriptors = 32;
/// Beyond this many, the elements of an array that is only read repeat.
constexpr uint32_t kDistinctReadOnly = 8;

constexpr std::string_view kUniformBuffer = "uniform buffer", kStorageBuffer = "storage buffer",
                           kScene = "acceleration structure";

/// Leaves room for the small constants that a shader may add to an index.
uint32_t runtimeLength(const Module &module) {
  uint64_t largest = 0;
  for (const Instruction &instruction : module.instructions())
    if (instruction.opcode() == Op::OpConstant && !module.scalar(instruction.type).isFloat() &&
        instruction.number(0) < 200)
      largest = std::max(largest, instruction.number(0));
  return kRuntimeDescriptors + static_cast<uint32_t>(largest);
}

} // namespace

Bindings::Bindings(const std::vector<const AnalyzedShader *> &versions) {
  for (const AnalyzedShader *shader : versions)
    for (const Instruction &instruction : shader->module.instructions())
      if (instruction.has(Trait::Variable))
        if (auto binding = shader->module.decoration(instruction.result, Decoration::Binding))
          taken.emplace(
              shader->module.decoration(instruction.result, Decoration::DescriptorSet).value_or(0),
              *binding);
  for (const AnalyzedShader *shader : versions)
    for (const auto &[variable, use] : shader->uses) {
      Storage storage = shader->module.storage(variable);
      if (storage == Storage::PushConstant)
        pushConstants.push_back({shader, variable, shader->module.contents(variable)});
      else if (storage == Storage::ShaderRecordBufferKHR)
        shaderRecords.push_back({shader, variable, shader->module.contents(variable)});
      else if (storage == Storage::Uniform || storage == Storage::UniformConstant ||
               storage == Storage::StorageBuffer)
        declare(*shader, variable, use);
    }
}

uint32_t Bindings::takeFree(uint32_t set) {
  uint32_t binding = 0;
  while (!taken.emplace(set, binding).second)
    ++binding;
  return binding;
}

void Bindings::declare(const AnalyzedShader &shader, Id variable, const Use &use) {
  const Module &module = shader.module;
  Id type = module.contents(variable);
  uint64_t count = 1;
  for (; module.isArray(type); type = module.element(type))
    count = std::min<uint64_t>(
        count * (module.length(type) ? module.length(type) : runtimeLength(module)), 1 << 20);
  bool hasSampler = module[type].opcode() == Op::OpTypeSampler;
  if (module[type].opcode() == Op::OpTypeSampledImage) {
    type = module.element(type);
    hasSampler = ImageType(module, type).dimension != spv::Dim::Buffer;
  }

  std::string signature;
  bool takesSampler = hasSampler;
  if (module[type].opcode() == Op::OpTypeImage) {
    signature = ImageType(module, type).signature();
    takesSampler = ImageType(module, type).descriptorType() == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
  } else if (module[type].opcode() == Op::OpTypeStruct) {
    signature = module.storage(variable) == Storage::StorageBuffer ||
                        module.decoration(type, Decoration::BufferBlock)
                    ? kStorageBuffer
                    : kUniformBuffer;
  } else if (module[type].opcode() == Op::OpTypeAccelerationStructureKHR) {
    signature = kScene;
  } else if (!hasSampler) {
    throw Unsupported("no resource can be made for Op" + std::string(module[type].spec->name));
  }
  if (takesSampler && !signature.empty())
    signature += " sampled";
  std::optional<uint32_t> binding = module.decoration(variable, Decoration::Binding);
  if (!binding)
    throw Unsupported("the resource" + quotedName(module, variable, type) + " has no binding");
  uint32_t set = module.decoration(variable, Decoration::DescriptorSet).value_or(0);

  // A texture and a sampler on one binding are a combined descriptor.
  bool shared = false;
  auto slot = std::find_if(slots.begin(), slots.end(), [&](const Slot &other) {
    if (other.set != set || other.declaredBinding != *binding)
      return false;
    shared = true;
    return other.signature == signature || (other.signature.empty() && takesSampler) ||
           (signature.empty() && other.signature.ends_with(" sampled"));
  });
  if (slot == slots.end())
    slot = slots.insert(slot, {set, *binding, shared ? takeFree(set) : *binding});
  bool describes = slot->signature.empty() && !signature.empty();
  if (describes)
    slot->signature = signature;
  slot->declarations.insert(describes ? slot->declarations.begin() : slot->declarations.end(),
                            {&shader, variable, type});
  slot->hasSampler |= hasSampler;
  slot->samplerCompares |= hasSampler && use.compared;
  slot->count = std::max(slot->count, static_cast<uint32_t>(count));
  for (bool Use::*flag :
       {&Use::written, &Use::atomic, &Use::compared, &Use::integer, &Use::indexed})
    slot->use.*flag |= use.*flag;
}

Words Bindings::rebound(const AnalyzedShader &shader) const {
  std::map<Id, uint32_t> moves;
  for (const Slot &slot : slots)
    for (const Declaration &declaration : slot.declarations)
      if (declaration.shader == &shader && slot.binding != slot.declaredBinding)
        moves[declaration.variable] = slot.binding;
  Words words(shader.words.begin(), shader.words.end());
  for (const Instruction &instruction : shader.module.instructions())
    if (instruction.opcode() == Op::OpDecorate &&
        instruction.operand(1) == word(Decoration::Binding))
      if (auto move = moves.extract(instruction.operand(0)))
        words[&instruction.words.back() - shader.words.data()] = move.mapped();
  if (!moves.empty())
    throw Unsupported("resources of different kinds share a binding through a decoration group");
  return words;
}

plan::Binding Bindings::describe(const Slot &slot, Draft &draft, const run::Inputs &inputs,
                                 Buffers &buffers) const {
  std::string key = std::to_string(slot.set) + "." + std::to_string(slot.declaredBinding);
  auto [shader, variable, type] =
      slot.signature == kStorageBuffer || slot.signature == kUniformBuffer
          ? buffers.chooseView(slot.declarations, key)
          : slot.declarations.front();
  const Module &module = shader->module;
  plan::Binding binding{
      .set = slot.set,
      .binding = slot.binding,
      .type = VK_DESCRIPTOR_TYPE_SAMPLER,
      .attachmentIndex = module.decoration(variable, Decoration::InputAttachmentIndex).value_or(0)};
  std::optional<ImageType> image;
  Use use = slot.use;
  uint64_t leastSize = 0;
  bool writable = slot.signature == kStorageBuffer;
  if (module[type].opcode() == Op::OpTypeImage) {
    image.emplace(module, type);
    writable = image->storage;
    use.integer |= !image->scalar.isFloat();
    binding.type =
        slot.hasSampler ? VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER : image->descriptorType();
  } else if (slot.signature == kScene) {
    binding.type = VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
  } else if (!slot.signature.empty()) {
    binding.type = writable ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    for (const Declaration &other : slot.declarations)
      leastSize = std::max(leastSize, buffers.leastSize(*other.shader, other.type));
  }

  uint32_t distinct = writable ? 2 * kRuntimeDescriptors : kDistinctReadOnly;
  for (uint32_t element = 0; element < slot.count; ++element) {
    if (element >= distinct) {
      binding.elements.push_back(binding.elements[element % distinct]);
      continue;
    }
    uint64_t stream = ((uint64_t{slot.set} << 16 | element) << 32) + slot.binding + element;
    std::string name = (image ? "image" : "buffer") + quotedName(module, variable, type) +
                       (slot.count > 1 ? " [" + std::to_string(element) + "]" : "") + " at " + key;
    plan::Descriptor &descriptor = binding.elements.emplace_back();
    if (slot.hasSampler)
      descriptor.sampler = addSampler(draft, slot.samplerCompares, use.integer, stream);
    if (image)
      descriptor.resource =
          addImage(draft, inputs, *image, use,
                   module.decoration(variable, Decoration::NonReadable).has_value(), name, stream);
    else if (slot.signature == kScene)
      descriptor.scene = addScene(draft, inputs.seed, stream + 1);
    else if (!slot.signature.empty())
      descriptor.resource =
          buffers.add({shader, variable, type, key, name, stream, writable, leastSize});
    if (descriptor.resource == plan::kNone)
      continue;
    plan::Resource &resource = draft.plan.resources[descriptor.resource];
    for (const std::string &label : {key, module.name(variable), image ? "" : module.name(type)})
      if (!label.empty())
        resource.label = label + (slot.count > 1 ? "." + std::to_string(element) : "");
    resource.isOnlyRead = !use.written;
  }
  return binding;
}

void Bindings::addTo(Draft &draft, const run::Inputs &inputs, Buffers &buffers,
                     VkShaderStageFlags stage) const {
  for (const Slot &slot : slots) {
    plan::Binding binding = describe(slot, draft, inputs, buffers);
    binding.stages = stage;
    if (slot.use.indexed && slot.count > 1)
      draft.hints.largestInteger = std::min<uint64_t>(
          draft.hints.largestInteger.value_or(kRuntimeDescriptors - 1), slot.count - 1);
    draft.pipeline().bindings.push_back(std::move(binding));
  }
  auto addBlock = [&](const std::vector<Declaration> &all, const char *key, const char *name,
                      uint64_t stream) {
    uint64_t leastSize = 0;
    for (const Declaration &other : all)
      leastSize = std::max(leastSize, buffers.leastSize(*other.shader, other.type));
    auto [shader, variable, type] = all.front();
    return buffers.add({shader, variable, type, key, name, stream, false, leastSize});
  };
  if (!pushConstants.empty())
    draft.pipeline().pushConstants =
        addBlock(pushConstants, "push", "the push constants", ~uint64_t{0});
  if (!shaderRecords.empty())
    draft.pipeline().rayTracing.record =
        addBlock(shaderRecords, "record", "the shader record", ~uint64_t{1});
}

} // namespace spvrt::harness

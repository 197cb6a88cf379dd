#include "run/harness/Draft.h"

namespace spvrt::harness {

uint32_t Draft::add(plan::Resource resource, uint64_t stream, Recipe recipe) {
  plan.resources.push_back(std::move(resource));
  recipes.emplace_back(stream, std::move(recipe));
  return static_cast<uint32_t>(recipes.size() - 1);
}

void Draft::resize(plan::Resource &resource, uint64_t size) {
  constexpr uint64_t mebibyte = 1 << 20, largest = 256;
  if (size > largest * mebibyte)
    throw Unrunnable(resource.name + " needs " + std::to_string(size / mebibyte) +
                     " MiB, and at most " + std::to_string(largest) + " are generated");
  resource.data.resize(size);
}

void Draft::requireLimit(const std::string &name, uint64_t value) {
  plan.limits[name] = std::max(plan.limits[name], value);
}

void Draft::bindBuffer(uint32_t binding, uint32_t resource, VkShaderStageFlags stages) {
  pipeline().bindings.push_back(
      {.binding = binding, .stages = stages, .elements = {{.resource = resource}}});
}

plan::Plan Draft::fill(uint64_t seed, uint32_t index) const {
  plan::Plan filled = plan;
  filled.name = fillName(index);
  filled.extreme = FillKind(index % kFillKinds) >= FillKind::Constants;
  for (uint32_t resource = 0; resource < recipes.size(); ++resource)
    if (const auto &[stream, recipe] = recipes[resource]; recipe) {
      Filler filler(hints, seed, index, stream);
      recipe(filler, filled, resource);
    }
  // Repeating hides an error of a whole texture's width, and mirroring shows it.
  if (FillKind(index % kFillKinds) == FillKind::Signed)
    for (plan::Sampler &sampler : filled.samplers)
      for (VkSamplerAddressMode &mode : sampler.addressModes)
        mode = mode == VK_SAMPLER_ADDRESS_MODE_REPEAT ? VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT
                                                      : VK_SAMPLER_ADDRESS_MODE_REPEAT;
  filled.steps.insert(filled.steps.begin(), before.begin(), before.end());
  filled.steps.insert(filled.steps.end(), after.begin(), after.end());
  return filled;
}

} // namespace spvrt::harness

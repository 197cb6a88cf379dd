#include "run/harness/Draft.h"

#include <algorithm>
#include <cstring>

namespace spvrt::harness {
namespace {

/// Lengthens a runtime array to `length` by repeating its elements.
void repeat(plan::Resource &resource, const RuntimeArray &array, uint64_t length) {
  uint64_t filled = resource.data.size() - array.offset, size = length * array.stride;
  resource.data.resize(array.offset + size);
  for (std::byte *first = &resource.data.edit()[array.offset]; filled < size; filled *= 2)
    std::memcpy(first + filled, first, std::min(filled, size - filled));
  lastMember(resource.layout).count = static_cast<uint32_t>(length);
}

/// Such as the row starts of a sparse matrix.
void makeAscending(plan::Resource &resource, const RuntimeArray &array, Filler &filler,
                   uint32_t ascent) {
  Scalar scalar = lastMember(resource.layout).members.front().scalar;
  uint64_t value = filler.below(5);
  for (uint64_t at = array.offset; scalar.bits && !scalar.isFloat() && at < resource.data.size();
       at += array.stride, value += filler.below(ascent))
    plan::writeBits(resource.data.edit(), at * 8, scalar.bits, value);
}

} // namespace

plan::Field &lastMember(plan::Field &block) {
  return *std::max_element(
      block.members.begin(), block.members.end(),
      [](const plan::Field &a, const plan::Field &b) { return a.offset < b.offset; });
}

uint32_t Draft::add(plan::Resource resource, uint64_t stream, Recipe recipe) {
  constexpr uint64_t kMostBytes = 1 << 30;
  uint64_t total = resource.data.size();
  for (const plan::Resource &other : plan.resources)
    total += other.data.size();
  if (total > kMostBytes)
    throw Unsupported(
        "the shader's resources together need more than 1 GiB, which is not generated");
  plan.resources.push_back(std::move(resource));
  recipes.emplace_back(stream, std::move(recipe));
  return static_cast<uint32_t>(recipes.size() - 1);
}

void Draft::resize(plan::Resource &resource, uint64_t size) {
  constexpr uint64_t mebibyte = 1 << 20, largest = 256;
  if (size > largest * mebibyte)
    throw Unsupported(resource.name + " needs " + std::to_string(size / mebibyte) +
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

plan::Plan Draft::fill(const Variation &variation) const {
  plan::Plan filled = plan;
  filled.name = variation.name;
  variation.reshape(filled);
  for (uint32_t index = 0; index < recipes.size(); ++index) {
    const auto &[stream, recipe] = recipes[index];
    plan::Resource &resource = filled.resources[index];
    if (!recipe)
      continue;
    FillStyle style = variation.styleOf(stream);
    Filler filler(variation.hints, variation.seed, variation.number, stream, style);
    auto found = arrays.find(index);
    if (found == arrays.end()) {
      recipe(filler, filled, index);
      continue;
    }
    const RuntimeArray &array = found->second;
    uint32_t &count = lastMember(resource.layout).count;
    uint64_t length = variation.lengths.contains(index) ? variation.lengths.at(index) : count;
    count = static_cast<uint32_t>(array.canRepeat ? std::min<uint64_t>(length, variation.period)
                                                  : length);
    bool isPadded = !variation.lengths.contains(index) &&
                    resource.data.size() > array.offset + length * array.stride;
    if (!isPadded) // Another declaration of the buffer is longer.
      resource.data.resize(array.offset + count * array.stride);
    recipe(filler, filled, index);
    if (!isPadded)
      repeat(resource, array, length);
    if (!isPadded && style.ascent != 0 && array.canRepeat)
      makeAscending(resource, array, filler, style.ascent);
  }
  filled.steps.insert(filled.steps.begin(), before.begin(), before.end());
  filled.steps.insert(filled.steps.end(), after.begin(), after.end());
  return filled;
}

} // namespace spvrt::harness

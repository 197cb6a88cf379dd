#pragma once

#include "run/harness/Fill.h"
#include "spvrt/Run.h"

#include <functional>

namespace spvrt::harness {

/// A plan whose inputs are still to be chosen. The shader's pipeline is the first.
struct Draft {
  /// Makes a resource's contents. It has its size already.
  using Recipe = std::function<void(Filler &, plan::Plan &, uint32_t resource)>;

  explicit Draft(const Shader &original) : hints(original) { plan.pipelines.emplace_back(); }

  /// `stream` must not depend on what other resources there are. Without a recipe the resource
  /// keeps its data.
  uint32_t add(plan::Resource resource, uint64_t stream, Recipe recipe);
  /// Gives a resource `size` bytes, if that is not absurd.
  static void resize(plan::Resource &resource, uint64_t size);

  static void random(Filler &filler, plan::Plan &plan, uint32_t resource) {
    filler.fill(plan.resources, resource);
  }
  static void sentinel(Filler &, plan::Plan &plan, uint32_t resource) {
    fillWithSentinel(plan.resources[resource].data);
  }

  void requireLimit(const std::string &name, uint64_t value);
  /// Binds a buffer of the harness in set 0.
  void bindBuffer(uint32_t binding, uint32_t resource, VkShaderStageFlags stages);
  plan::Pipeline &pipeline() { return plan.pipelines.front(); }

  plan::Plan fill(uint64_t seed, uint32_t index) const;

  plan::Plan plan;
  FillHints hints;
  /// Modules that all versions share. They follow the `kOwnModules` that each has for itself.
  plan::Program helpers;
  /// Steps to come before and after the shader's own.
  std::vector<plan::Step> before, after;

private:
  std::vector<std::pair<uint64_t, Recipe>> recipes;
};

/// The shader, its feeder and its idle stage.
constexpr uint32_t kOwnModules = 3;

} // namespace spvrt::harness

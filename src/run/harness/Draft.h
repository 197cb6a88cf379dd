#pragma once

#include "run/harness/Fill.h"
#include "run/plan/Arrays.h"
#include "spvrt/Run.h"

#include <functional>

namespace spvrt::harness {

/// A buffer or the push constants, as the user may name them.
struct Block {
  uint32_t resource;
  /// `SET.BINDING`, `push` or `record`, and the names of the variable and of its type.
  std::string key, variableName, typeName;
  /// The user has given its bytes.
  bool isGiven = false;
};

/// The array that ends a buffer.
struct RuntimeArray {
  uint64_t offset, stride;
  /// The user has given its length.
  bool isFixed;
  /// Whether its elements are plain numbers, so that a long array can repeat a short one.
  bool canRepeat;
  /// What `--length` calls it.
  std::string key;
};

/// What makes one launch's plan from a draft.
struct Variation {
  std::string name;
  uint64_t seed;
  /// Launches with other numbers get other values.
  uint32_t number;
  FillHints hints;
  std::function<FillStyle(uint64_t stream)> styleOf;
  /// The elements of runtime arrays, by resource, and after how many their values repeat.
  std::map<uint32_t, uint64_t> lengths;
  uint32_t period;
  /// Changes the images and the samplers before they are filled.
  std::function<void(plan::Plan &)> reshape;
};

/// A plan whose inputs are still to be chosen. The shader's pipeline is the first.
struct Draft {
  /// Makes a resource's contents. It has its size already.
  using Recipe = std::function<void(Filler &, plan::Plan &, uint32_t resource)>;

  explicit Draft(const AnalyzedShader &original) : hints(original) {
    plan.pipelines.emplace_back();
  }

  /// `stream` must not depend on what other resources there are. Without a recipe the resource
  /// keeps its data.
  uint32_t add(plan::Resource resource, uint64_t stream, Recipe recipe);
  /// Gives a resource `size` bytes, if that is not absurd.
  static void resize(plan::Resource &resource, uint64_t size);

  static void random(Filler &filler, plan::Plan &plan, uint32_t resource) {
    filler.fill(plan.resources, resource);
  }
  static void sentinel(Filler &, plan::Plan &plan, uint32_t resource) {
    fillWithSentinel(plan.resources[resource].data.edit());
  }

  void requireLimit(const std::string &name, uint64_t value);
  /// Binds a buffer of the harness in set 0.
  void bindBuffer(uint32_t binding, uint32_t resource, VkShaderStageFlags stages);
  plan::Pipeline &pipeline() { return plan.pipelines.front(); }

  plan::Plan fill(const Variation &variation) const;

  plan::Plan plan;
  FillHints hints;
  std::vector<Block> blocks;
  /// By resource.
  std::map<uint32_t, RuntimeArray> arrays;
  /// Modules that all versions share. They follow the `kOwnModules` that each has for itself.
  plan::Program helpers;
  /// Steps to come before and after the shader's own.
  std::vector<plan::Step> before, after;

private:
  std::vector<std::pair<uint64_t, Recipe>> recipes;
};

/// The member that ends a block, which is the only one that can be a runtime array.
plan::Field &lastMember(plan::Field &block);

/// The shader, and up to two partners that are made from its declarations.
constexpr uint32_t kOwnModules = 3;

} // namespace spvrt::harness

#pragma once

#include "run/harness/Buffers.h"
#include "run/harness/Images.h"

namespace spvrt::harness {

/// The descriptors, push constants and shader record that any of the versions of a shader use.
///
/// Variables of different kinds may share a binding in a valid module, but no descriptor serves
/// them all. Each further kind then moves to a free binding, in all versions alike.
class Bindings {
public:
  /// The original comes first.
  explicit Bindings(const std::vector<const AnalyzedShader *> &versions);

  /// A binding of set 0 that no version declares.
  uint32_t takeFreeBinding() { return takeFree(0); }

  /// The words of a version, with the moves made.
  Words rebound(const AnalyzedShader &shader) const;

  void addTo(Draft &draft, const run::Inputs &inputs, Buffers &buffers,
             VkShaderStageFlags stage) const;

private:
  /// Its type is without arrays, and an image in place of a sampled image.
  using Declaration = Buffers::View;

  struct Slot {
    uint32_t set, declaredBinding, binding;
    /// Empty while it is only a sampler.
    std::string signature;
    bool hasSampler = false;
    /// Its texture may be compared through another sampler, and sampled through this one.
    bool samplerCompares = false;
    uint32_t count = 1;
    Use use;
    /// The first describes the resource.
    std::vector<Declaration> declarations;
  };

  void declare(const AnalyzedShader &shader, Id variable, const Use &use);
  uint32_t takeFree(uint32_t set);
  plan::Binding describe(const Slot &slot, Draft &draft, const run::Inputs &inputs,
                         Buffers &buffers) const;

  std::vector<Slot> slots;
  std::vector<Declaration> pushConstants, shaderRecords;
  std::set<std::pair<uint32_t, uint32_t>> taken;
};

} // namespace spvrt::harness

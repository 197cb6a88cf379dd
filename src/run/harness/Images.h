#pragma once

#include "run/harness/Draft.h"

namespace spvrt::harness {

/// What a shader declares about an image or a texel buffer.
struct ImageType {
  /// `type` is an OpTypeImage.
  ImageType(const Module &module, Id type);

  VkDescriptorType descriptorType() const;
  /// Equal for types that one resource can serve.
  std::string signature() const;

  Scalar scalar;
  spv::Dim dimension;
  bool arrayed, multisampled, storage;
  uint32_t format;
};

/// The width and height of render targets and storage images, unless the user sets them.
constexpr std::array<uint32_t, 2> kDefaultImageSize{32, 32};

/// Adds an image or a texel buffer to a draft. Formats that every device has are preferred.
uint32_t addImage(Draft &draft, const run::Inputs &inputs, const ImageType &type, const Use &use,
                  bool writeOnly, std::string name, uint64_t stream);

/// Adds a sampler, whose state varies with `stream`.
uint32_t addSampler(Draft &draft, bool compares, bool isOfIntegers, uint64_t stream);

constexpr uint32_t kUsualSamples = 4;

/// The size of an image or a target of a searched launch: mostly small, and seldom a square.
run::ImageSize drawExtent(Filler &random, uint64_t mostTexels);

} // namespace spvrt::harness

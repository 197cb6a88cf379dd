#pragma once

#include "run/plan/Scalar.h"

#include <vulkan/vulkan_core.h>

#include <array>
#include <string_view>

namespace spvrt::plan {

enum class Numeric : uint8_t { Unorm, Snorm, Uint, Sint, Sfloat, Ufloat, Srgb, Uscaled, Sscaled };

/// A part of a texel.
struct Component {
  /// One of R, G, B, A, D and S.
  char name;
  Numeric numeric;
  /// In bits.
  uint16_t offset;
  uint8_t bits;

  /// How the bits are stored. Normalized components are integers.
  Scalar scalar() const;
  /// What a shader reads, but for the sRGB curve.
  double toNumber(uint64_t value) const;
};

/// An uncompressed format. Depth and stencil are interleaved, with 24 bits of depth padded to 32.
struct Format {
  VkFormat format;
  /// Without `VK_FORMAT_`.
  std::string_view name;
  /// The SPIR-V image format, if there is one.
  std::string_view spirvName;
  uint32_t size;
  bool packed;
  uint8_t count;
  std::array<Component, 4> storage;

  /// From the lowest bits up.
  std::span<const Component> components() const { return {storage.data(), count}; }
  const Component *find(char componentName) const;
  bool isDepthOrStencil() const { return find('D') || find('S'); }
};

/// Null for a format that is not listed.
const Format *findFormat(VkFormat format);
const Format *findFormat(std::string_view name);
const Format *findSpirvFormat(std::string_view spirvName);
/// The format of one to four such scalars, in the order R, G, B, A.
const Format *findFormat(Scalar scalar, uint32_t count);

} // namespace spvrt::plan

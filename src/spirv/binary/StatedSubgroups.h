#pragma once

#include "spirv/binary/Module.h"

// A shader has no instruction for the size of subgroups that it needs, since the host chooses that.
// A kernel keeps it as the operand of an OpSourceExtension, which drivers ignore.

namespace spvrt::binary {

/// A range of sizes, which by default has all that Vulkan allows.
struct SubgroupSizes {
  uint32_t least = 1, most = 128;

  bool operator==(const SubgroupSizes &) const = default;
  bool contains(uint32_t size) const { return least <= size && size <= most; }
  /// Such as `subgroups of 32` or `subgroups of 16 to 128`.
  std::string describe() const;
  /// Such as `spvx.subgroup_size 32 32 main`.
  std::string encode(std::string_view entryPoint) const;
};

/// The sizes that a module states for an entry point, or else all.
SubgroupSizes statedSubgroupSizes(const Module &module, std::string_view entryPoint);

} // namespace spvrt::binary

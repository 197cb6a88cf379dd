#pragma once

#include "spvrt/Core.h"

#include <map>

// How an application has used a module, as a capture or a Fossilize archive tells it.

namespace spvrt::capture {

/// One stage of a pipeline, or one shader object.
struct Use {
  std::string entryPoint;
  /// By SpecId, the bits that were given. Vulkan does not say their types.
  std::map<uint32_t, uint64_t> constants;
  /// 0 if none is required.
  uint32_t subgroupSize = 0;

  /// Takes an entry of a VkSpecializationInfo, unless it lies outside `data`.
  bool addConstant(uint32_t id, std::string_view data, uint64_t offset, uint64_t size) {
    if (offset > data.size() || size > data.size() - offset)
      return false;
    data.copy(reinterpret_cast<char *>(&(constants[id] = 0)), std::min(size, sizeof(uint64_t)),
              offset);
    return true;
  }
  auto operator<=>(const Use &) const = default;
};

/// The name of a module: its hash as Fossilize computes it, so that captures and archives agree.
inline std::string nameOfModule(WordSpan words) {
  constexpr uint64_t kPrime = 0x100000001B3;
  uint64_t hash = 0xCBF29CE484222325;
  for (uint32_t word : words)
    hash = hash * kPrime ^ word;
  hash *= kPrime; // For the flags of the module, which are 0.
  std::string name;
  for (int shift = 60; shift >= 0; shift -= 4)
    name += "0123456789abcdef"[hash >> shift & 15];
  return name;
}

/// A use as options say it.
struct Settings {
  std::string entryPoint;
  /// As `--spec` takes them.
  std::map<uint32_t, std::string> constants;
  uint32_t subgroupSize = 0;

  /// Tells it from other uses of the module, such as `0=16,1=2.5`. Empty for a plain `main`.
  std::string name() const;
};

/// Gives the constants the types that they have in the module, and drops those that it lacks.
Settings settingsOf(const Use &use, WordSpan module);

} // namespace spvrt::capture

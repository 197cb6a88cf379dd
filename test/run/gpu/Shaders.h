#pragma once

#include <cstdint>
#include <vector>

// What is read from valid SPIR-V, and rewrites of it by which lavapipe comes to behave as some GPUs
// do.

namespace simulated {

using Words = std::vector<uint32_t>;

/// Whether Vulkan wants the pipeline of this module to ask for full subgroups.
bool needsFullSubgroups(const Words &module);

/// Makes the built-in SubgroupSize read as `size`. To the shader, each of lavapipe's subgroups is
/// then the active part of a larger one.
Words withSubgroupSize(const Words &module, uint32_t size);

/// Sends each misaligned load, store or atomic operation through a device address to `trap`.
Words withAlignmentTraps(const Words &module, uint64_t trap);

/// A miss shader called `miss`, which stores to `trap`.
Words makeTrappingMissShader(uint64_t trap);

/// A workgroup that is dispatched alone would read NumWorkgroups as 1. So its base workgroup
/// carries the real count as well, along each axis.
constexpr uint32_t packWorkgroup(uint32_t id, uint32_t count) { return count << 16 | id; }
/// Makes a compute shader take its place in the grid from such a base.
Words withPackedWorkgroups(const Words &module);

} // namespace simulated

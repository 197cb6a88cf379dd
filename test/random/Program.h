#pragma once

#include <cstdint>
#include <string>

namespace spvrt::random {

/// What makes a program's control flow invalid. Its values keep SSA form.
enum class Damage : uint8_t {
  None,
  /// It is the valid program of that seed without its merge instructions, or without some.
  AllMergesRemoved,
  SomeMergesRemoved,
  /// Up to four edges to any block are added. The program may then never end.
  EdgesAdded,
  /// Up to three merge blocks or continue targets are declared to be any block.
  MergesMoved,
};

/// The assembly of a valid Vulkan 1.1 compute shader with random control flow: phis, values and
/// pointers used after their construct, unreachable and dead blocks, lines, names, and blocks in
/// shuffled order.
///
/// It always ends, and its result is defined: invocation i of 64 reads and writes only words 4i to
/// 4i+3 of the buffer at set 0, binding 0, and each block that runs leaves its trace there.
std::string randomProgram(uint32_t seed, Damage damage = Damage::None);

} // namespace spvrt::random

#pragma once

#include <cstdint>
#include <string>

namespace spvrt::random {

/// The assembly of a valid Vulkan 1.1 compute shader with random control flow: phis, values and
/// pointers used after their construct, unreachable and dead blocks, lines, names, and blocks in
/// shuffled order.
///
/// It always ends, and its result is defined: invocation i of 64 reads and writes only words 4i to
/// 4i+3 of the buffer at set 0, binding 0, and each block that runs leaves its trace there.
std::string randomProgram(uint32_t seed);

} // namespace spvrt::random

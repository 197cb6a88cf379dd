#pragma once

#include "support/Address.h"

#include <array>
#include <cstdint>
#include <string_view>

// What the generated code and its runtime agree on.

namespace spvrt::cpu {

// The objects of a `portableAddress` besides a plan's resources, which count from 0.
constexpr uint32_t kPrivateObject = 0xFFFF;
constexpr uint32_t kSharedObject = 0xFFFE;
/// Where an index past the end of an array leads.
constexpr uint32_t kOutOfRangeObject = 0xFFFD;

constexpr uint32_t kPushConstantSet = ~0U;
constexpr uint64_t kMaxVariableBytes = 1 << 22;

constexpr std::array<std::string_view, 5> kBuiltIns{"NumWorkgroups", "WorkgroupId",
                                                    "LocalInvocationId", "GlobalInvocationId",
                                                    "LocalInvocationIndex"};

/// The exit status of a run that a shader's own fault has ended, after a line on standard error.
constexpr int kFaultStatus = 3;

/// The words that say which bytes of a buffer were read and written.
constexpr uint64_t markWords(uint64_t bytes) { return (bytes + 31) / 32 * 2; }

} // namespace spvrt::cpu

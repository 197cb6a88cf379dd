#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// What the generated code and its runtime agree on.

namespace spvrt::cpu {

/// An address is an object and an offset, in the form that a plan's addresses have. A plan's
/// resources are the objects from 0 on.
constexpr uint64_t addressIn(uint32_t object, uint64_t offset) {
  return uint64_t{0xADD0} << 48 | uint64_t{object} << 32 | offset;
}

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

} // namespace spvrt::cpu

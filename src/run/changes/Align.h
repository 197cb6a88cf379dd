#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace spvrt::changes {

/// The indices of a longest common subsequence, in order. If the sequences differ in thousands of
/// elements, only those of their common beginning and end.
std::vector<std::pair<size_t, size_t>> align(std::span<const uint64_t> first,
                                             std::span<const uint64_t> second);

} // namespace spvrt::changes

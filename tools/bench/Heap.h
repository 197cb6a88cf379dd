#pragma once

#include <cstddef>
#include <functional>

namespace spvrt::bench {

/// Keeps freed memory in the process, so that no round pays for page faults that another does not.
void keepFreedMemory();

/// The most bytes that `work` holds on the heap at one time.
size_t peakHeapOf(const std::function<void()> &work);

} // namespace spvrt::bench

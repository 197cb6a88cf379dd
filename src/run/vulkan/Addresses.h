#pragma once

#include "run/plan/Plan.h"

// A shader may store a device address anywhere and as any type, and results must not depend on
// where the device has put its buffers. But a GPU may have addresses that are small numbers, so the
// bits alone do not say what is one. An address is a value that moves when the buffers do.

namespace spvrt::vulkan {

/// What one execution of a plan left, with the device's own addresses.
struct RawContents {
  /// By resource. Empty for one that is not observed.
  std::vector<plan::Bytes> bytes;
  /// By resource. 0 for one that is not addressable.
  std::vector<uint64_t> addresses;
};

/// Whether the shader has stored a value that may be an address.
bool mayHoldNewAddresses(const plan::Plan &plan, const RawContents &contents);

/// The contents with portable addresses. `moved` is needed if they may hold new addresses, and is
/// from an execution in which the addressable resources lay in other memory.
std::vector<plan::Bytes> withPortableAddresses(const plan::Plan &plan, RawContents contents,
                                               const RawContents *moved);

} // namespace spvrt::vulkan

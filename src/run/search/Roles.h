#pragma once

#include "run/harness/AnalyzedShader.h"

namespace spvrt::search {

/// What a shader does with an integer member of a block, by its data flow and never by its name.
struct Roles {
  /// It reaches an ordered comparison.
  bool isBound = false;
  bool isDivisor = false;
  /// It is itself compared for equality, as a divisor is that may be 0.
  bool isEquated = false;
  /// It multiplies into the index of a store, or of a load, of a buffer.
  bool isStoreStride = false, isLoadStride = false;

  bool mayBeZero() const { return !isDivisor || isEquated; }
};

/// Where a member lies: its set, binding and offset. Push constants have the set `kPushSet`.
using MemberKey = std::array<uint32_t, 3>;
constexpr uint32_t kPushSet = ~0U;

/// Adds the roles of each member that the shader loads from a fixed place.
void findRoles(const harness::AnalyzedShader &shader, std::map<MemberKey, Roles> &roles);

} // namespace spvrt::search

#pragma once

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/STLExtras.h"

// Rules on which the import, the passes and the export must agree.

namespace spvrt::dialect {

/// Whether a phi has only one value. Values that escape a region travel as block arguments of that
/// kind, so export replaces each by its value, and import marks the real ones with `spirv.x.phi`.
template <typename Value>
class OneValue {
public:
  explicit OneValue(Value phi) : phi(phi) {}

  /// The phi itself is no value, and nor is an undefined one on an edge that cannot be taken.
  void add(Value value, bool isUndefined, bool canBeTaken) {
    if (isUndefined && !canBeTaken)
      undefined = value;
    else if (value != phi && value != only)
      hasSeveral |= static_cast<bool>(std::exchange(only, value));
  }

  bool holds() const { return !hasSeveral; }
  /// Null if nothing but the phi itself was added.
  Value value() const { return only ? only : undefined; }

private:
  Value phi, only{}, undefined{};
  bool hasSeveral = false;
};

/// Whether the text of a `spirv.Switch` would parse again; if not, `spirv.x.Switch` is used.
/// Upstream prints a literal as unsigned but parses it as a signed 64-bit number, and does not
/// parse a forwarded operand of the form `%results#1`.
inline bool fitsUpstreamSwitch(llvm::ArrayRef<llvm::APInt> cases, bool forwardsNumberedResult) {
  return !forwardsNumberedResult &&
         llvm::all_of(cases, [](const llvm::APInt &each) { return each.isIntN(63); });
}

} // namespace spvrt::dialect

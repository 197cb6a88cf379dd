#pragma once

#include "check/reduce/Tidy.h"

#include <functional>

namespace spvrt::reduce {

/// One way to make the code of a module shorter. It need not keep the meaning, nor even validity.
struct Edit {
  /// In the order in which they are best tried.
  enum class Kind : uint8_t {
    /// Removes a store, a barrier or another instruction that has no value. A private variable that
    /// loses a store starts as zero.
    Remove,
    /// Makes a branch or a switch always go to the target of this `choice`.
    Branch,
    /// Makes a loop end after its first iteration.
    RunOnce,
    /// Replaces a load by the only value that is ever stored in its variable.
    Forward,
    /// These replace a value by zero, by the operand of this `choice`, and by one.
    Zero,
    Operand,
    One,
  };
  Kind kind = Kind::Remove;
  uint32_t choice = 0;
  /// Of the instruction.
  uint32_t origin = 0;

  bool isLike(const Edit &other) const { return kind == other.kind && choice == other.choice; }
  auto operator<=>(const Edit &) const = default;
};

/// All edits of a valid module, in ascending order.
std::vector<Edit> findEdits(const Traced &module);

/// Makes those of the edits that still apply, and removes the control flow that is then of no use.
/// An instruction takes only one of them.
Traced applyEdits(const Traced &module, std::span<const Edit> edits);

/// Offers the items from `begin` to before `end` all at once and, if `offer` refuses, in ever
/// smaller parts. The last part comes first, since most code hangs on what stands at the end.
void offerInParts(size_t begin, size_t end, const std::function<bool(size_t, size_t)> &offer);

/// The same for each run of like edits, with the indices in `edits`.
void offerByKind(std::span<const Edit> edits, const std::function<bool(size_t, size_t)> &offer);

} // namespace spvrt::reduce

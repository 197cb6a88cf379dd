#pragma once

#include "model/contract/Contract.h"

// Compares two versions of a shader in what no run observes. docs/interface.md lists the rules.

namespace spvrt::prove {
class Pair;
}

namespace spvrt::interface {

struct Change {
  /// The gravest first.
  enum class Effect : uint8_t {
    /// The pipeline behaves differently, or the host must provide something else.
    Behavior,
    /// The original computes some values with RelaxedPrecision, and the second version more.
    MoreRelaxed,
    /// The second version promises less about memory. That is a fault only if a race follows.
    WeakerSynchronization,
    /// A mode that either tessellation stage may declare. It may have moved to the other stage.
    MayHaveMoved,
    /// An entry point is too large to compare, or has what the scalar form cannot say.
    NotCompared,
  };

  Effect effect;
  /// One line, such as `the input 'uv' at location 0 loses Centroid`.
  std::string what;
};

/// Whether the application may be changed along with the shader. If not, its dispatches rest on the
/// workgroup size of a compute shader, and the other stages stay as they are.
enum class Host : uint8_t { MayChange, Stays };

/// Returns how `second` differs from `original`, the gravest changes first. Both must be valid.
/// Removing what is unused or dead is no change.
///
/// An empty `entryPoint` stands for all entry points of the original. One that the second version
/// lacks is a change. It is an error if a module cannot be parsed, or if the original has no entry
/// point called `entryPoint`. The host is known to send the members and constants that `premises`
/// name.
Result<std::vector<Change>> compare(WordSpan original, WordSpan second,
                                    const std::string &entryPoint, Host host,
                                    const model::PremisesByEntry &premises = {});

/// Different terms, the original's first, that are known to be one operation on equal operands.
using Congruent = std::span<const std::pair<uint32_t, uint32_t>>;

/// The same for one entry point whose versions have been executed.
std::vector<Change> compare(const prove::Pair &pair, Host host, Congruent congruent = {});

} // namespace spvrt::interface

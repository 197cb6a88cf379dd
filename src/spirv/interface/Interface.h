#pragma once

#include "spvrt/Core.h"

#include <cstdint>
#include <string>
#include <vector>

// Compares two versions of a shader in what no run observes. docs/interface.md lists the rules.

namespace spvrt::interface {

struct Change {
  enum class Effect : uint8_t {
    /// The pipeline behaves differently, or the host must provide something else.
    Behavior,
    /// The second version promises less about memory. That is a fault only if a race follows.
    WeakerSynchronization,
  };

  Effect effect;
  /// One line, such as `the input 'uv' at location 0 loses Centroid`.
  std::string what;
};

/// Whether the application may be changed along with the shader. If not, its dispatches rest on the
/// workgroup size of a compute shader.
enum class Host : uint8_t { MayChange, Stays };

/// Returns how `second` differs from `original`, changes of behavior first. Both must be valid.
/// Removing what is unused or dead is no change.
///
/// An empty `entryPoint` stands for all entry points of the original. They are paired by name and
/// execution model, and a module's only entry point pairs with the other's only one whatever the
/// names. An entry point that the second version lacks is a change. It is an error if a module
/// cannot be parsed, or if the original has no entry point called `entryPoint`.
Result<std::vector<Change>> compare(WordSpan original, WordSpan second,
                                    const std::string &entryPoint, Host host);

} // namespace spvrt::interface

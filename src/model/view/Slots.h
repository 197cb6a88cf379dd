#pragma once

#include "model/view/Entry.h"

namespace spvrt::model {

/// One scalar of an input or output variable, with the place at which the stages agree on it.
struct Slot {
  struct Address {
    std::optional<spv::BuiltIn> builtIn;
    /// Of a built-in, `component` counts its scalars, and the others are 0. `index` tells the
    /// sources of a blend apart.
    uint32_t location = 0, component = 0, index = 0;

    auto operator<=>(const Address &) const = default;
  };
  Address address;
  /// The indices that lead to it, after that of the vertex or the primitive.
  std::vector<uint32_t> path;
  Id type = 0;
  /// Whether the last index picks from a vector.
  bool isComponent = false;
  /// Where its vector or scalar starts.
  uint32_t firstLocation = 0, firstComponent = 0;
  /// The innermost struct around it and the member, or else the variable and `kWhole`.
  Id owner = 0;
  uint32_t member = kWhole;
  /// Those of the variable and of the members around it, each with its first parameter. `Offset`
  /// is that of this very scalar.
  std::map<Decoration, uint32_t> decorations;

  bool has(Decoration decoration) const { return decorations.contains(decoration); }
};

/// An Input or Output variable, taken apart by "Location and Component Assignment" of the Vulkan
/// specification.
struct StageVariable {
  /// Throws Unsupported.
  StageVariable(const Entry &entry, Id variable);

  Id variable;
  /// Without the array of vertices or primitives.
  Id type;
  /// Whether it has that array.
  bool isArrayed = false;
  /// Of one vertex or primitive, in the order of the type.
  std::vector<Slot> slots;
};

} // namespace spvrt::model

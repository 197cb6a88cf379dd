#pragma once

#include "spirv/interface/Version.h"

namespace spvrt::interface {

struct Address {
  std::optional<uint32_t> builtIn;
  uint32_t location = 0, component = 0, index = 0;

  auto operator<=>(const Address &) const = default;
};

/// One scalar of an input or output, or a whole built-in.
struct Slot {
  Address address;
  /// Within its variable, with kAnyIndex for the vertex.
  Path path;
  /// Whether the last index picks from a vector.
  bool isComponent = false;
  /// Such as `the input 'uv' at location 0`.
  std::string name;
  std::string type;
  /// The decorations that have an effect in this stage.
  std::set<std::string> traits;
};

/// The slots of an Input or Output variable.
std::vector<Slot> slotsOf(const Version &version, Id variable);

} // namespace spvrt::interface

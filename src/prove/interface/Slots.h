#pragma once

#include "prove/interface/Version.h"

namespace spvrt::interface {

using Address = model::Slot::Address;

/// One scalar of an input or output, or a whole built-in.
struct Slot {
  Address address;
  /// Within its variable, with kAnyIndex for the vertex.
  Path path;
  const model::Slot *declared;
  Id variable;
  /// What the stages must agree on: the type of a scalar, or the length of a built-in array.
  Id type = 0;
  uint32_t length = 0;
  /// The decorations that have an effect in this stage, each with its operand.
  std::map<Decoration, uint32_t> traits;
};

/// The slots of an Input or Output variable.
std::vector<Slot> slotsOf(const Version &version, const model::StageVariable &variable);

/// Such as `the input 'uv' at location 0`.
std::string describe(const Version &version, const Slot &slot);

} // namespace spvrt::interface

#pragma once

#include "spvrt/Core.h"

namespace spvrt {

/// A SPIR-V binary that is written as numbers.
struct Dump {
  /// That of its array, or else its number from 1. No other dump of the text has it.
  std::string name;
  /// An error's message has the form `line: error: ...`.
  Result<std::string> bytes;
};

/// The modules in a hex dump as xxd, hexdump or od print it, or in lists of bytes or words, such as
/// the arrays of a C header. A shader in GLSL has none, whatever numbers it holds.
std::vector<Dump> findDumps(std::string_view text);

} // namespace spvrt

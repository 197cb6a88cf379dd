#pragma once

#include "spvrt/Glsl.h"

#include <map>
#include <set>

// SPIRV-Cross has its own `spv::Op` and the like, so no file may include its headers and binary/.

namespace spvrt::glsl {

/// How GL_EXT_spirv_intrinsics is to declare an instruction.
struct Intrinsic {
  /// Such as `capabilities = [1], `.
  std::string requirements;
  /// How many of its operands, at the end, are literals.
  size_t literals = 0;
};

/// What SPIRV-Cross is told besides the module.
struct Directions {
  uint32_t version = 450;
  /// Results that get a variable, instead of being spelled out where they are used.
  std::set<uint32_t> temporaries;
  /// Results that GLSL's own operators and functions would not give exactly. Each is made by a call
  /// to a function of GL_EXT_spirv_intrinsics that stands for its instruction.
  std::map<uint32_t, Intrinsic> verbatim;
  std::set<std::string> extensions;
  /// The names of built-ins that SPIRV-Cross may not know.
  std::map<uint32_t, std::string> builtIns;
  /// Declarations to follow the header.
  std::vector<std::string> declarations;
};

/// An error holds the message of SPIRV-Cross's exception, and then the text as far as it got. Its
/// kind is `Unsupported` where SPIRV-Cross refuses the module.
Result<std::string> runCross(Words words, const EntryPoint &entryPoint,
                             const Directions &directions);

} // namespace spvrt::glsl

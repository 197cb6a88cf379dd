#pragma once

#include "spvrt/Glsl.h"

#include <map>
#include <set>

// SPIRV-Cross has its own `spv::Op` and the like, so no file may include its headers and binary/.

namespace spvrt::glsl {

/// GLSL in which each `$` stands for the next of `ids`: a type, a constant or a value.
struct Spelling {
  std::string pattern;
  Words ids;
};

/// An instruction that SPIRV-Cross gets as a call of an empty function, with its ids as arguments.
struct Intrinsic {
  /// Names the function of GL_EXT_spirv_intrinsics that is declared for it.
  std::string name;
  /// Such as `id = 227`.
  std::string instruction;
  /// In order. Nothing stands for the next id.
  std::vector<std::optional<uint32_t>> literals;
  bool isPure = false;
  /// If set, this is written instead, and nothing is declared.
  std::optional<Spelling> native;
  /// Whether the native call takes the result as its first argument, which `$` then stands for.
  bool hasResultArgument = false;
};

/// The macro that lists the module's extensions and capabilities, for GL_EXT_spirv_intrinsics.
constexpr std::string_view kNeeds = "spvNeeds";

/// What SPIRV-Cross is told besides the module.
struct Directions {
  uint32_t version = 450;
  /// Whether OpKill and OpTerminateInvocation are `terminateInvocation`, and not `discard`.
  bool terminatesOnDiscard = false;
  /// Results that get a variable, instead of being spelled out where they are used.
  std::set<uint32_t> temporaries;
  /// By the function that stands for each.
  std::map<uint32_t, Intrinsic> intrinsics;
  /// What `kNeeds` stands for.
  std::string needs;
  /// Types that stand in for others.
  std::map<uint32_t, Spelling> spellings;
  /// The constant that gives the length of vectors which are declared with this many components.
  std::map<uint32_t, uint32_t> vectorLengths;
  /// The exponent's bits in each type of float that is not in an IEEE 754 format.
  std::map<uint32_t, uint32_t> exponentBits;
  /// Further qualifiers of a variable, and of a member by its struct and index.
  std::map<uint32_t, std::string> qualifiers;
  std::map<std::pair<uint32_t, uint32_t>, std::string> memberQualifiers;
  /// Text that SPIRV-Cross writes once and has no hook for, and what takes its place.
  std::vector<std::pair<std::string, std::string>> corrections;
  /// By function: the results that are declared at its start, with their types.
  std::map<uint32_t, std::map<uint32_t, uint32_t>> hoisted;
  /// Variables that are initialized with `{}`.
  std::set<uint32_t> zeroed;
  std::set<std::string> extensions;
  /// The names of built-ins that SPIRV-Cross may not know.
  std::map<uint32_t, std::string> builtIns;
  /// Functions to declare before those of the module.
  std::vector<Spelling> prototypes;
  /// Declarations to follow the header.
  std::vector<std::string> declarations;
};

/// An error holds the message of SPIRV-Cross's exception, and then the text as far as it got. Its
/// kind is `Unsupported` where SPIRV-Cross refuses the module.
Result<std::string> runCross(Words words, const EntryPoint &entryPoint,
                             const Directions &directions);

} // namespace spvrt::glsl

#pragma once

#include "spvrt/Core.h"

#include <array>

// Modules as words: validating, assembling and comparing them.

namespace spvrt {

/// The version word of a module's header.
constexpr uint32_t spirvVersion(uint32_t major, uint32_t minor) { return major << 16 | minor << 8; }

/// The API whose rules a module is held to.
struct TargetEnv {
  /// As SPIRV-Tools spells it.
  std::string_view name = "vulkan1.1";
  /// The newest SPIR-V that it takes.
  uint32_t spirv = spirvVersion(1, 3);
  /// The x of Vulkan 1.x, or -1 for another API.
  int vulkanMinor = 1;

  bool isVulkan() const { return vulkanMinor >= 0; }
};

/// Takes names such as `vulkan1.2` and `spv1.5`, in any letter case.
Result<TargetEnv> parseTargetEnv(std::string_view name);

/// The Vulkan environments that take a SPIR-V version, oldest first.
std::vector<TargetEnv> vulkanEnvsFor(uint32_t version);

/// The environment with only the core rules of a SPIR-V version, or of the newest known.
TargetEnv universalEnvFor(uint32_t version);

struct ValidateOptions {
  TargetEnv env;
  bool scalarBlockLayout = false;
  /// The other layouts of blocks that a device may offer.
  bool relaxedBlockLayout = false, uniformBufferStandardLayout = false,
       workgroupScalarBlockLayout = false;
  /// Rules of `env` that need not hold, as `findBrokenRules` names them. The core rules always
  /// must.
  std::vector<std::string> waivedRules;
};

/// What spirv-val objects to.
struct Violation {
  std::string message;
  /// The instruction at fault, counted from 1; 0 if there is none.
  size_t instruction = 0;
};

/// The first rule that the module breaks, if any.
std::optional<Violation> findViolation(WordSpan words, const ValidateOptions &options);

/// The rules of the environment that a module breaks. Nothing if it breaks a core rule of SPIR-V.
/// spirv-val stops at the first fault, so one that is not a single instruction hides later ones.
std::optional<std::vector<std::string>> findBrokenRules(WordSpan words,
                                                        const ValidateOptions &options);

/// Succeeds if spirv-val accepts the module. The message has no place; the caller adds the file.
Result<> validate(WordSpan words, const ValidateOptions &options);

/// The environments that a binary may be meant for, oldest first: the Vulkan versions that take its
/// SPIR-V version, or the core rules for a kernel or a library, which no Vulkan version takes.
std::vector<TargetEnv> candidateEnvs(WordSpan words);

/// Assembles a module of the environment's SPIR-V version. An error's message has the form
/// `name:line:column: error: ...`.
Result<Words> assemble(std::string_view text, std::string_view name, const TargetEnv &env);

/// The module as indented assembly with friendly names.
Result<std::string> disassemble(WordSpan words);

/// Leads from an assembled module back to its text.
struct AssemblyIndex {
  /// For each instruction, the line of its opcode, counted from 1.
  std::vector<size_t> lines;
  /// How ids 1, 2 and so on are written, such as `%main`. They are numbered as they first appear.
  std::vector<std::string_view> ids;
};

AssemblyIndex indexAssembly(std::string_view text);

/// One way in which two modules are not the same program.
struct Difference {
  /// Such as `function %main, block %12`, or `module`.
  std::string place;
  std::string what;
  /// The disassembly on each side; empty where that side has nothing.
  std::string left;
  std::string right;
  /// For each side, that instruction and one that uses it, counted from 1; 0 where there is none.
  std::array<size_t, 2> instructions{}, users{};
};

/// The first differences between two modules, at most `limit` and at least one if there is any.
///
/// Two modules are the same program if they differ only in ids, the order of declarations and of
/// blocks, the generator word, unused undecorated types and constants, duplicates of a constant,
/// and blocks that no branch or merge declaration reaches. The modules need not be valid; an error
/// means that one could not be parsed.
Result<std::vector<Difference>> diff(WordSpan left, WordSpan right, size_t limit = 10);

/// The differences as lines of text, with `-` before the left side and `+` before the right.
std::string toString(const std::vector<Difference> &differences);

} // namespace spvrt

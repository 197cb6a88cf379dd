#pragma once

#include "support/Words.h"
#include "validate/TargetEnv.h"

#include <string>

namespace spvrt {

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

} // namespace spvrt

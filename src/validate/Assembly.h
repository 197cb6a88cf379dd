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

/// The line on which an instruction of `text` has its opcode, both counted from 1; or 0.
size_t lineOfInstruction(std::string_view text, size_t instruction);

} // namespace spvrt

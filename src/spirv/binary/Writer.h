#pragma once

#include "spirv/binary/Module.h"

#include <initializer_list>

namespace spvrt::binary {

/// The most operand words that one instruction can have.
constexpr size_t kMaxOperandWords = 0xFFFF - 1;

/// Appends an instruction. `operands` are all words after the first, at most kMaxOperandWords.
void appendInstruction(Words &out, spv::Op opcode, WordSpan operands);

inline void appendInstruction(Words &out, spv::Op opcode,
                              std::initializer_list<uint32_t> operands) {
  appendInstruction(out, opcode, WordSpan(operands.begin(), operands.size()));
}

/// Appends a literal string with its terminator and padding.
void appendString(Words &out, std::string_view text);

} // namespace spvrt::binary

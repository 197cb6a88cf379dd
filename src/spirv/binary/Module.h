#pragma once

#include "spirv/binary/Grammar.h"
#include "spvrt/Core.h"

#include <spirv/unified1/spirv.hpp11>

#include <string>
#include <vector>

namespace spvrt::binary {

using Id = uint32_t;

/// The words of the header that precedes a module's instructions.
constexpr size_t kHeaderSize = 5;
/// The specification's universal limit on the id bound.
constexpr Id kMaxIdBound = 4'194'303;
/// 256 MiB. The specification has no limit on the size; this leaves 16 words for each id.
constexpr size_t kMaxModuleWords = size_t{1} << 26;

/// One decoded operand. Pairs are taken apart, and an enumerant's parameters follow it.
struct Operand {
  const OperandKind *kind;
  /// Its place among the instruction's words.
  uint16_t offset;
  uint16_t size;

  bool isId() const { return kind->encoding == Encoding::Id; }
};

/// A view of one instruction, valid as long as its Module and the Module's words.
struct Instruction {
  const InstructionSpec *spec = nullptr;
  /// For OpExtInst, what it calls, if the grammar knows.
  const InstructionSpec *extended = nullptr;
  /// All words, the one with the opcode included.
  WordSpan words;
  /// All but the result type and the result id.
  std::span<const Operand> operands;
  /// 0 where there is none.
  Id type = 0;
  Id result = 0;

  spv::Op opcode() const { return static_cast<spv::Op>(spec->opcode); }
  /// OpExtInst, or its variant that allows forward references.
  bool isExtInst() const {
    return operands.size() > 1 && operands[1].kind->encoding == Encoding::ExtendedOpcode;
  }
  /// What says what it does: for OpExtInst, the instruction that it calls.
  const InstructionSpec &meaning() const { return extended ? *extended : *spec; }
  bool has(Trait trait) const { return meaning().has(trait); }
  /// The operand through which it writes, if it does.
  std::optional<size_t> writtenOperand() const {
    return meaning().written < 0 ? std::nullopt
                                 : std::optional<size_t>(meaning().written + (extended ? 2 : 0));
  }
  /// The first word of an operand: an id, an enumerant or a small number.
  uint32_t operand(size_t index) const { return words[operands[index].offset]; }
  WordSpan operandWords(size_t index) const {
    return words.subspan(operands[index].offset, operands[index].size);
  }
  /// An operand of one or two words.
  uint64_t number(size_t index) const;
  std::string_view string(size_t index) const;
};

/// A binary, split into instructions and operands. It refers to the words that it was parsed from.
///
/// Parsing guarantees that each instruction matches its grammar, and that each id in use is defined
/// exactly once. It checks no other rule of the specification.
class Module {
public:
  static Result<Module> parse(WordSpan words);

  Module(Module &&) = default;
  Module &operator=(Module &&) = default;
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;
  ~Module() = default;

  /// The header's version word, 0x00MMmm00.
  uint32_t version() const { return words[1]; }
  WordSpan allWords() const { return words; }
  size_t wordCount() const { return words.size(); }
  /// One more than the largest id that is defined.
  Id bound() const { return static_cast<Id>(definitions.size()); }
  std::span<const Instruction> instructions() const { return decoded; }

  /// The instruction whose result is `id`, or null.
  const Instruction *definition(Id id) const {
    return id < definitions.size() && definitions[id] ? &decoded[definitions[id] - 1] : nullptr;
  }

  /// An error that names the place of `instruction`.
  Error errorAt(const Instruction &instruction, std::string_view message,
                ErrorKind kind = ErrorKind::InvalidInput) const;

private:
  friend class Parser;
  Module() = default;

  WordSpan words;
  std::vector<Instruction> decoded;
  std::vector<Operand> operands;
  /// For each id, one more than the index of its instruction.
  std::vector<uint32_t> definitions;
};

} // namespace spvrt::binary

#include "spirv/binary/Module.h"

#include <algorithm>
#include <bit>

namespace spvrt::binary {

static_assert(std::endian::native == std::endian::little, "strings are read from words in place");

uint64_t Instruction::number(size_t index) const {
  WordSpan value = operandWords(index);
  return value.size() > 1 ? value[0] | uint64_t{value[1]} << 32 : value[0];
}

std::string_view Instruction::string(size_t index) const {
  std::string_view bytes = asBytes(operandWords(index));
  return bytes.substr(0, bytes.find('\0'));
}

Error Module::errorAt(const Instruction &instruction, std::string_view message,
                      ErrorKind kind) const {
  std::string place = "word " + std::to_string(instruction.words.data() - words.data()) + ": ";
  if (instruction.spec)
    place += "Op" + std::string(instruction.spec->name) + ": ";
  return {kind, place + std::string(message)};
}

/// Decodes instructions by their grammar.
class Parser {
public:
  explicit Parser(WordSpan words) { module.words = words; }

  Result<Module> parse() && {
    WordSpan words = module.words;
    if (words.empty() || words[0] != spv::MagicNumber)
      return Error{ErrorKind::InvalidInput, "word 0: not a SPIR-V binary: no magic number"};
    if (words.size() < kHeaderSize)
      return Error{ErrorKind::InvalidInput,
                   "word " + std::to_string(words.size()) + ": the header is truncated"};
    if (words.size() > kMaxModuleWords)
      return Error{ErrorKind::Unsupported, "word 0: the size, " + std::to_string(words.size()) +
                                               " words, is over the limit of " +
                                               std::to_string(kMaxModuleWords)};
    if (words[3] > kMaxIdBound)
      return Error{ErrorKind::Unsupported, "word 3: the id bound " + std::to_string(words[3]) +
                                               " is over the limit of " +
                                               std::to_string(kMaxIdBound)};
    // No operand is shorter than a word, so this never grows and spans of it stay valid.
    module.operands.reserve(words.size());
    size_t count = 0;
    for (size_t at = kHeaderSize; at < words.size() && words[at] >> spv::WordCountShift != 0;
         at += words[at] >> spv::WordCountShift)
      ++count;
    module.decoded.reserve(count);
    forwardUses.reserve(count / 2);
    module.definitions.resize(std::min<size_t>(words[3], count + 1));
    for (words = words.subspan(kHeaderSize); !words.empty();
         words = words.subspan(current.words.size()))
      SPVRT_TRY(parseInstruction(words));
    module.definitions.resize(largestId == 0 ? 0 : largestId + 1);
    SPVRT_TRY(checkUses());
    return std::move(module);
  }

private:
  Error fail(std::string_view message) const { return module.errorAt(current, message); }

  Error unknown(std::string_view what, uint32_t number) const {
    return module.errorAt(current,
                          std::string(what) + " " + std::to_string(number) +
                              " is not in the SPIR-V grammar, version " +
                              std::string(grammarVersion()),
                          ErrorKind::Unsupported);
  }

  Result<> parseInstruction(WordSpan rest) {
    uint32_t opcode = rest[0] & spv::OpCodeMask;
    size_t size = rest[0] >> spv::WordCountShift;
    current = {.spec = coreSet().find(opcode), .words = rest};
    if (size == 0)
      return fail("the word count is 0");
    if (size > rest.size())
      return fail("the binary is truncated: " + std::to_string(size) + " words are announced and " +
                  std::to_string(rest.size()) + " are left");
    if (!current.spec)
      return unknown("opcode", opcode);
    current.words = rest.first(size);

    position = 1 + current.spec->hasType + current.spec->hasResult;
    if (position > size)
      return fail("an operand is missing");
    if (current.spec->hasType)
      use(current.type = rest[1]);
    if (current.spec->hasResult)
      SPVRT_TRY(define(rest[position - 1]));

    size_t first = module.operands.size();
    SPVRT_TRY(parseOperands(current.spec->operands));
    if (position != size)
      return fail("there are more words than operands");
    current.operands = std::span(module.operands).subspan(first);
    module.decoded.push_back(current);
    return {};
  }

  Result<> define(Id id) {
    if (id == 0 || id >= module.words[3])
      return fail("the result %" + std::to_string(id) + " is outside the id bound");
    if (id >= module.definitions.size())
      module.definitions.resize(std::min<size_t>(module.words[3], 2 * size_t{id}));
    largestId = std::max(largestId, id);
    if (module.definitions[id])
      return fail("%" + std::to_string(id) + " is defined twice");
    module.definitions[id] = module.decoded.size() + 1;
    current.result = id;
    return {};
  }

  /// Notes an id that may still be defined later.
  void use(Id id) {
    if (id >= module.definitions.size() || !module.definitions[id])
      forwardUses.emplace_back(module.decoded.size(), id);
  }

  void takeId(const OperandKind &kind) {
    use(current.words[position]);
    module.operands.push_back({&kind, static_cast<uint16_t>(position++), 1});
  }

  /// Like Module::definition, but does not see the instruction that is being parsed.
  const Instruction *earlier(Id id) const {
    return id == current.result ? nullptr : module.definition(id);
  }

  Result<> parseOperands(std::span<const OperandSpec> specs) {
    for (const OperandSpec &spec : specs) {
      if (spec.kind->encoding == Encoding::Id && position < current.words.size()) {
        do
          takeId(*spec.kind);
        while (spec.quantifier == Quantifier::Many && position < current.words.size());
        continue;
      }
      if (spec.quantifier == Quantifier::One ||
          (spec.quantifier == Quantifier::Optional && position < current.words.size()))
        SPVRT_TRY(parseOperand(*spec.kind));
      while (spec.quantifier == Quantifier::Many && position < current.words.size())
        SPVRT_TRY(parseOperand(*spec.kind));
    }
    return {};
  }

  Result<> take(const OperandKind &kind, size_t size) {
    if (size > current.words.size() - position)
      return fail("an operand is missing or cut short");
    module.operands.push_back(
        {&kind, static_cast<uint16_t>(position), static_cast<uint16_t>(size)});
    position += size;
    return {};
  }

  Result<> takeNumber(Id typeId) {
    static const OperandKind &number = operandKind("LiteralContextDependentNumber");
    const Instruction *type = earlier(typeId);
    if (!type || (type->opcode() != spv::Op::OpTypeInt && type->opcode() != spv::Op::OpTypeFloat) ||
        type->operand(0) == 0)
      return fail("the literal's type is not a number type");
    return take(number, (size_t{type->operand(0)} + 31) / 32);
  }

  Result<> parseOperand(const OperandKind &kind) {
    switch (kind.encoding) {
    case Encoding::TypedNumber:
      return takeNumber(current.type);
    case Encoding::String: {
      size_t length = asBytes(current.words.subspan(position)).find('\0');
      if (length == std::string_view::npos)
        return fail("a string is not terminated");
      return take(kind, length / 4 + 1);
    }
    case Encoding::Pair:
      if (current.opcode() != spv::Op::OpSwitch)
        return parseOperands(kind.parts);
      if (const Instruction *selector = earlier(current.words[1])) {
        SPVRT_TRY(takeNumber(selector->type));
        return parseOperands(kind.parts.subspan(1));
      }
      return fail("the selector is not defined yet");
    default:
      SPVRT_TRY(take(kind, 1));
      return parseParameters(kind, current.words[position - 1]);
    }
  }

  /// Parses the operands that the value of the previous one calls for.
  Result<> parseParameters(const OperandKind &kind, uint32_t value) {
    switch (kind.encoding) {
    case Encoding::ValueEnum:
      return parseEnumerant(kind, value);
    case Encoding::BitEnum:
      for (; value != 0; value &= value - 1)
        SPVRT_TRY(parseEnumerant(kind, value & -value));
      return {};
    case Encoding::ExtendedOpcode:
      return parseExtended(value);
    case Encoding::NestedOpcode: {
      const InstructionSpec *nested = coreSet().find(value);
      if (!nested)
        return unknown("opcode", value);
      if (nested->role != Role::Other || !nested->hasType ||
          static_cast<spv::Op>(value) == spv::Op::OpExtInst)
        return fail("Op" + std::string(nested->name) + " cannot be specialized");
      return parseOperands(nested->operands);
    }
    default:
      return {};
    }
  }

  Result<> parseEnumerant(const OperandKind &kind, uint32_t value) {
    const Enumerant *enumerant = kind.find(value);
    return enumerant ? parseOperands(enumerant->parameters) : unknown(kind.name, value);
  }

  Result<> parseExtended(uint32_t number) {
    const Instruction *import = earlier(current.words[position - 2]);
    if (!import || import->opcode() != spv::Op::OpExtInstImport)
      return fail("the set is not an OpExtInstImport");
    std::string_view name = import->string(0);
    const InstructionSet *set = findExtendedSet(name);
    current.extended = set ? set->find(number) : nullptr;
    if (isNonSemanticSet(name))
      return {}; // Its operands are all ids, as OpExtInst's own grammar has them.
    if (!current.extended)
      return unknown(std::string(name) + " instruction", number);
    return parseOperands(current.extended->operands);
  }

  Result<> checkUses() const {
    for (auto [user, id] : forwardUses)
      if (!module.definition(id))
        return module.errorAt(module.decoded[user], "%" + std::to_string(id) + " is not defined");
    return {};
  }

  Module module;
  Instruction current;
  size_t position = 0;
  Id largestId = 0;
  /// The index of an instruction, and an id that it uses before the definition.
  std::vector<std::pair<uint32_t, Id>> forwardUses;
};

Result<Module> Module::parse(WordSpan words) { return Parser(words).parse(); }

} // namespace spvrt::binary

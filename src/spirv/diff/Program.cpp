#include "spirv/diff/Program.h"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <string_view>
#include <unordered_map>

namespace spvrt::graph {
namespace {

using spv::Op;

bool isId(spv_operand_type_t type) {
  return type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_TYPE_ID ||
         type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID || type == SPV_OPERAND_TYPE_SCOPE_ID ||
         type == SPV_OPERAND_TYPE_OPTIONAL_ID;
}

// These go by name, so that they hold for whatever the installed SPIRV-Tools can parse.
std::string_view nameOf(Op opcode) { return spvOpcodeString(static_cast<uint32_t>(opcode)); }
/// The opcodes of extensions start here.
bool isExtension(Op opcode) { return static_cast<uint32_t>(opcode) >= 4096; }
bool opensBody(Op opcode) {
  return opcode == Op::OpFunction || (isExtension(opcode) && nameOf(opcode) == "GraphARM");
}
bool closesBody(Op opcode) {
  return opcode == Op::OpFunctionEnd || (isExtension(opcode) && nameOf(opcode) == "GraphEndARM");
}

/// NonSemantic.Shader.DebugInfo.100's DebugSourceContinued.
constexpr uint32_t kDebugSourceContinued = 102;

/// The same as the translator's, whose headers this code must not depend on.
constexpr size_t kMaxWords = size_t{1} << 26;
constexpr size_t kMaxIdBound = 4'194'303;

Result<> checkLimit(const std::string &what, size_t value, size_t limit) {
  if (value <= limit)
    return {};
  return Error{ErrorKind::Unsupported, what + " " + std::to_string(value) +
                                           " is over the limit of " + std::to_string(limit)};
}

class Reader {
public:
  explicit Reader(WordSpan words) { program.words = words; }

  Result<Program> read() {
    SPVRT_TRY(checkLimit("the word count", program.words.size(), kMaxWords));
    if (program.words.size() > 3 && program.words[0] == spv::MagicNumber)
      SPVRT_TRY(checkLimit("the id bound", program.words[3], kMaxIdBound));
    size_t count = 0;
    for (size_t at = offset; at < program.words.size() && program.words[at] >> 16 != 0;
         at += program.words[at] >> 16)
      ++count;
    program.nodes.reserve(count);
    denseDefinitions.assign(program.words.size(), kNoNode);

    spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
    spv_diagnostic diagnostic = nullptr;
    auto visit = [](void *self, const spv_parsed_instruction_t *instruction) {
      static_cast<Reader *>(self)->add(*instruction);
      return SPV_SUCCESS;
    };
    spv_result_t result = spvBinaryParse(context.CContext(), this, program.words.data(),
                                         program.words.size(), nullptr, visit, &diagnostic);
    std::string message = diagnostic ? diagnostic->error : "the binary cannot be parsed";
    spvDiagnosticDestroy(diagnostic);
    if (result != SPV_SUCCESS)
      return Error{ErrorKind::InvalidInput, message};
    if (program.words[0] != spv::MagicNumber)
      return Error{ErrorKind::InvalidInput, "the words are not in the host's byte order"};
    SPVRT_TRY(resolveIds());
    return std::move(program);
  }

private:
  void add(const spv_parsed_instruction_t &instruction) {
    auto opcode = static_cast<Op>(instruction.opcode);
    if (opcode == Op::OpLine || opcode == Op::OpNoLine) {
      const uint32_t *words = instruction.words;
      line = opcode == Op::OpLine ? Line{words[1], words[2], words[3]} : Line{};
      lineIsFresh = true;
    } else if (continuesPrevious(opcode)) {
      extend(program.nodes.back(), instruction);
    } else if (opcode != Op::OpTypeForwardPointer) {
      addNode(instruction);
    }
    offset += instruction.num_words;
  }

  bool continuesPrevious(Op opcode) const {
    if (program.nodes.empty() || function != kNoNode)
      return false;
    const Node &previous = program.nodes.back();
    if (opcode == Op::OpSourceContinued) // Language, version, file, text.
      return previous.opcode == Op::OpSource && previous.literals.size() > 3;
    return isExtension(opcode) && nameOf(opcode).ends_with("ContinuedINTEL") &&
           nameOf(opcode) == std::string(nameOf(previous.opcode)) + "ContinuedINTEL";
  }

  static void extend(Node &node, const spv_parsed_instruction_t &instruction) {
    if (node.opcode != Op::OpSource)
      return appendOperands(node, instruction);
    // Only the last word of the text so far has a terminator; the rest is whole.
    std::string tail(asBytes(WordSpan(node.literals).last(1)));
    tail.resize(std::min(tail.size(), tail.find('\0')));
    tail += reinterpret_cast<const char *>(instruction.words + 1);
    node.literals.pop_back();
    size_t start = node.literals.size();
    node.literals.resize(start + tail.size() / sizeof(uint32_t) + 1);
    std::ranges::copy(tail, reinterpret_cast<char *>(&node.literals[start]));
  }

  static void appendOperands(Node &node, const spv_parsed_instruction_t &instruction) {
    size_t start = node.literals.size();
    node.literals.insert(node.literals.end(), instruction.words + 1,
                         instruction.words + instruction.num_words);
    std::span operands(instruction.operands, instruction.num_operands);
    if (start == 0)
      node.operands.reserve(std::ranges::count_if(operands, isId, &spv_parsed_operand_t::type));
    for (const auto &operand : operands) {
      if (isId(operand.type))
        node.operands.push_back(instruction.words[operand.offset]);
      if (isId(operand.type) || operand.type == SPV_OPERAND_TYPE_RESULT_ID)
        node.literals[start + operand.offset - 1] = 0;
    }
  }

  void addNode(const spv_parsed_instruction_t &instruction) {
    NodeId id = program.size();
    Node &node = program.nodes.emplace_back();
    node.opcode = static_cast<Op>(instruction.opcode);
    node.offset = offset;
    node.hasResult = instruction.result_id != 0;
    appendOperands(node, instruction);
    if (node.hasResult && definitionOf(instruction.result_id) == kNoNode)
      definitionOf(instruction.result_id) = id;

    // Its meaning depends on its place, which a declaration's otherwise does not.
    if (instruction.ext_inst_type == SPV_EXT_INST_TYPE_NONSEMANTIC_SHADER_DEBUGINFO_100) {
      if (instruction.words[4] == kDebugSourceContinued && previousDebugInfo != 0)
        node.operands.push_back(previousDebugInfo);
      previousDebugInfo = instruction.result_id;
    }

    // A line ends with its block, so only one that follows the terminator reaches further.
    bool closes = closesBody(node.opcode);
    if ((node.isLabel() || closes) && block != kNoNode && !lineIsFresh)
      line = {};
    node.line = line;
    lineIsFresh = false;

    node.parent = node.isLabel() || closes || block == kNoNode ? function : block;
    if (node.parent != kNoNode)
      program[node.parent].children.push_back(id);
    if (closes)
      function = block = kNoNode;
    else if (function == kNoNode && opensBody(node.opcode))
      function = id;
    else if (function != kNoNode && node.isLabel())
      block = id;
  }

  Result<> resolveIds() {
    for (Node &node : program.nodes) {
      if (node.line.file != kNoNode)
        SPVRT_TRY(resolve(node.line.file, node));
      for (NodeId &operand : node.operands)
        SPVRT_TRY(resolve(operand, node));
    }
    return {};
  }

  NodeId &definitionOf(uint32_t id) {
    return id < denseDefinitions.size() ? denseDefinitions[id]
                                        : sparseDefinitions.try_emplace(id, kNoNode).first->second;
  }

  Result<> resolve(NodeId &id, const Node &user) {
    if (definitionOf(id) == kNoNode)
      return Error{ErrorKind::InvalidInput, "word " + std::to_string(user.offset) + ": id " +
                                                std::to_string(id) + " is not defined"};
    id = definitionOf(id);
    return {};
  }

  Program program;
  /// The node of each id. Few modules have ids that are larger than their number of words.
  std::vector<NodeId> denseDefinitions;
  std::unordered_map<uint32_t, NodeId> sparseDefinitions;
  uint32_t offset = 5;
  NodeId function = kNoNode;
  NodeId block = kNoNode;
  uint32_t previousDebugInfo = 0;
  Line line;
  /// No instruction has come since the last OpLine.
  bool lineIsFresh = false;
};

} // namespace

Result<Program> parseProgram(WordSpan words) { return Reader(words).read(); }

bool isTypeOrConstant(const Node &node) {
  if (node.parent != kNoNode || !node.hasResult)
    return false;
  std::string_view name = nameOf(node.opcode);
  return node.opcode == Op::OpUndef || name.starts_with("Type") || name.starts_with("Constant") ||
         name.starts_with("SpecConstant");
}

} // namespace spvrt::graph

#include "spirv/diff/Describe.h"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <array>
#include <cstdio>

namespace spvrt::graph {

Describer::Describer(const Program &program) : program(program) {
  std::string text;
  spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6)
      .Disassemble(program.words.data(), program.words.size(), &text,
                   SPV_BINARY_TO_TEXT_OPTION_NO_HEADER | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES |
                       SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET);
  // A string may span lines, so instructions are cut at the comments that give their offsets.
  constexpr size_t kMaxLength = 240;
  size_t start = 0;
  for (uint32_t offset = 5; offset < program.words.size(); offset += program.words[offset] >> 16) {
    std::array<char, 32> comment{};
    int length = std::snprintf(comment.data(), comment.size(), "; 0x%08x\n", offset * 4);
    size_t end = text.find(comment.data(), start);
    if (end == std::string::npos)
      break;
    std::string line = text.substr(start, end - start);
    line.erase(line.find_last_not_of(' ') + 1);
    if (line.size() > kMaxLength)
      line = line.substr(0, kMaxLength) + "...";
    std::ranges::replace(line, '\n', ' ');
    textAtOffset[offset] = std::move(line);
    start = end + length;
  }
}

std::string Describer::instruction(NodeId id) const {
  if (id == kNoNode)
    return {};
  auto found = textAtOffset.find(program[id].offset);
  if (found != textAtOffset.end())
    return found->second;
  return std::string("Op") + spvOpcodeString(static_cast<uint32_t>(program[id].opcode));
}

std::string Describer::line(NodeId id) const {
  const Line &line = program[id].line;
  if (line.file == kNoNode)
    return " (no line)";
  const Node &file = program[line.file];
  std::string_view path = file.hasResult ? asBytes(WordSpan(file.literals).subspan(1)) : "";
  return " (at " + std::string(path.substr(0, path.find('\0'))) + ":" + std::to_string(line.line) +
         ":" + std::to_string(line.column) + ")";
}

std::string Describer::name(NodeId id) const {
  std::string text = instruction(id);
  return text.substr(0, text.find(' '));
}

std::string Describer::place(NodeId id) const {
  std::string block;
  for (; id != kNoNode; id = program[id].parent) {
    if (program[id].isLabel())
      block = ", block " + name(id);
    else if (!program[id].children.empty())
      return "function " + name(id) + block;
  }
  return "module";
}

} // namespace spvrt::graph

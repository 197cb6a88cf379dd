#include "spirv/explain/Names.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::explain {

using binary::Instruction;
using spv::Op;

Names::Names(const binary::Module &module, const Origin &origin)
    : module(module), origin(origin), assembly(indexAssembly(origin.assembly)) {
  for (const Instruction &instruction : module.instructions())
    if (instruction.opcode() == Op::OpName)
      debugNames.emplace(instruction.operand(0), instruction.string(1));
}

const Origin::Op *Names::opOf(const Instruction &instruction) const {
  size_t index = &instruction - module.instructions().data();
  return index < origin.ops.size() && origin.ops[index].line != 0 ? &origin.ops[index] : nullptr;
}

std::string Names::block(const cfg::Function &function, cfg::Index index) const {
  if (index >= function.blocks.size())
    return "a new block";
  const Origin::Op *op = opOf(*function.blocks[index].terminator);
  if (!op)
    return id(function.blocks[index].label->result);
  if (!op->name.empty())
    return op->name;
  return index == 0 ? "the entry block" : formatted("the block that ends at line {}", op->line);
}

std::string Names::id(binary::Id id) const {
  if (const Origin::Op *op = opOf(*module.definition(id)); op && !op->name.empty())
    return op->name;
  if (id - 1 < assembly.ids.size())
    return std::string(assembly.ids[id - 1]);
  std::string text = "%" + std::to_string(id);
  if (auto found = debugNames.find(id); found != debugNames.end() && !found->second.empty()) {
    std::string name(found->second.substr(0, found->second.find('(')));
    std::ranges::replace_if(name, [](unsigned char c) { return c >= 0x7F || c < ' '; }, '?');
    text += "[" + name + "]";
  }
  return text;
}

std::string Names::sourceOf(const cfg::Block &block) const {
  constexpr uint32_t kDebugLine = 103;
  auto textOfString = [&](binary::Id id) {
    const Instruction &string = *module.definition(id);
    return string.opcode() == Op::OpString ? std::string(string.string(0)) : "?";
  };
  for (auto it = block.body.rbegin(); it != block.body.rend() && it->opcode() != Op::OpNoLine;
       ++it) {
    if (it->opcode() == Op::OpLine)
      return textOfString(it->operand(0)) + ":" + std::to_string(it->operand(1));
    if (!it->extended || it->extended->name != "DebugLine" || it->operand(1) != kDebugLine)
      continue;
    const Instruction &source = *module.definition(it->operand(2));
    const Instruction &line = *module.definition(it->operand(3));
    if (source.isExtInst() && source.operands.size() > 2 && source.operands[2].isId() &&
        line.opcode() == Op::OpConstant)
      return textOfString(source.operand(2)) + ":" + std::to_string(line.operand(0));
  }
  return {};
}

Origin::BlockNote Names::noteOn(const cfg::Block &block) const {
  auto found = origin.blockNotes.find(block.label->result);
  return found == origin.blockNotes.end() ? Origin::BlockNote() : found->second;
}

std::string Names::placeOf(const cfg::Block &block, const Instruction &instruction) const {
  if (size_t index = &instruction - module.instructions().data(); index < assembly.lines.size())
    return origin.name + ":" + std::to_string(assembly.lines[index]);
  if (const Origin::Op *op = opOf(instruction))
    return formatted("{}:{}", origin.name, op->line);
  std::string source = sourceOf(block);
  return source.empty() ? origin.name : source;
}

std::string Names::blocks(const cfg::Function &function,
                          std::span<const cfg::Index> indices) const {
  constexpr size_t kMostShown = 8;
  std::string text;
  for (size_t i = 0; i < std::min(indices.size(), kMostShown); ++i)
    text += (i == 0 ? "" : i + 1 == indices.size() ? " and " : ", ") + block(function, indices[i]);
  return indices.size() > kMostShown
             ? formatted("{} and {} more", text, indices.size() - kMostShown)
             : text;
}

} // namespace spvrt::explain

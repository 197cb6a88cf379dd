#include "glsl/prepare/Editor.h"

#include "binary/Writer.h"

namespace spvrt::glsl {

using spv::Op;

const binary::InstructionSpec &Inst::spec() const {
  return *binary::coreSet().find(static_cast<uint32_t>(opcode));
}

std::string_view Inst::string(size_t index) const {
  std::string_view bytes = asBytes(WordSpan(operands).subspan(index));
  return bytes.substr(0, bytes.find('\0'));
}

Editor::Editor(const binary::Module &module, const EntryPoint &entryPoint)
    : version(module.version()), bound(module.bound()) {
  for (const binary::Instruction &from : module.instructions()) {
    size_t first = 1 + from.spec->hasType + from.spec->hasResult;
    bool isCode = !code.empty() || from.opcode() == Op::OpFunction;
    Inst &inst = (isCode ? code : globals)
                     .emplace_back(from.opcode(), from.type, from.result,
                                   Words(from.words.begin() + first, from.words.end()));
    for (const binary::Operand &operand : from.operands)
      if (operand.isId())
        inst.ids.push_back(operand.offset - first);
    if (inst.result != 0)
      definitions[inst.result] = &inst;

    const Words &operands = inst.operands;
    if (from.spec->role == binary::Role::Type || inst.opcode == Op::OpConstant)
      declared.emplace(std::tuple(inst.opcode, inst.type, operands), inst.result);
    else if (inst.opcode == Op::OpDecorate)
      decorations[{operands[0], spv::Decoration(operands[1])}] =
          operands.size() > 2 ? operands[2] : 0;
    else if (inst.opcode == Op::OpEntryPoint && operands[0] == entryPoint.model &&
             inst.string(2) == entryPoint.name)
      entryFunction = operands[1];
  }
}

Words Editor::words() const {
  Words out{spv::MagicNumber, version, 0, bound, 0};
  for (const std::list<Inst> *section : {&globals, &code}) {
    for (const Inst &inst : *section) {
      Words operands;
      for (Id id : {inst.type, inst.result})
        if (id != 0)
          operands.push_back(id);
      operands.insert(operands.end(), inst.operands.begin(), inst.operands.end());
      binary::appendInstruction(out, inst.opcode, operands);
    }
  }
  return out;
}

Inst &Editor::scalarOf(Id type) const {
  Inst *inst = &definition(type);
  while (inst->opcode == Op::OpTypeVector || inst->opcode == Op::OpTypeMatrix)
    inst = &definition(inst->operands[0]);
  return *inst;
}

std::optional<uint32_t> Editor::decoration(Id id, spv::Decoration which) const {
  auto found = decorations.find({id, which});
  return found == decorations.end() ? std::nullopt : std::optional(found->second);
}

void Editor::decorate(Id id, spv::Decoration which) {
  if (decorations.emplace(std::pair(id, which), 0).second)
    globals.push_back({Op::OpDecorate, 0, 0, {id, static_cast<uint32_t>(which)}});
}

Id Editor::declare(Op opcode, Id type, const Words &operands) {
  auto [entry, isNew] = declared.emplace(std::tuple(opcode, type, operands), bound);
  if (isNew)
    definitions[entry->second] = &globals.emplace_back(opcode, type, bound++, operands);
  return entry->second;
}

Id Editor::duplicate(Id type) {
  Id copy = bound++;
  for (auto it = globals.begin(); it != globals.end(); ++it) {
    bool isAttached = (it->opcode == Op::OpDecorate || it->opcode == Op::OpMemberDecorate ||
                       it->opcode == Op::OpMemberName) &&
                      it->operands[0] == type;
    if (!isAttached && it->result != type)
      continue;
    it = globals.insert(std::next(it), *it);
    (isAttached ? it->operands[0] : it->result) = copy;
    if (!isAttached)
      definitions[copy] = &*it;
  }
  return copy;
}

Id Editor::insert(Position before, Op opcode, Id type, Words operands) {
  Inst &inst = *code.emplace(before, opcode, type, type != 0 ? bound++ : 0, std::move(operands));
  if (inst.result != 0)
    definitions[inst.result] = &inst;
  return inst.result;
}

} // namespace spvrt::glsl

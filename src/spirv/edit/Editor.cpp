#include "spirv/edit/Editor.h"

#include "spirv/binary/Writer.h"

#include <algorithm>

namespace spvrt::edit {

using spv::Op;

namespace {

/// The place of a global instruction in the logical layout of a module.
int sectionOf(const Inst &inst) {
  constexpr std::pair<Op, int> kSections[] = {{Op::OpCapability, 0},
                                              {Op::OpExtension, 1},
                                              {Op::OpExtInstImport, 2},
                                              {Op::OpMemoryModel, 3},
                                              {Op::OpSamplerImageAddressingModeNV, 3},
                                              {Op::OpEntryPoint, 4},
                                              {Op::OpExecutionMode, 5},
                                              {Op::OpExecutionModeId, 5},
                                              {Op::OpString, 6},
                                              {Op::OpSource, 6},
                                              {Op::OpSourceContinued, 6},
                                              {Op::OpSourceExtension, 6},
                                              {Op::OpName, 7},
                                              {Op::OpMemberName, 7},
                                              {Op::OpModuleProcessed, 8}};
  for (auto [opcode, section] : kSections)
    if (inst.opcode == opcode)
      return section;
  return inst.spec().role == binary::Role::Annotation ? 9 : 10;
}

} // namespace

const binary::InstructionSpec &Inst::spec() const {
  return *binary::coreSet().find(static_cast<uint32_t>(opcode));
}

bool Inst::isExtInst() const {
  std::span<const binary::OperandSpec> kinds = spec().operands;
  return kinds.size() > 1 && kinds[1].kind->encoding == binary::Encoding::ExtendedOpcode;
}

std::string_view Inst::string(size_t index) const {
  std::string_view bytes = asBytes(WordSpan(operands).subspan(index));
  return bytes.substr(0, bytes.find('\0'));
}

Inst copyOf(const binary::Instruction &instruction) {
  size_t first = 1 + instruction.spec->hasType + instruction.spec->hasResult;
  Inst inst{instruction.opcode(), instruction.type, instruction.result,
            Words(instruction.words.begin() + first, instruction.words.end())};
  for (const binary::Operand &operand : instruction.operands)
    if (operand.isId())
      inst.ids.push_back(operand.offset - first);
  return inst;
}

Editor::Editor(const binary::Module &module)
    : version(module.version()), bound(std::max(module.bound(), 1U)),
      firstOriginal(module.instructions().data()) {
  for (const binary::Instruction &from : module.instructions()) {
    std::list<Inst> &section = !code.empty() || from.opcode() == Op::OpFunction ? code : globals;
    Inst &inst = section.emplace_back(copyOf(from));
    positions.push_back(std::prev(section.end()));
    inst.origin = positions.size();
    define(inst);

    const Words &operands = inst.operands;
    if (from.spec->role == binary::Role::Type || inst.opcode == Op::OpConstant ||
        inst.opcode == Op::OpCapability || inst.opcode == Op::OpExtension)
      declared.emplace(std::tuple(inst.opcode, inst.type, operands), inst.result);
    else if (inst.opcode == Op::OpDecorate || inst.opcode == Op::OpDecorateId)
      decorations[{operands[0], spv::Decoration(operands[1])}] =
          operands.size() > 2 ? operands[2] : 0;
  }
}

Words Editor::words() const {
  std::multimap<int, const Inst *> all;
  for (const std::list<Inst> *section : {&globals, &code})
    for (const Inst &inst : *section)
      all.emplace(section == &code ? INT32_MAX : sectionOf(inst), &inst);
  Words out{spv::MagicNumber, version, 0, bound, 0};
  for (auto [section, inst] : all) {
    Words operands;
    for (Id id : {inst->type, inst->result})
      if (id != 0)
        operands.push_back(id);
    operands.insert(operands.end(), inst->operands.begin(), inst->operands.end());
    binary::appendInstruction(out, inst->opcode, operands);
  }
  return out;
}

Id Editor::define(Inst &inst) {
  if (inst.result != 0)
    definitions[inst.result] = &inst;
  return inst.result;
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

void Editor::decorate(Id id, spv::Decoration which, Words operands) {
  if (!decorations.emplace(std::pair(id, which), operands.empty() ? 0 : operands[0]).second)
    return;
  operands.insert(operands.begin(), {id, word(which)});
  globals.emplace_back(Op::OpDecorate, 0, 0, std::move(operands));
}

void Editor::copyDecorations(Id from, Id to) {
  for (auto it = decorations.lower_bound({from, {}});
       it != decorations.end() && it->first.first == from; ++it) {
    spv::Decoration which = it->first.second;
    bool hasOperand = !binary::operandKind("Decoration").find(word(which))->parameters.empty();
    decorate(to, which, Words(hasOperand, it->second));
  }
}

void Editor::decorateMember(Id id, uint32_t member, spv::Decoration which, Words operands) {
  operands.insert(operands.begin(), {id, member, word(which)});
  globals.emplace_back(Op::OpMemberDecorate, 0, 0, std::move(operands));
}

void Editor::extension(std::string_view name) {
  Words text;
  binary::appendString(text, name);
  declare(Op::OpExtension, 0, text);
}

Id Editor::declare(Op opcode, Id type, const Words &operands) {
  auto [entry, isNew] = declared.emplace(std::tuple(opcode, type, operands), 0);
  if (isNew || opcode == Op::OpTypeArray || opcode == Op::OpTypeRuntimeArray ||
      opcode == Op::OpTypeStruct) {
    Inst &inst = globals.emplace_back(opcode, type, 0, operands);
    inst.result = inst.spec().hasResult ? newId() : 0;
    entry->second = define(inst);
  }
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

void Editor::eraseResults(const std::set<Id> &ids, std::list<Inst> &section) {
  for (auto it = section.begin(); it != section.end();) {
    bool isAttached = it->opcode == Op::OpName || it->opcode == Op::OpMemberName ||
                      (it->spec().role == binary::Role::Annotation && !it->operands.empty());
    Id id = isAttached ? it->operands[0] : it->result;
    if (id != 0 && ids.contains(id))
      erased.splice(erased.end(), section, it++);
    else
      ++it;
  }
}

Id Editor::insert(Position before, Op opcode, Id type, Words operands) {
  return define(*code.emplace(before, opcode, type, type != 0 ? newId() : 0, std::move(operands)));
}

} // namespace spvrt::edit

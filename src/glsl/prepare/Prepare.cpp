#include "glsl/prepare/Prepare.h"

#include "spirv/binary/Writer.h"
#include "support/Format.h"

#include <algorithm>
#include <numeric>

namespace spvrt::glsl {
namespace {

using spv::Op;

/// Debug information and hints have no meaning, and SPIRV-Cross trips over some of them.
void dropDebugInformation(PreparedModule &editor) {
  auto isNoise = [&](const Inst &inst) {
    if (inst.opcode == Op::OpLine || inst.opcode == Op::OpNoLine ||
        inst.opcode == Op::OpAssumeTrueKHR)
      return true;
    if (!inst.isExtInst())
      return false;
    std::string_view set = editor.definition(inst.operands[0]).string(0);
    return (binary::isNonSemanticSet(set) && set != "NonSemantic.DebugPrintf") ||
           isAmong(set, "DebugInfo OpenCL.DebugInfo.100");
  };
  std::set<Id> dropped;
  for (const std::list<Inst> *section : {&editor.globals, &editor.code})
    for (const Inst &inst : *section)
      if (isNoise(inst))
        dropped.insert(inst.result);
  for (std::list<Inst> *section : {&editor.globals, &editor.code}) {
    editor.eraseResults(dropped, *section);
    section->remove_if(isNoise);
  }
  for (Inst &inst : editor.code)
    if (inst.opcode == Op::OpExpectKHR)
      inst = {Op::OpCopyObject, inst.type, inst.result, {inst.operands[0]}, {0}};
}

/// The later steps read and change decorations one by one, at their targets.
void ungroupDecorations(PreparedModule &editor) {
  std::set<Id> groups;
  for (const model::Instruction &use : editor.given.globals()) {
    if (use.opcode() == Op::OpDecorationGroup)
      groups.insert(use.result);
    if (use.result || !use.has(Trait::GroupsDecorations))
      continue;
    bool hasMembers = use.opcode() == Op::OpGroupMemberDecorate;
    for (size_t at = 1; at < use.operands.size(); at += hasMembers ? 2 : 1)
      for (const model::Module::Decorated &each : editor.given.decorations(use.operand(0))) {
        Words arguments(each.arguments.begin(), each.arguments.end());
        if (hasMembers)
          editor.decorateMember(use.operand(at), use.operand(at + 1), each.kind, arguments);
        else
          editor.decorate(use.operand(at), each.kind, arguments);
      }
  }
  editor.eraseResults(groups, editor.globals);
}

/// SPIRV-Cross puts the format of a `debugPrintfEXT` between quotes as it is.
void escapeStrings(PreparedModule &editor) {
  for (Inst &inst : editor.globals) {
    if (inst.opcode != Op::OpString)
      continue;
    std::string text;
    for (unsigned char c : inst.string(0))
      text += std::isprint(c) && c != '"' && c != '\\' ? std::string(1, static_cast<char>(c))
                                                       : formatted("\\{:03o}", c);
    inst.operands.clear();
    binary::appendString(inst.operands, text.substr(0, 4 * (UINT16_MAX - 3)));
  }
}

/// Most extensions, and the draw parameters as built-ins, need GLSL 4.60.
uint32_t chooseVersion(const PreparedModule &editor) {
  bool needsNewest = std::ranges::any_of(editor.globals, [](const Inst &inst) {
    return inst.opcode == Op::OpExtension ||
           (inst.opcode == Op::OpSource && inst.operands[1] == 460) ||
           (inst.opcode == Op::OpCapability &&
            inst.operands[0] >= static_cast<uint32_t>(spv::Capability::DrawParameters));
  });
  return needsNewest ? 460 : 450;
}

} // namespace

const model::Instruction *findDeclaration(const model::Module &module,
                                          const EntryPoint &entryPoint) {
  for (const model::Instruction *declaration : module.entryPoints())
    if (declaration->operand(0) == entryPoint.model && declaration->string(2) == entryPoint.name)
      return declaration;
  return nullptr;
}

Id PreparedModule::add(Position before, Op opcode, Id type, Words operands) {
  Id result = insert(before, opcode, type, std::move(operands));
  Inst &added = *std::prev(before);
  added.ids.resize(added.operands.size());
  std::iota(added.ids.begin(), added.ids.end(), 0);
  return result;
}

Id PreparedModule::declareBefore(Position before, Op opcode, Id type, Words operands,
                                 size_t firstId) {
  Inst &added = *globals.emplace(before, opcode, type, newId(), std::move(operands));
  added.ids.resize(added.operands.size() - firstId);
  std::iota(added.ids.begin(), added.ids.end(), firstId);
  return define(added);
}

std::optional<uint32_t> PreparedModule::valueOf(Id id) const {
  const Inst &constant = definition(id);
  if (constant.opcode == Op::OpConstantNull)
    return 0;
  return constant.opcode == Op::OpConstant ? std::optional(constant.operands[0]) : std::nullopt;
}

Id PreparedModule::withoutArrays(Id type) const {
  while (definition(type).opcode == Op::OpTypeArray ||
         definition(type).opcode == Op::OpTypeRuntimeArray)
    type = definition(type).operands[0];
  return type;
}

bool PreparedModule::isLongVector(Id type) const {
  return definition(type).opcode == Op::OpTypeVector && definition(type).operands[1] > 4;
}

std::string_view nameOf(std::string_view kind, uint32_t value) {
  return binary::operandKind(kind).find(value)->name;
}

Error unsayable(std::string_view what) {
  return {ErrorKind::Unsupported, formatted("GLSL cannot say {}", what)};
}

Result<> prepare(PreparedModule &editor) {
  editor.directions.version = chooseVersion(editor);
  dropDebugInformation(editor);
  ungroupDecorations(editor);
  escapeStrings(editor);
  emptyUnreachableBlocks(editor);
  SPVRT_TRY(typeUntypedPointers(editor));
  requireExtensions(editor);
  SPVRT_TRY(dropVariablePointers(editor));
  SPVRT_TRY(bindPointerParameters(editor));
  SPVRT_TRY(declareExecutionModes(editor));
  declareWorkgroupDefaults(editor);
  expandReplicates(editor);
  SPVRT_TRY(replaceForeignTypes(editor));
  lowerAddresses(editor);
  closeLeadingGaps(editor);
  SPVRT_TRY(redeclareMeshOutputs(editor));
  SPVRT_TRY(splitOrderedAccesses(editor));
  dropBrokenQualifiers(editor);
  resizePatchOutputs(editor);
  SPVRT_TRY(keepInitializers(editor));
  SPVRT_TRY(declareVariables(editor));
  normalizeOperands(editor);
  copySpecializedArrays(editor);
  keepPrecision(editor);
  hoistEscapingValues(editor);
  pinIndexedLoads(editor);
  pinMovableReads(editor);

  SPVRT_TRY(buildConstants(editor));
  indexComponents(editor);
  preventFolding(editor);
  keepArithmeticInOrder(editor);
  SPVRT_TRY(callIntrinsics(editor));
  // These leave instructions whose `ids` are out of date, so they come last.
  spellOutComparisons(editor);
  simplifyEqualTargets(editor);
  simplifySelectors(editor);
  return {};
}

} // namespace spvrt::glsl

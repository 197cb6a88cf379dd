#include "glsl/prepare/Prepare.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using spv::Op;

/// They have no meaning, and SPIRV-Cross trips over some of them.
void dropDebugInformation(PreparedModule &editor) {
  auto isNoise = [&](const Inst &inst) {
    if (inst.opcode == Op::OpLine || inst.opcode == Op::OpNoLine)
      return true;
    if (!inst.spec().name.starts_with("ExtInst") || inst.opcode == Op::OpExtInstImport)
      return false;
    std::string_view set = editor.definition(inst.operands[0]).string(0);
    return binary::isNonSemanticSet(set) && set != "NonSemantic.DebugPrintf";
  };
  std::set<Id> dropped;
  for (const std::list<Inst> *section : {&editor.globals, &editor.code})
    for (const Inst &inst : *section)
      if (isNoise(inst))
        dropped.insert(inst.result);
  editor.globals.remove_if([&](const Inst &inst) {
    return isNoise(inst) || (inst.opcode == Op::OpName && dropped.contains(inst.operands[0]));
  });
  editor.code.remove_if(isNoise);
}

/// SPIRV-Cross does not check for these, but overruns an array or writes another type.
Result<> refuseMisreadTypes(const PreparedModule &editor) {
  for (const Inst &inst : editor.globals) {
    const char *what = nullptr;
    if (inst.opcode == Op::OpTypeVector && inst.operands[1] > 4)
      what = "vectors of more than four components";
    else if (inst.opcode == Op::OpTypeFloat && inst.operands.size() > 1)
      what = "floats that are not in an IEEE 754 format";
    else if (inst.opcode == Op::OpTypeImage &&
             editor.definition(inst.operands[0]).opcode == Op::OpTypeInt &&
             editor.definition(inst.operands[0]).operands[0] == 64)
      what = "images of 64-bit integers";
    else if (inst.opcode == Op::OpTypeCooperativeMatrixNV)
      what = "cooperative matrices";
    if (what)
      return Error{ErrorKind::Unsupported, std::string("SPIRV-Cross does not implement ") + what};
  }
  return {};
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

PreparedModule::PreparedModule(const binary::Module &module, const EntryPoint &entryPoint)
    : Editor(module) {
  for (const Inst &inst : globals)
    if (inst.opcode == Op::OpEntryPoint && inst.operands[0] == entryPoint.model &&
        inst.string(2) == entryPoint.name)
      entryFunction = inst.operands[1];
}

void separatePointees(PreparedModule &editor) {
  auto isReference = [](const Inst &inst) {
    return inst.opcode == Op::OpTypePointer &&
           spv::StorageClass(inst.operands[0]) == spv::StorageClass::PhysicalStorageBuffer;
  };
  std::set<Id> usedByValue;
  for (const Inst &inst : editor.globals)
    if (inst.spec().role == binary::Role::Type && !isReference(inst))
      for (uint16_t index : inst.ids)
        usedByValue.insert(inst.operands[index]);
  for (Inst &inst : editor.globals)
    if (isReference(inst) && usedByValue.contains(inst.operands[1]) &&
        editor.definition(inst.operands[1]).opcode == Op::OpTypeStruct) {
      inst.operands[1] = editor.duplicate(inst.operands[1]);
      editor.decorate(inst.operands[1], spv::Decoration::Block);
    }
}

Result<> prepare(PreparedModule &editor) {
  SPVRT_TRY(refuseMisreadTypes(editor));
  editor.directions.version = chooseVersion(editor);
  dropDebugInformation(editor);
  emptyUnreachableBlocks(editor);
  requireExtensions(editor);
  markMissingInstructions(editor);
  declareExecutionModes(editor);
  declareWorkgroupDefaults(editor);
  pinIndexedLoads(editor);

  markInexactInstructions(editor);
  buildNanConstants(editor);
  preventFolding(editor);
  keepArithmeticInOrder(editor);
  separatePointees(editor);
  // These leave instructions whose `ids` are out of date, so they come last.
  spellOutComparisons(editor);
  simplifyEqualTargets(editor);
  simplifySelectors(editor);
  return {};
}

} // namespace spvrt::glsl

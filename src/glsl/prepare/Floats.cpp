#include "glsl/prepare/Prepare.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using spv::Op;

bool isStd450(const PreparedModule &editor, const Inst &inst) {
  return inst.opcode == Op::OpExtInst &&
         editor.definition(inst.operands[0]).string(0) == "GLSL.std.450";
}

bool isFloat(const PreparedModule &editor, Id type) {
  return type != 0 && editor.scalarOf(type).opcode == Op::OpTypeFloat;
}

bool onlyMovesBits(Op opcode) {
  return opcode == Op::OpCompositeExtract || opcode == Op::OpCompositeInsert ||
         opcode == Op::OpCompositeConstruct || opcode == Op::OpVectorShuffle ||
         opcode == Op::OpCopyObject || opcode == Op::OpSelect || opcode == Op::OpTranspose ||
         opcode == Op::OpVectorExtractDynamic;
}

std::optional<spv::BuiltIn> inputBuiltInAt(const PreparedModule &editor, Id pointer) {
  while (editor.definition(pointer).has(Trait::PlainAccessChain))
    pointer = editor.definition(pointer).operands[0];
  std::optional<uint32_t> builtIn = editor.decoration(pointer, spv::Decoration::BuiltIn);
  if (!builtIn || editor.storageOf(pointer) != spv::StorageClass::Input)
    return std::nullopt;
  return spv::BuiltIn(*builtIn);
}

/// As GL_KHR_shader_subgroup declares them.
bool isMediump(spv::BuiltIn builtIn) {
  return builtIn == spv::BuiltIn::SubgroupSize ||
         builtIn == spv::BuiltIn::SubgroupLocalInvocationId;
}

} // namespace

void spellOutComparisons(PreparedModule &editor) {
  for (auto it = editor.code.begin(); it != editor.code.end(); ++it) {
    if (it->opcode != Op::OpFOrdNotEqual && it->opcode != Op::OpFUnordEqual)
      continue;
    Id less = editor.insert(it, Op::OpFOrdLessThan, it->type, it->operands);
    Id greater = editor.insert(it, Op::OpFOrdGreaterThan, it->type, it->operands);
    if (it->opcode == Op::OpFOrdNotEqual)
      *it = {Op::OpLogicalOr, it->type, it->result, {less, greater}};
    else
      *it = {Op::OpLogicalNot,
             it->type,
             it->result,
             {editor.insert(it, Op::OpLogicalOr, it->type, {less, greater})}};
  }
}

void preventFolding(PreparedModule &editor) {
  std::set<Id> foldable;
  for (const Inst &inst : editor.globals)
    if (inst.spec().role == binary::Role::Constant && !inst.has(Trait::Specializable))
      foldable.insert(inst.result);
  for (auto it = editor.code.begin(); it != editor.code.end(); ++it) {
    bool isExtended = isStd450(editor, *it);
    if (it->ids.empty() || it->opcode == Op::OpPhi || (!isExtended && !it->spec().isPure))
      continue;
    std::span<const uint16_t> ids = std::span(it->ids).subspan(isExtended ? 1 : 0);
    if (!std::ranges::all_of(ids, [&](uint16_t i) { return foldable.contains(it->operands[i]); }))
      continue;
    Id &first = it->operands[ids.front()];
    Id firstType = editor.definition(first).type;
    // glslang also takes a member of a constant address for that constant.
    bool makesAddress = editor.definition(it->type).opcode == Op::OpTypePointer &&
                        (it->opcode == Op::OpConvertUToPtr || it->opcode == Op::OpBitcast);
    if (!makesAddress && (onlyMovesBits(it->opcode) ||
                          (!isFloat(editor, it->type) && !isFloat(editor, firstType)))) {
      foldable.insert(it->result);
      continue;
    }
    // A variable would do for glslang, but a driver then folds in another order: 0 * x before 0 /
    // 0.
    if (!makesAddress && !editor.isLongVector(it->type) && !editor.isLongVector(firstType)) {
      editor.unfolded.insert(it->result);
      continue;
    }
    first = editor.insert(it, Op::OpCopyObject, firstType, {first});
    editor.directions.temporaries.insert(first);
  }
}

void keepPrecision(PreparedModule &editor) {
  auto isRelaxed = [&](Id id) {
    return editor.decoration(id, spv::Decoration::RelaxedPrecision).has_value();
  };
  bool hasRelaxedSampler = std::ranges::any_of(editor.globals, [&](const Inst &inst) {
    return inst.opcode == Op::OpVariable &&
           editor.storageOf(inst.result) == spv::StorageClass::UniformConstant &&
           isRelaxed(inst.result);
  });
  bool hasRelaxed = std::ranges::any_of(editor.globals, [&](const Inst &inst) {
    return inst.opcode == Op::OpDecorate && isRelaxed(inst.operands[0]);
  });
  for (auto it = editor.code.begin(); it != editor.code.end(); ++it) {
    if (it->opcode == Op::OpLoad && !isRelaxed(it->result) &&
        editor.definition(it->type).has(Trait::BasicType))
      if (std::optional<spv::BuiltIn> builtIn = inputBuiltInAt(editor, it->operands[0]);
          builtIn && (hasRelaxed || isMediump(*builtIn))) {
        // The constructor gives it the module's signedness, where GLSL's is the other.
        Id loaded = editor.add(it, Op::OpLoad, it->type, {it->operands[0]});
        *it = {Op::OpCopyObject, it->type, it->result, {loaded}, {0}};
        editor.natives[it->result] = {"$($)", {it->type, loaded}};
        editor.directions.temporaries.insert(it->result);
        continue;
      }
    if (it->type == 0 || isRelaxed(it->result) || it->opcode == Op::OpPhi ||
        (!it->spec().isPure && !isStd450(editor, *it)))
      continue;
    for (uint16_t at : it->ids) {
      const Inst &source = editor.definition(it->operands[at]);
      bool isNumber = source.type != 0 && (isFloat(editor, source.type) ||
                                           editor.scalarOf(source.type).opcode == Op::OpTypeInt);
      if (!isNumber ||
          (source.opcode == Op::OpPhi ? !isRelaxed(source.result)
                                      : !hasRelaxedSampler || !source.has(Trait::ImageOperation)))
        continue;
      Id copy = editor.add(it, Op::OpCopyObject, source.type, {source.result});
      editor.natives[copy] = {"$", {source.result}};
      editor.directions.temporaries.insert(it->operands[at] = copy);
    }
  }
}

void keepArithmeticInOrder(PreparedModule &editor) {
  std::map<Id, int> uses;
  for (const Inst &inst : editor.code)
    for (uint16_t index : inst.ids)
      ++uses[inst.operands[index]];

  // The results of float arithmetic that wait to be spelled out inside a later expression.
  // The order is kept as long as each instruction takes the newest, from left to right.
  std::vector<Id> waiting;
  auto pinAll = [&] {
    editor.directions.temporaries.insert(waiting.begin(), waiting.end());
    waiting.clear();
  };
  for (const Inst &inst : editor.code) {
    bool computes = isFloat(editor, inst.type) && !onlyMovesBits(inst.opcode) &&
                    (inst.spec().isPure || isStd450(editor, inst));
    for (auto index = inst.ids.rbegin(); index != inst.ids.rend(); ++index) {
      Id operand = inst.operands[*index];
      if (!waiting.empty() && waiting.back() == operand) {
        computes = true;
        waiting.pop_back();
      } else if (std::ranges::count(waiting, operand) > 0) {
        pinAll();
      }
    }
    constexpr size_t kMostWaiting = 64;
    bool isStatement = inst.type == 0 || inst.opcode == Op::OpFunctionCall ||
                       waiting.size() > kMostWaiting || (computes && uses[inst.result] != 1) ||
                       editor.directions.temporaries.contains(inst.result);
    if (isStatement)
      pinAll();
    else if (computes && isFloat(editor, inst.type))
      waiting.push_back(inst.result);
  }
}

} // namespace spvrt::glsl

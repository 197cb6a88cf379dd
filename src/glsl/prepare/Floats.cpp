#include "glsl/prepare/Prepare.h"

#include <spirv/unified1/GLSL.std.450.h>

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

/// Whether a scalar constant has bits that do not survive as a literal: a signalling NaN of 32 or
/// 64 bits, or any NaN of 16.
bool isFragileNan(const PreparedModule &editor, const Inst &inst) {
  if (inst.opcode != Op::OpConstant || !isFloat(editor, inst.type))
    return false;
  const Words &format = editor.definition(inst.type).operands;
  uint32_t top = inst.operands.back();
  if (format == Words{16})
    return (top & 0x7FFF) > 0x7C00;
  if (format == Words{32})
    return (top & 0x7FC00000) == 0x7F800000 && (top & 0x3FFFFF) != 0;
  return format == Words{64} && (top & 0x7FF80000) == 0x7FF00000 &&
         ((top & 0x7FFFF) | inst.operands[0]) != 0;
}

/// Builds constants with fragile NaNs from integers, at the start of each function that uses them.
class NanBuilder {
public:
  explicit NanBuilder(PreparedModule &editor) : editor(editor) {
    for (const Inst &inst : editor.globals)
      if (isFragileNan(editor, inst) ||
          (inst.opcode == Op::OpConstantComposite &&
           std::ranges::any_of(inst.operands, [&](Id part) { return fragile.contains(part); })))
        fragile.insert(inst.result);
  }

  void run() {
    for (auto it = editor.code.begin(); it != editor.code.end() && !fragile.empty(); ++it) {
      if (it->opcode == Op::OpFunction)
        enterFunction(it);
      else if (it->opcode == Op::OpVariable)
        storeInitializer(*it);
      else
        for (uint16_t index : it->ids)
          it->operands[index] = build(it->operands[index]);
    }
  }

private:
  void enterFunction(PreparedModule::Position function) {
    built.clear();
    start = std::find_if(std::next(function), editor.code.end(), [](const Inst &inst) {
      return inst.opcode != Op::OpFunctionParameter && inst.opcode != Op::OpLabel &&
             inst.opcode != Op::OpVariable;
    });
    if (function->result == editor.entryFunction)
      for (Inst &global : editor.globals)
        if (global.opcode == Op::OpVariable)
          storeInitializer(global);
  }

  void storeInitializer(Inst &variable) {
    if (variable.operands.size() < 2 || !fragile.contains(variable.operands[1]))
      return;
    editor.insert(start, Op::OpStore, 0, {variable.result, build(variable.operands[1])});
    variable.operands.pop_back();
    variable.ids.clear();
  }

  /// It recurses as deep as types nest, as SPIRV-Cross does.
  Id build(Id id) {
    if (!fragile.contains(id))
      return id;
    if (auto found = built.find(id); found != built.end())
      return found->second;
    const Inst &constant = editor.definition(id);
    Words parts = constant.operands;
    if (constant.opcode == Op::OpConstantComposite) {
      for (Id &part : parts)
        part = build(part);
      return built[id] = editor.insert(start, Op::OpCompositeConstruct, constant.type, parts);
    }
    // Through a variable, so that glslang does not fold the cast.
    Id bitsType = editor.uintType(editor.definition(constant.type).operands[0]);
    Id bits = editor.insert(start, Op::OpCopyObject, bitsType,
                            {editor.declare(Op::OpConstant, bitsType, parts)});
    editor.directions.temporaries.insert(bits);
    return built[id] = editor.insert(start, Op::OpBitcast, constant.type, {bits});
  }

  PreparedModule &editor;
  std::set<Id> fragile;
  std::map<Id, Id> built;
  PreparedModule::Position start;
};

bool onlyMovesBits(Op opcode) {
  return opcode == Op::OpCompositeExtract || opcode == Op::OpCompositeInsert ||
         opcode == Op::OpCompositeConstruct || opcode == Op::OpVectorShuffle ||
         opcode == Op::OpCopyObject || opcode == Op::OpSelect || opcode == Op::OpTranspose ||
         opcode == Op::OpVectorExtractDynamic;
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

void buildNanConstants(PreparedModule &editor) { NanBuilder(editor).run(); }

void preventFolding(PreparedModule &editor) {
  std::set<Id> foldable;
  for (const Inst &inst : editor.globals)
    if (inst.spec().role == binary::Role::Constant && !inst.spec().name.starts_with("Spec"))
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
    if (onlyMovesBits(it->opcode) || (!isFloat(editor, it->type) && !isFloat(editor, firstType))) {
      foldable.insert(it->result);
      continue;
    }
    first = editor.insert(it, Op::OpCopyObject, firstType, {first});
    editor.directions.temporaries.insert(first);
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

void markInexactInstructions(PreparedModule &editor) {
  for (const Inst &inst : editor.code) {
    uint32_t extended = isStd450(editor, inst) ? inst.operands[1] : 0;
    if (inst.opcode == Op::OpFRem || inst.opcode == Op::OpSRem ||
        inst.opcode == Op::OpQuantizeToF16 || extended == GLSLstd450NMin ||
        extended == GLSLstd450NMax || extended == GLSLstd450NClamp)
      editor.directions.verbatim[inst.result] = {};
  }
}

} // namespace spvrt::glsl

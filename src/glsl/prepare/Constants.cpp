#include "glsl/prepare/Prepare.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using spv::Op;

/// Whether a scalar constant has bits that do not survive as a literal: a signalling NaN of 32 or
/// 64 bits, any NaN of 16, or what is not finite in another format than IEEE 754's.
bool isFragileNumber(const PreparedModule &editor, const Inst &inst) {
  const Inst &type = editor.definition(inst.type);
  uint32_t top = inst.operands.back(), width = type.operands[0];
  if (auto found = editor.directions.exponentBits.find(inst.type);
      found != editor.directions.exponentBits.end())
    return (top << (33 - width)) >> (32 - found->second) == (1U << found->second) - 1;
  if (type.opcode != Op::OpTypeFloat)
    return false;
  if (width == 16)
    return (top & 0x7FFF) > 0x7C00;
  if (width == 32)
    return (top & 0x7FC00000) == 0x7F800000 && (top & 0x3FFFFF) != 0;
  return (top & 0x7FF80000) == 0x7FF00000 && ((top & 0x7FFFF) | inst.operands[0]) != 0;
}

class ConstantBuilder {
public:
  explicit ConstantBuilder(PreparedModule &editor) : editor(editor) {}

  Result<> run() {
    std::set<Id> awkwardTypes;
    for (const Inst &inst : editor.globals) {
      auto names = [&](const std::set<Id> &set) {
        return std::ranges::any_of(inst.ids,
                                   [&](uint16_t at) { return set.contains(inst.operands[at]); });
      };
      if (inst.spec().role == binary::Role::Type) {
        if (inst.opcode != Op::OpTypePointer && (isAwkward(inst) || names(awkwardTypes)))
          awkwardTypes.insert(inst.result);
      } else if (inst.opcode == Op::OpConstant ? isFragileNumber(editor, inst)
                 : inst.spec().role == binary::Role::Constant
                     ? awkwardTypes.contains(inst.type) || names(fragile) || isMisspelled(inst)
                     : false) {
        fragile.insert(inst.result);
      }
    }
    for (auto it = editor.code.begin(); it != editor.code.end() && !fragile.empty(); ++it) {
      if (it->opcode == Op::OpFunction)
        enterFunction(it);
      else if (it->opcode == Op::OpVariable)
        storeInitializer(*it);
      else
        for (uint16_t index : it->ids)
          it->operands[index] = build(it->operands[index]);
    }
    editor.eraseResults(fragile, editor.globals);
    for (const Inst &inst : editor.globals)
      for (uint16_t at : inst.ids)
        if (fragile.contains(inst.operands[at]) && inst.opcode != Op::OpEntryPoint)
          return unsayable("the length of an array that comes from a composite constant or a "
                           "cooperative matrix");
    return error ? Result<>(*error) : Result<>();
  }

private:
  bool isSpecializedArray(const Inst &type) const {
    return type.opcode == Op::OpTypeArray && !editor.valueOf(type.operands[1]);
  }

  /// SPIRV-Cross compares constant vectors with `!=`. glslang takes neither the length of a
  /// cooperative matrix for a constant, nor any composite of specialization constants but a vector.
  bool isMisspelled(const Inst &constant) const {
    bool isVector = editor.definition(constant.type).opcode == Op::OpTypeVector;
    if (constant.opcode != Op::OpSpecConstantOp)
      return constant.opcode == Op::OpSpecConstantComposite && !isVector;
    const binary::InstructionSpec &operation = *binary::coreSet().find(constant.operands[0]);
    return (isVector && operation.has(Trait::RelationalOrLogical)) ||
           operation.has(Trait::CooperativeMatrixLength);
  }

  bool isAwkward(const Inst &type) const {
    bool isNarrowFloat =
        editor.directions.exponentBits.contains(editor.scalarOf(type.result).result);
    return editor.isLongVector(type.result) || isSpecializedArray(type) ||
           (editor.isForeign(type.result) &&
            (!isNarrowFloat || !editor.directions.spellings.at(type.result).ids.empty()));
  }

  void enterFunction(PreparedModule::Position function) {
    built.clear();
    start = std::find_if(std::next(function), editor.code.end(), [](const Inst &inst) {
      return inst.opcode != Op::OpFunctionParameter && inst.opcode != Op::OpLabel &&
             inst.opcode != Op::OpVariable;
    });
    if (function->result == editor.entry.function())
      for (Inst &global : editor.globals)
        if (global.opcode == Op::OpVariable)
          storeInitializer(global);
  }

  void storeInitializer(Inst &variable) {
    if (variable.operands.size() < 2 || !fragile.contains(variable.operands[1]))
      return;
    Id value = variable.operands[1];
    variable.operands.pop_back();
    variable.ids.clear();
    // Only an initializer can set an array whose length is not known, and only to zeros.
    if (editor.definition(value).opcode == Op::OpConstantNull &&
        isSpecializedArray(editor.typeOf(value))) {
      editor.directions.extensions.insert("GL_EXT_null_initializer");
      editor.directions.zeroed.insert(variable.result);
      return;
    }
    editor.add(start, Op::OpStore, 0, {variable.result, build(value)});
  }

  Id buildNull(Id type) {
    const Inst &definition = editor.definition(type);
    if (isSpecializedArray(definition))
      error = unsayable("a constant array whose length can be specialized");
    Words parts;
    if (definition.opcode == Op::OpTypeStruct)
      for (Id member : definition.operands)
        parts.push_back(buildNull(member));
    else if (definition.opcode == Op::OpTypeArray)
      parts.assign(std::min(editor.valueOf(definition.operands[1]).value_or(1), 1U << 12),
                   buildNull(definition.operands[0]));
    else if (definition.opcode == Op::OpTypeVector && isAwkward(definition))
      parts = {buildNull(definition.operands[0])};
    else
      return editor.declare(Op::OpConstantNull, type, {});
    return editor.add(start, Op::OpCompositeConstruct, type, parts);
  }

  /// It recurses as deep as types nest, as SPIRV-Cross does.
  Id build(Id id) {
    if (!fragile.contains(id))
      return id;
    if (auto found = built.find(id); found != built.end())
      return found->second;
    Inst copy = editor.definition(id);
    if (copy.operands
            .empty()) // OpConstantNull, or a vector whose length is 0 until it is specialized
      return built[id] = buildNull(copy.type);
    if (copy.opcode == Op::OpConstant) {
      // Through a variable, so that glslang does not fold the cast.
      Id bitsType = editor.uintType(editor.definition(copy.type).operands[0]);
      Id bits = editor.add(start, Op::OpCopyObject, bitsType,
                           {editor.declare(Op::OpConstant, bitsType, copy.operands)});
      editor.directions.temporaries.insert(bits);
      return built[id] = editor.add(start, Op::OpBitcast, copy.type, {bits});
    }
    for (uint16_t at : copy.ids)
      copy.operands[at] = build(copy.operands[at]);
    if (copy.opcode != Op::OpSpecConstantOp) {
      if (isSpecializedArray(editor.definition(copy.type)))
        error = unsayable("a constant array whose length can be specialized");
      return built[id] = editor.add(start, Op::OpCompositeConstruct, copy.type, copy.operands);
    }
    Id result = editor.insert(start, Op(copy.operands[0]), copy.type,
                              {copy.operands.begin() + 1, copy.operands.end()});
    for (uint16_t at : copy.ids)
      editor.definition(result).ids.push_back(at - 1);
    return built[id] = result;
  }

  PreparedModule &editor;
  std::set<Id> fragile;
  std::map<Id, Id> built;
  PreparedModule::Position start;
  std::optional<Error> error;
};

} // namespace

Result<> buildConstants(PreparedModule &editor) { return ConstantBuilder(editor).run(); }

void expandReplicates(PreparedModule &editor) {
  for (std::list<Inst> *section : {&editor.globals, &editor.code})
    for (Inst &inst : *section) {
      if (!inst.has(Trait::Replicates))
        continue;
      inst.opcode = inst.has(Trait::Specializable)               ? Op::OpSpecConstantComposite
                    : inst.spec().role == binary::Role::Constant ? Op::OpConstantComposite
                                                                 : Op::OpCompositeConstruct;
      // GLSL's constructors repeat a single value for the other types.
      const Inst &type = editor.definition(inst.type);
      size_t count = type.opcode == Op::OpTypeStruct  ? type.operands.size()
                     : type.opcode == Op::OpTypeArray ? editor.valueOf(type.operands[1]).value_or(1)
                     : type.opcode == Op::OpTypeVector || type.opcode == Op::OpTypeMatrix
                         ? type.operands[1]
                         : 1;
      while (inst.operands.size() < std::min<size_t>(count, UINT16_MAX - 3)) {
        inst.ids.push_back(inst.operands.size());
        inst.operands.push_back(inst.operands[0]);
      }
    }
}

} // namespace spvrt::glsl

// Constants and instructions that upstream has in a narrower form than SPIR-V.

#include "ir/upstream/Rewrites.h"

#include "llvm/ADT/STLExtras.h"

namespace spvrt::upstream {
namespace {

using binary::Trait;
using edit::Editor;
using edit::Id;
using edit::Inst;
using enum spv::Op;
using spv::Decoration;

/// Where a function's variables end.
Editor::Position afterVariables(Editor::Position function) {
  while (function->opcode != OpLabel && function->opcode != OpFunctionEnd)
    ++function;
  while (function->opcode == OpLabel || function->opcode == OpVariable)
    ++function;
  return function;
}

bool belongsToInvocation(spv::StorageClass storage, spv::ExecutionModel model) {
  using enum spv::ExecutionModel;
  return storage == spv::StorageClass::Private ||
         (storage == spv::StorageClass::Output &&
          llvm::is_contained({Vertex, TessellationEvaluation, Geometry, Fragment}, model));
}

class Constants {
public:
  explicit Constants(Editor &module) : module(module) {}

  void run() {
    foldWorkgroupSize();
    std::map<Id, spv::ExecutionModel> entries;
    std::vector<std::pair<Id, Id>> initializers;
    for (Inst &inst : module.globals)
      if (inst.opcode == OpEntryPoint)
        entries.emplace(inst.operands[1], spv::ExecutionModel(inst.operands[0]));
      else if (inst.opcode == OpVariable && inst.operands.size() > 1 && entries.size() == 1 &&
               belongsToInvocation(spv::StorageClass(inst.operands[0]), entries.begin()->second))
        initializers.emplace_back(inst.result, takeInitializer(inst));
    std::set<Id> named; // From SPIR-V 1.4, the entry point lists only the variables that are.
    for (const Inst &inst : module.code)
      for (uint16_t index : inst.ids)
        named.insert(inst.operands[index]);

    for (auto it = module.code.begin(); it != module.code.end(); ++it) {
      if (it->opcode == OpFunction) {
        computed.clear();
        module.cursor = afterVariables(it);
        for (auto [variable, value] : initializers)
          if (entries.contains(it->result) &&
              (named.contains(variable) ||
               spv::StorageClass(module.definition(variable).operands[0]) ==
                   spv::StorageClass::Output))
            module.emit(OpStore, {variable, valueOf(value)});
      } else if (it->opcode == OpVariable && it->operands.size() > 1) {
        module.emit(OpStore, {it->result, valueOf(takeInitializer(*it))});
      } else {
        for (uint16_t index : it->ids)
          it->operands[index] = valueOf(it->operands[index]);
      }
    }
  }

private:
  static Id takeInitializer(Inst &variable) {
    Id value = variable.operands[1];
    variable.operands.resize(1);
    variable.ids.clear();
    return value;
  }

  /// The constant overrides LocalSize, and no op of upstream's takes its decoration.
  void foldWorkgroupSize() {
    auto isSize = [&](const Inst &inst) {
      return inst.opcode == OpDecorate && Decoration(inst.operands[1]) == Decoration::BuiltIn &&
             spv::BuiltIn(inst.operands[2]) == spv::BuiltIn::WorkgroupSize &&
             module.definition(inst.operands[0]).opcode == OpConstantComposite;
    };
    auto isFixed = [&](Id id) { return module.definition(id).opcode == OpConstant; };
    auto setSize = [&](Inst &mode, const Words &ids) {
      mode = {OpExecutionMode, 0, 0, {mode.operands[0], edit::word(spv::ExecutionMode::LocalSize)}};
      for (Id id : ids)
        mode.operands.push_back(module.definition(id).operands[0]);
    };
    auto decoration = llvm::find_if(module.globals, isSize);
    bool isOverridden = false;
    for (Inst &mode : module.globals) {
      if ((mode.opcode != OpExecutionMode && mode.opcode != OpExecutionModeId) ||
          !llvm::is_contained({spv::ExecutionMode::LocalSize, spv::ExecutionMode::LocalSizeId},
                              spv::ExecutionMode(mode.operands[1])))
        continue;
      Words ids(mode.operands.begin() + 2, mode.operands.end());
      if (decoration != module.globals.end())
        ids = module.definition(decoration->operands[0]).operands;
      if ((decoration != module.globals.end() || mode.opcode == OpExecutionModeId) &&
          llvm::all_of(ids, isFixed)) {
        setSize(mode, ids);
        isOverridden = decoration != module.globals.end();
      }
    }
    if (isOverridden)
      module.globals.erase(decoration);
  }

  /// Whether `spirv.Constant` holds it.
  bool isPlain(const Inst &constant) const {
    if (constant.opcode != OpConstantComposite)
      return llvm::is_contained({OpConstant, OpConstantTrue, OpConstantFalse}, constant.opcode);
    return llvm::is_contained({OpTypeVector, OpTypeArray},
                              module.definition(constant.type).opcode) &&
           llvm::all_of(constant.operands, [&](Id id) { return isPlain(module.definition(id)); });
  }

  /// 0 if the type has no zero that can be spelled out.
  Id zeroOf(Id type) {
    constexpr uint32_t kMostElements = 1 << 14;
    const Inst &declaration = module.definition(type);
    Words parts;
    switch (declaration.opcode) {
    case OpTypeBool:
      return module.declare(OpConstantFalse, type, {});
    case OpTypeInt:
    case OpTypeFloat:
      return module.declare(OpConstant, type, Words(declaration.operands[0] > 32 ? 2 : 1));
    case OpTypeVector:
    case OpTypeMatrix:
      parts.assign(declaration.operands[1], zeroOf(declaration.operands[0]));
      break;
    case OpTypeArray:
      if (const Inst &length = module.definition(declaration.operands[1]);
          length.opcode == OpConstant && length.operands[0] <= kMostElements)
        parts.assign(length.operands[0], zeroOf(declaration.operands[0]));
      break;
    case OpTypeStruct:
      for (Id member : declaration.operands)
        parts.push_back(zeroOf(member));
      break;
    default:
      break;
    }
    return parts.empty() || llvm::is_contained(parts, 0U)
               ? 0
               : module.compute(OpCompositeConstruct, type, parts);
  }

  Id valueOf(Id id) {
    Inst constant = module.definition(id);
    if (!llvm::is_contained(
            {OpConstantComposite, OpSpecConstantComposite, OpSpecConstantOp, OpConstantNull},
            constant.opcode))
      return id;
    if (auto known = computed.find(id); known != computed.end())
      return known->second;
    Id value = id;
    if (constant.opcode == OpConstantNull) {
      value = zeroOf(constant.type);
    } else if (!isPlain(constant)) {
      for (uint16_t index : constant.ids)
        constant.operands[index] = valueOf(constant.operands[index]);
      bool isOperation = constant.opcode == OpSpecConstantOp;
      value = module.compute(
          isOperation ? spv::Op(constant.operands[0]) : OpCompositeConstruct, constant.type,
          Words(constant.operands.begin() + isOperation, constant.operands.end()));
    }
    return computed[id] = value != 0 ? value : id;
  }

  Editor &module;
  /// What stands for each constant in the current function.
  std::unordered_map<Id, Id> computed;
};

/// The type that upstream demands of an operand, or 0 if any will do.
Id demandedType(const Editor &module, const Inst &inst, size_t operand) {
  if (inst.has(Trait::Compares))
    return module.definition(inst.operands[0]).type;
  bool isOfResultType = inst.has(Trait::DividesIntegers) ||
                        (inst.has(Trait::Shifts) && operand == 0) ||
                        llvm::is_contained({OpIAdd, OpISub, OpIMul, OpSNegate, OpNot, OpBitwiseAnd,
                                            OpBitwiseOr, OpBitwiseXor},
                                           inst.opcode);
  return isOfResultType ? inst.type : 0;
}

/// Upstream's conversion to LLVM builds the mask of a complement in the signed type, which LLVM
/// lacks.
void complementUnsigned(Editor &module, Editor::Position complement) {
  const Inst &type = module.definition(complement->type), &scalar = module.scalarOf(type.result);
  if (scalar.operands[1] == 0)
    return;
  Id bits = module.uintType(scalar.operands[0]);
  if (type.opcode == OpTypeVector)
    bits = module.type(OpTypeVector, {bits, type.operands[1]});
  Id operand = complement->operands[0];
  if (module.definition(operand).type != bits)
    operand = module.insert(complement, OpBitcast, bits, {operand});
  complement->operands = {module.insert(complement, OpNot, bits, {operand})};
  complement->opcode = OpBitcast;
}

} // namespace

void computeConstants(Editor &module) { Constants(module).run(); }

void simplifyInstructions(Editor &module) {
  std::unordered_map<Id, Id> copies;
  std::set<Id> erased;
  Id returnType = 0;
  for (auto it = module.code.begin(); it != module.code.end(); ++it) {
    if (it->opcode == OpFunction)
      returnType = it->type;
    if (it->opcode == OpInBoundsAccessChain)
      it->opcode = OpAccessChain;
    // Upstream takes it only in a block without parents, and after a region no block is that.
    if (it->opcode == OpUnreachable)
      *it = module.definition(returnType).opcode == OpTypeVoid
                ? Inst{OpReturn}
                : Inst{OpReturnValue, 0, 0, {module.declare(OpUndef, returnType, {})}};
    if ((it->opcode == OpCopyObject || it->opcode == OpBitcast) &&
        module.definition(it->operands[0]).type == it->type &&
        !module.decoration(it->result, Decoration::NonUniform)) {
      copies[it->result] =
          copies.contains(it->operands[0]) ? copies[it->operands[0]] : it->operands[0];
      erased.insert(it->result);
    }
  }
  for (auto it = module.code.begin(); it != module.code.end(); ++it) {
    for (uint16_t index : it->ids) {
      Id &operand = it->operands[index];
      if (auto copy = copies.find(operand); copy != copies.end())
        operand = copy->second;
      if (Id type = demandedType(module, *it, index);
          type != 0 && type != module.definition(operand).type)
        operand = module.insert(it, OpBitcast, type, {operand});
    }
    if (it->opcode == OpNot)
      complementUnsigned(module, it);
  }
  module.eraseResults(erased, module.code);
  module.eraseResults(erased, module.globals);
}

} // namespace spvrt::upstream

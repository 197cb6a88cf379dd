#include "Shaders.h"

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp11>

#include <algorithm>
#include <list>
#include <map>

namespace simulated {
namespace {

using enum spv::Op;
using spv::BuiltIn;
using Id = uint32_t;

constexpr uint32_t word(auto enumerant) { return static_cast<uint32_t>(enumerant); }

struct Instruction {
  spv::Op opcode;
  /// With the result's type and id.
  Words operands;
};

/// The project's own editor is not built for shared libraries, and a driver should not rest on the
/// code that it tests.
class Module {
public:
  using Position = std::list<Instruction>::iterator;

  explicit Module(const Words &words) : header(words.begin(), words.begin() + 5) {
    for (auto at = words.begin() + 5; at != words.end(); at += *at >> 16) {
      Instruction &added = all.emplace_back(spv::Op(*at & 0xFFFF), Words(at + 1, at + (*at >> 16)));
      bool hasResult = false, hasType = false;
      spv::HasResultAndType(added.opcode, &hasResult, &hasType);
      if (hasResult)
        definitions[added.operands[hasType]] = &added;
      if (added.opcode == OpDecorate && added.operands[1] == word(spv::Decoration::BuiltIn))
        builtins[added.operands[0]] = BuiltIn(added.operands[2]);
    }
  }

  Words words() const {
    Words result = header;
    for (const auto &[opcode, operands] : all) {
      result.push_back((operands.size() + 1) << 16 | word(opcode));
      result.insert(result.end(), operands.begin(), operands.end());
    }
    return result;
  }

  Position first(spv::Op opcode) { return std::ranges::find(all, opcode, &Instruction::opcode); }
  const Instruction &operator[](Id id) const { return *definitions.at(id); }

  Id type(spv::Op opcode, Words operands = {}) {
    for (const Instruction &each : all)
      if (each.opcode == opcode &&
          Words(each.operands.begin() + 1, each.operands.end()) == operands)
        return each.operands[0];
    operands.insert(operands.begin(), header[3]);
    all.emplace(first(OpFunction), opcode, operands);
    return header[3]++;
  }
  Id add(Position before, spv::Op opcode, Id type, Words operands) {
    operands.insert(operands.begin(), {type, header[3]});
    all.emplace(before, opcode, operands);
    return header[3]++;
  }
  Id global(spv::Op opcode, Id type, const Words &operands) {
    return add(first(OpFunction), opcode, type, operands);
  }
  Id uintType() { return type(OpTypeInt, {32, 0}); }
  Id vectorType() { return type(OpTypeVector, {uintType(), 3}); }
  Id constant(uint32_t value) { return global(OpConstant, uintType(), {value}); }

  /// Loads a built-in vector of three integers, which is declared if the module lacks it.
  Id loadVector(Position before, BuiltIn which) {
    auto found = std::ranges::find_if(builtins, [&](auto each) { return each.second == which; });
    constexpr uint32_t input = word(spv::StorageClass::Input);
    if (found == builtins.end()) {
      Id added = global(OpVariable, type(OpTypePointer, {input, vectorType()}), {input});
      found = builtins.emplace(added, which).first;
      all.emplace(first(OpDecorate), OpDecorate,
                  Words{added, word(spv::Decoration::BuiltIn), word(which)});
    }
    Id variable = found->first;
    for (Instruction &each : all)
      if (each.opcode == OpEntryPoint &&
          std::count(each.operands.begin() + 3, each.operands.end(), variable) == 0 &&
          each.operands[0] == word(spv::ExecutionModel::GLCompute))
        each.operands.push_back(variable);
    Id own = definitions.contains(variable) ? (*this)[(*this)[variable].operands[0]].operands[2]
                                            : vectorType();
    return add(before, OpBitcast, vectorType(), {add(before, OpLoad, own, {variable})});
  }

  /// Replaces each load of a built-in, or of a component of it, by what `valueOf` computes there.
  void replaceLoads(std::initializer_list<BuiltIn> which, auto valueOf) {
    for (auto load = all.begin(); load != all.end(); ++load) {
      if (load->opcode != OpLoad)
        continue;
      const Instruction &pointer = (*this)[load->operands[2]];
      bool isChain = pointer.opcode == OpAccessChain || pointer.opcode == OpInBoundsAccessChain;
      auto builtin = builtins.find(pointer.operands[isChain ? 2 : 1]);
      if (builtin == builtins.end() || std::ranges::count(which, builtin->second) == 0)
        continue;
      Id value = valueOf(load, builtin->second);
      if (isChain && pointer.operands.size() > 3)
        value = add(load, OpVectorExtractDynamic, uintType(), {value, pointer.operands[3]});
      *load = {OpBitcast, {load->operands[0], load->operands[1], value}};
    }
  }

  Id workgroupSize(Position before) {
    for (auto [id, builtin] : builtins)
      if (builtin == BuiltIn::WorkgroupSize)
        return add(before, OpBitcast, vectorType(), {id});
    Words sizes;
    for (const auto &[opcode, operands] : all)
      if (opcode == OpExecutionModeId && operands[1] == word(spv::ExecutionMode::LocalSizeId))
        sizes = {add(before, OpBitcast, uintType(), {operands[2]}),
                 add(before, OpBitcast, uintType(), {operands[3]}),
                 add(before, OpBitcast, uintType(), {operands[4]})};
      else if (opcode == OpExecutionMode && operands[1] == word(spv::ExecutionMode::LocalSize))
        sizes = {constant(operands[2]), constant(operands[3]), constant(operands[4])};
    return add(before, OpCompositeConstruct, vectorType(), sizes);
  }

  std::list<Instruction> all;

private:
  /// Its fourth word is the next free id.
  Words header;
  /// Of the module that was given.
  std::map<Id, const Instruction *> definitions;
  std::map<Id, BuiltIn> builtins;
};

bool isAtomic(spv::Op opcode) {
  return (opcode >= OpAtomicLoad && opcode <= OpAtomicXor) || opcode == OpAtomicFAddEXT ||
         opcode == OpAtomicFMinEXT || opcode == OpAtomicFMaxEXT;
}

} // namespace

bool needsFullSubgroups(const Words &words) {
  constexpr auto kTypeCooperativeMatrix = spv::Op(4456); // Older headers lack it.
  Module module(words);
  return words[1] < 0x10600 && module.first(kTypeCooperativeMatrix) != module.all.end();
}

Words withSubgroupSize(const Words &words, uint32_t size) {
  Module module(words);
  module.replaceLoads({BuiltIn::SubgroupSize}, [&](auto, auto) { return module.constant(size); });
  return module.words();
}

Words withAlignmentTraps(const Words &words, uint64_t trap) {
  Module module(words);
  bool hasAny = false;
  for (auto at = module.all.begin(); at != module.all.end(); ++at) {
    auto &[opcode, operands] = *at;
    if (opcode != OpLoad && opcode != OpStore && !isAtomic(opcode))
      continue;
    Id &pointer = operands[opcode == OpStore || opcode == OpAtomicStore ? 0 : 2];
    const Instruction &type = module[module[pointer].operands[0]];
    if (type.opcode != OpTypePointer ||
        type.operands[1] != word(spv::StorageClass::PhysicalStorageBuffer))
      continue;
    // Such a load or store must have the operand Aligned, whose number follows the mask.
    const Instruction &pointee = module[type.operands[2]];
    uint32_t alignment = !isAtomic(opcode)                ? operands[opcode == OpStore ? 3 : 4]
                         : pointee.opcode == OpTypeVector ? pointee.operands[2] * 2
                                                          : pointee.operands[1] / 8;
    Id wide = module.type(OpTypeInt, {64, 0});
    auto constant = [&](uint64_t value) {
      return module.global(OpConstant, wide, {word(value), word(value >> 32)});
    };
    Id address = module.add(at, OpConvertPtrToU, wide, {pointer});
    Id stray = module.add(at, OpBitwiseAnd, wide, {address, constant(alignment - 1)});
    Id isAligned = module.add(at, OpIEqual, module.type(OpTypeBool), {stray, constant(0)});
    pointer = module.add(at, OpConvertUToPtr, type.operands[0],
                         {module.add(at, OpSelect, wide, {isAligned, address, constant(trap)})});
    hasAny = true;
  }
  if (hasAny)
    module.all.emplace_front(OpCapability, Words{word(spv::Capability::Int64)});
  return module.words();
}

Words makeTrappingMissShader(uint64_t trap) {
  enum : Id { Main = 1, Void, Signature, Wide, Pointer, Address, Block, Target, Bound };
  constexpr uint32_t kName = 'm' | 'i' << 8 | 's' << 16 | 's' << 24;
  Module module({spv::MagicNumber, 0x10500, 0, Bound, 0});
  module.all = {
      {OpCapability, {word(spv::Capability::RayTracingKHR)}},
      {OpCapability, {word(spv::Capability::PhysicalStorageBufferAddresses)}},
      {OpCapability, {word(spv::Capability::Int64)}},
      {OpMemoryModel,
       {word(spv::AddressingModel::PhysicalStorageBuffer64), word(spv::MemoryModel::GLSL450)}},
      {OpEntryPoint, {word(spv::ExecutionModel::MissKHR), Main, kName, 0}},
      {OpTypeVoid, {Void}},
      {OpTypeFunction, {Signature, Void}},
      {OpTypeInt, {Wide, 64, 0}},
      {OpTypePointer, {Pointer, word(spv::StorageClass::PhysicalStorageBuffer), Wide}},
      {OpConstant, {Wide, Address, word(trap), word(trap >> 32)}},
      {OpFunction, {Void, Main, 0, Signature}},
      {OpLabel, {Block}},
      {OpConvertUToPtr, {Pointer, Target, Address}},
      {OpStore, {Target, Address, word(spv::MemoryAccessMask::Aligned), 8}},
      {OpReturn, {}},
      {OpFunctionEnd, {}}};
  return module.words();
}

Words withPackedWorkgroups(const Words &words) {
  Module module(words);
  if (module.first(OpEntryPoint)->operands[0] != word(spv::ExecutionModel::GLCompute))
    return words;
  auto unpack = [&](Module::Position at, BuiltIn which) {
    auto apply = [&](spv::Op opcode, Id left, Id right) {
      return module.add(at, opcode, module.vectorType(), {left, right});
    };
    Id unit = module.constant(packWorkgroup(0, 1));
    Id units = module.global(OpConstantComposite, module.vectorType(), {unit, unit, unit});
    Id unpacked = apply(which == BuiltIn::NumWorkgroups ? OpUDiv : OpUMod,
                        module.loadVector(at, BuiltIn::WorkgroupId), units);
    if (which != BuiltIn::GlobalInvocationId)
      return unpacked;
    return apply(OpIAdd, apply(OpIMul, unpacked, module.workgroupSize(at)),
                 module.loadVector(at, BuiltIn::LocalInvocationId));
  };
  module.replaceLoads({BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups, BuiltIn::GlobalInvocationId},
                      unpack);
  return module.words();
}

} // namespace simulated

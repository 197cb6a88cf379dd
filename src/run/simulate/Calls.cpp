// Which calls are simulated, and those that need no file of their own.

#include "run/simulate/Machine.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <cmath>

namespace spvrt::simulate {

using enum spv::Op;
using binary::Instruction;
using binary::Trait;

bool Machine::knows(const Kernel &kernel, const Operation &operation) {
  if (operation.op == scalar::Op::Call)
    return handlerOf(kernel, kernel.program.calls[operation.index]) != nullptr;
  return true;
}

Machine::Handler Machine::handlerOf(const Kernel &kernel, const scalar::Call &call) {
  const Instruction &instruction = *call.instruction;
  spv::Op opcode = call.opcode;
  if (opcode == OpNop) // Of these parts of instructions, only volatile accesses are ordered.
    return call.effect == binary::Effect::Ordered      ? &Machine::ignore
           : call.key == "texel"                       ? &Machine::pointAtTexel
           : call.key == "modf" || call.key == "frexp" ? &Machine::split
                                                       : nullptr;
  if (instruction.isExtInst()) {
    std::string_view set = kernel.module[instruction.operand(0)].string(0);
    uint32_t number = instruction.operand(1);
    bool packs = number >= GLSLstd450PackSnorm4x8 && number <= GLSLstd450UnpackUnorm4x8;
    return set == "GLSL.std.450" && packs     ? &Machine::pack
           : set == "SPV_AMD_shader_ballot"   ? &Machine::swizzle
           : set == "NonSemantic.DebugPrintf" ? &Machine::ignore
                                              : nullptr;
  }
  if (opcode == OpSetMeshOutputsEXT || opcode == OpEmitMeshTasksEXT)
    return &Machine::ignore;
  if (instruction.has(Trait::Atomic)) // Those on vectors are left out.
    return instruction.type && kernel.module.scalar(instruction.type).bits == 0
               ? nullptr
               : &Machine::synchronize;
  if (opcode == OpControlBarrier || opcode == OpMemoryBarrier)
    return &Machine::synchronize;
  if (knowsSubgroup(kernel, instruction))
    return &Machine::subgroup;
  if (instruction.has(Trait::TakesDerivatives) && kernel.quadPitch == 0)
    return nullptr;
  if (opcode >= OpDPdx && opcode <= OpFwidthCoarse)
    return &Machine::derive;
  if (knowsImage(kernel, instruction))
    return opcode == OpImageRead || opcode == OpImageWrite || opcode == OpImageFetch ||
                   opcode == OpImageSparseRead || opcode == OpImageSparseFetch
               ? &Machine::accessImage
           : instruction.has(Trait::ImageAccess) || opcode == OpImageQueryLod
               ? &Machine::sampleImage
               : &Machine::queryImage;
  if (accessesMatrix(instruction))
    return &Machine::accessMatrix;
  if (opcode == model::newer::kCooperativeMatrixMulAdd || opcode == OpCooperativeMatrixMulAddNV)
    return &Machine::multiplyMatrices;
  if (std::string_view name = instruction.spec->name;
      name == "CooperativeMatrixConvertNV" || name == "CooperativeMatrixTransposeNV")
    return &Machine::rearrangeMatrix;
  if (knowsRayQuery(opcode))
    return &Machine::queryRay;
  if (opcode == OpSpecConstantOp)
    opcode = spv::Op(instruction.operand(0));
  // Only those with a float of an encoding of its own stay whole.
  return (opcode >= OpConvertFToU && opcode <= OpConvertUToF) || opcode == OpFConvert ||
                 opcode == OpDot
             ? &Machine::convert
             : nullptr;
}

uint32_t Machine::countParts(Value call) const {
  uint32_t count = 0;
  while (call + 1 + count < program.operations.size() &&
         program.operations[call + 1 + count].op == scalar::Op::Part)
    ++count;
  return count;
}

Machine::Values Machine::argumentOf(Value call, size_t index) const {
  const Operation &operation = program.operations[call];
  const std::vector<uint32_t> &ends = program.calls[operation.index].argumentEnds;
  if (index >= ends.size())
    return {};
  return program.operandsOf(operation).first(ends[index]).subspan(index == 0 ? 0 : ends[index - 1]);
}

uint32_t Machine::poisonOf(Values values, uint32_t lane) const {
  uint32_t origin = 0;
  for (Value value : values)
    origin = std::max(origin, registers[value].poisonAt(lane));
  return origin;
}

uint64_t Machine::jitter(uint64_t bits, scalar::Width width) {
  if (!dispatch->conditions.noise)
    return bits;
  uint64_t ulps = std::min<uint64_t>(dispatch->conditions.noise->ulps,
                                     width == 16 ? plan::Noise::kMostUlpsOfHalves : UINT8_MAX),
           moved = random() / 16 % 2 != 0 ? bits + ulps : bits - ulps;
  double number = scalar::toDouble(bits, width);
  if (dispatch->conditions.noise->staysInRange && !std::isfinite(number))
    return scalar::fromDouble(dispatch->conditions.noise->replacement(), width);
  return number != 0 && std::isfinite(number) && std::isfinite(scalar::toDouble(moved, width))
             ? moved
             : bits;
}

void Machine::call(Value value) {
  while (handlers.size() < program.calls.size())
    handlers.push_back(handlerOf(kernel, program.calls[handlers.size()]));
  uint32_t index = program.operations[value].index;
  for (uint32_t part = 0, count = countParts(value); part < count; ++part)
    fresh(value + 1 + part);
  result->work += 8 * active.size();
  (this->*handlers[index])(value, *program.calls[index].instruction);
}

void Machine::pack(Value value, const Instruction &instruction) {
  uint32_t op = instruction.operand(1), parts = countParts(value);
  Values given = argumentOf(value, 2);
  bool isSigned = op == GLSLstd450PackSnorm4x8 || op == GLSLstd450PackSnorm2x16 ||
                  op == GLSLstd450UnpackSnorm4x8 || op == GLSLstd450UnpackSnorm2x16;
  bool isHalf = op == GLSLstd450PackHalf2x16 || op == GLSLstd450UnpackHalf2x16;
  auto bits = static_cast<uint8_t>(32 / std::max<size_t>(given.size(), parts));
  plan::Component field{.numeric = isHalf     ? plan::Numeric::Sfloat
                                   : isSigned ? plan::Numeric::Snorm
                                              : plan::Numeric::Unorm,
                        .bits = bits};
  for (uint32_t lane : active)
    for (uint32_t part = 0; part < parts; ++part) {
      uint64_t own = 0;
      if (op > GLSLstd450PackHalf2x16)
        own = decode(field, bitsAt(given[0], lane) >> part * bits & scalar::maskOf(bits), 32);
      else
        for (size_t index = 0; index < given.size(); ++index)
          own |= encode(field, {32, bitsAt(given[index], lane)}) << index * bits;
      put(partOf(value, part), lane, own, poisonOf(given, lane));
    }
}

/// Modf and Frexp of one scalar. The results are the second and the third Part.
void Machine::split(Value value, const Instruction &instruction) {
  const Operation &call = program.operations[value];
  Value given = program.operandsOf(call)[0];
  scalar::Width width = widthOf(given);
  bool isModf = instruction.operand(1) <= GLSLstd450ModfStruct;
  for (uint32_t lane : active) {
    double number = realAt(given, lane), whole = 0;
    int exponent = 0;
    double fraction = isModf ? std::modf(number, &whole) : std::frexp(number, &exponent);
    uint32_t poison =
        isModf || std::isfinite(number) ? registers[given].poisonAt(lane) : call.instruction;
    put(partOf(value, 1), lane, scalar::fromDouble(fraction, width), poison);
    put(partOf(value, 2), lane,
        isModf ? scalar::fromDouble(whole, width) : exponent & scalar::maskOf(widthOf(value + 3)),
        poison);
  }
}

std::array<uint32_t, 2> Machine::pairOf(uint32_t lane, bool isAlongY, bool isCoarse) const {
  uint32_t pitch = kernel.quadPitch, x = lane % pitch % 2, y = lane / pitch % 2 * pitch;
  uint32_t first = lane - (isAlongY || isCoarse ? y : 0) - (!isAlongY || isCoarse ? x : 0);
  return {first, first + (isAlongY ? pitch : 1)};
}

std::pair<double, uint32_t> Machine::slopeOf(Value value, uint32_t lane, bool isAlongY,
                                             bool isCoarse, uint32_t instruction) const {
  auto [first, second] = pairOf(lane, isAlongY, isCoarse);
  if (second >= lanes || !mask[first] || !mask[second])
    return {0, instruction};
  return {realAt(value, second) - realAt(value, first),
          std::max(registers[value].poisonAt(first), registers[value].poisonAt(second))};
}

void Machine::derive(Value value, const Instruction &instruction) {
  const Operation &call = program.operations[value];
  Value given = program.operandsOf(call)[0];
  scalar::Width width = widthOf(given);
  // Along x, along y and the sum of both; unspecified, fine and coarse.
  uint32_t form = uint32_t(instruction.opcode()) - uint32_t(OpDPdx);
  for (uint32_t lane : active) {
    auto [slope, poison] = slopeOf(given, lane, form % 3 == 1, form >= 6, call.instruction);
    if (form % 3 == 2) {
      auto [other, more] = slopeOf(given, lane, true, form >= 6, call.instruction);
      auto size = [&](double x) {
        return std::abs(scalar::toDouble(scalar::fromDouble(x, width), width));
      };
      slope = size(slope) + size(other);
      poison = std::max(poison, more);
    }
    put(partOf(value, 0), lane, jitter(scalar::fromDouble(slope, width), width), poison);
  }
}

} // namespace spvrt::simulate

// Which calls are simulated, and the functions of GLSL.std.450 that take or give vectors.

#include "run/simulate/Machine.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <cmath>

namespace spvrt::simulate {
namespace {

using enum spv::Op;
/// The number of an instruction of GLSL.std.450, or 0.
uint32_t std450Of(const binary::Instruction &instruction) {
  static const binary::InstructionSet &kSet = *binary::findExtendedSet("GLSL.std.450");
  return instruction.extended && instruction.extended == kSet.find(instruction.operand(1))
             ? instruction.operand(1)
             : 0;
}

bool isPacking(uint32_t op) {
  return op >= GLSLstd450PackSnorm4x8 && op <= GLSLstd450UnpackUnorm4x8;
}

} // namespace

bool Machine::knows(const Kernel &kernel, const Operation &operation) {
  if (operation.op != scalar::Op::Call)
    return operation.op != scalar::Op::AddressBits &&
           (operation.op != scalar::Op::Load || operation.width != scalar::kOpaque) &&
           (operation.op != scalar::Op::Arithmetic ||
            (operation.index & 7) <= 4); // It rounds to nearest.
  const scalar::Call &call = kernel.program.calls[operation.index];
  if (call.opcode == OpNop) // Of these parts of instructions, only volatile accesses are ordered.
    return call.effect == binary::Effect::Ordered;
  uint32_t function = std450Of(*call.instruction);
  return call.opcode == OpControlBarrier || call.opcode == OpMemoryBarrier ||
         call.opcode == OpSetMeshOutputsEXT || call.opcode == OpEmitMeshTasksEXT ||
         knowsSubgroup(call.opcode) || call.instruction->has(binary::Trait::Atomic) ||
         isPacking(function) || (function >= GLSLstd450Length && function <= GLSLstd450Reflect);
}

uint32_t Machine::countParts(Value call) const {
  uint32_t count = 0;
  while (call + 1 + count < program.operations.size() &&
         program.operations[call + 1 + count].op == scalar::Op::Part)
    ++count;
  return count;
}

void Machine::call(Value value) {
  const Operation &operation = program.operations[value];
  const scalar::Call &own = program.calls[operation.index];
  for (uint32_t part = 0, count = countParts(value); part < count; ++part)
    fresh(value + 1 + part);
  result->work += 8 * active.size();
  if (own.opcode == OpControlBarrier || own.opcode == OpMemoryBarrier)
    barrier(operation, own.opcode);
  else if (own.opcode == OpExtInst)
    function(value, *own.instruction);
  else if (knowsSubgroup(own.opcode))
    subgroup(value, *own.instruction);
  else if (own.opcode != OpNop && own.instruction->has(binary::Trait::Atomic))
    atomic(value, own.opcode);
}

void Machine::function(Value value, const binary::Instruction &instruction) {
  const Operation &call = program.operations[value];
  uint32_t op = instruction.operand(1), parts = countParts(value);
  scalar::Width from = program.operations[program.operandsOf(call)[0]].width,
                width = program.operations[value + 1].width;
  size_t size = call.operandCount / (instruction.operands.size() - 2);
  bool isSigned = op == GLSLstd450PackSnorm4x8 || op == GLSLstd450PackSnorm2x16 ||
                  op == GLSLstd450UnpackSnorm4x8 || op == GLSLstd450UnpackSnorm2x16;
  bool isHalf = op == GLSLstd450PackHalf2x16 || op == GLSLstd450UnpackHalf2x16;
  auto field = static_cast<scalar::Width>(32 / std::max<size_t>(size, parts));
  auto scale = static_cast<double>(scalar::maskOf(field - isSigned));
  for (uint32_t lane : active) {
    uint32_t poison = 0;
    for (size_t index = 0; index < call.operandCount; ++index)
      poison = std::max(poison, operand(call, index).poisonAt(lane));
    auto at = [&](size_t vector, size_t index) {
      return scalar::toDouble(get(operand(call, vector * size + index), lane), from);
    };
    auto sum = [&](auto term) {
      double total = 0;
      for (size_t index = 0; index < size; ++index)
        total += term(index);
      return total;
    };
    auto dot = [&](size_t a, size_t b) {
      return sum([&](size_t index) { return at(a, index) * at(b, index); });
    };
    if (op <= GLSLstd450PackHalf2x16) {
      uint64_t bits = 0;
      for (size_t index = 0; index < size; ++index) {
        double clamped = std::fmin(std::fmax(at(0, index), isSigned ? -1 : 0), 1);
        uint64_t own = isHalf ? scalar::fromDouble(at(0, index), 16)
                              : std::llrint(static_cast<float>(clamped * scale));
        bits |= (own & scalar::maskOf(field)) << index * field;
      }
      put(partOf(value, 0), lane, bits, poison);
      continue;
    }
    for (uint32_t part = 0; part < parts; ++part) {
      double number = 0;
      uint64_t bits = get(operand(call, 0), lane) >> part * field & scalar::maskOf(field);
      if (isPacking(op))
        number = isHalf
                     ? scalar::toDouble(bits, 16)
                     : std::max((isSigned ? scalar::toSigned(bits, field) : int64_t(bits)) / scale,
                                -1.0);
      else if (op == GLSLstd450Length || op == GLSLstd450Normalize)
        number = op == GLSLstd450Length ? std::sqrt(dot(0, 0)) : at(0, part) / std::sqrt(dot(0, 0));
      else if (op == GLSLstd450Distance)
        number =
            std::sqrt(sum([&](size_t index) { return std::pow(at(0, index) - at(1, index), 2); }));
      else if (op == GLSLstd450Cross)
        number = at(0, (part + 1) % 3) * at(1, (part + 2) % 3) -
                 at(0, (part + 2) % 3) * at(1, (part + 1) % 3);
      else if (op == GLSLstd450FaceForward)
        number = dot(2, 1) < 0 ? at(0, part) : -at(0, part);
      else
        number = at(0, part) - 2 * dot(1, 0) * at(1, part);
      put(partOf(value, part), lane, scalar::fromDouble(number, width), poison);
    }
  }
}

} // namespace spvrt::simulate

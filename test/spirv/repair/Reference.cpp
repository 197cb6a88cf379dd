#include "spirv/repair/Reference.h"

#include "spirv/binary/Module.h"

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>

namespace spvrt::random {
namespace {

using binary::Id;
using binary::Instruction;
using enum spv::Op;
/// Nothing where it is undefined. A pointer is the number of a word.
using Value = std::optional<uint32_t>;

constexpr uint32_t kWordsOfVariable = 1024;

uint32_t compute(spv::Op opcode, uint32_t a, uint32_t b) {
  switch (opcode) {
  case OpIAdd:
    return a + b;
  case OpISub:
    return a - b;
  case OpIMul:
    return a * b;
  case OpUMod:
    return a % b;
  case OpBitwiseXor:
    return a ^ b;
  case OpIEqual:
    return a == b;
  case OpULessThan:
    return a < b;
  case OpSGreaterThan:
    return int32_t(a) > int32_t(b);
  case OpAccessChain:
    return a + b;
  default:
    throw std::runtime_error("no random program has this instruction");
  }
}

struct Interpreter {
  std::vector<Value> values;
  uint32_t invocation;
  std::map<uint32_t, uint32_t> memory;
  Trace trace;

  uint32_t defined(Id id) {
    trace.isUndefined |= !values[id];
    return values[id].value_or(0);
  }

  void execute(const Instruction &each) {
    Value &result = values[each.result];
    spv::Op opcode = each.opcode();
    if (opcode == OpConstant) {
      result = each.operand(0);
    } else if (opcode == OpConstantTrue || opcode == OpConstantFalse) {
      result = opcode == OpConstantTrue;
    } else if (opcode == OpVariable) {
      result = each.result * kWordsOfVariable;
      if (each.operands.size() > 1)
        memory[*result] = defined(each.operand(1));
      else if (spv::StorageClass(each.operand(0)) == spv::StorageClass::Input)
        memory[*result] = invocation;
    } else if (opcode == OpLoad) {
      uint32_t word = defined(each.operand(0));
      result = memory.try_emplace(word, word * 2654435761U).first->second;
    } else if (opcode == OpStore) {
      auto [word, value] =
          trace.stores.emplace_back(defined(each.operand(0)), defined(each.operand(1)));
      memory[word] = value;
    } else if (each.type != 0 && opcode != OpPhi && opcode != OpUndef && opcode != OpFunction) {
      Value a = values[each.operand(0)], b = values[each.operand(each.operands.size() - 1)];
      result = a && b ? Value(compute(opcode, *a, *b)) : std::nullopt;
    }
  }

  /// Runs the block of `label`, and returns the next one, or 0.
  Id run(const Instruction *label, Id parent) {
    std::map<Id, Value> phis;
    const Instruction *end = label;
    for (; end->spec->role != binary::Role::Terminator; ++end)
      for (size_t i = 0; end->opcode() == OpPhi && i < end->operands.size(); i += 2)
        if (end->operand(i + 1) == parent)
          phis[end->result] = values[end->operand(i)];
    for (auto [id, value] : phis)
      values[id] = value;
    std::for_each(label, end, [&](const Instruction &each) { execute(each); });

    trace.hasReturned = end->opcode() == OpReturn;
    trace.isUndefined |= end->opcode() == OpUnreachable;
    if (end->operands.size() < 2)
      return end->operands.empty() ? 0 : end->operand(0);
    uint32_t selector = defined(end->operand(0));
    if (end->opcode() == OpBranchConditional)
      return end->operand(selector != 0 ? 1 : 2);
    for (size_t i = 2; i < end->operands.size(); i += 2)
      if (end->operand(i) == selector)
        return end->operand(i + 1);
    return end->operand(1);
  }
};

} // namespace

Trace interpret(WordSpan words, uint32_t invocation, size_t mostBlocks) {
  binary::Module module = *binary::Module::parse(words);
  Interpreter interpreter{std::vector<Value>(module.bound()), invocation};
  const Instruction *first = module.instructions().data();
  for (; first->opcode() != OpLabel; ++first)
    interpreter.execute(*first);
  for (Id parent = 0, block = first->result; block != 0 && mostBlocks-- > 0;)
    parent = std::exchange(block, interpreter.run(module.definition(block), parent));
  return interpreter.trace;
}

} // namespace spvrt::random

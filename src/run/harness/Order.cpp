#include "run/harness/Order.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using Member = OrderedOutputs::Member;
using spv::Decoration;
using Storage = spv::StorageClass;

/// The atomics that leave other contents behind if they run in another order.
constexpr std::array kNotCommutative{Op::OpAtomicStore, Op::OpAtomicExchange,
                                     Op::OpAtomicCompareExchange, Op::OpAtomicFAddEXT};

bool isCause(const Instruction &instruction) {
  return instruction.spec->name.starts_with("Atomic") || instruction.opcode() == Op::OpReadClockKHR;
}

/// Spreads the dependence through values, variables and calls, whatever the order of instructions.
class Taint {
public:
  explicit Taint(const Shader &shader) : shader(shader), index(shader.index) {
    for (size_t before = 1; before != ids.size() + outputs.members.size();) {
      before = ids.size() + outputs.members.size();
      for (const auto &[function, body] : shader.functions)
        for (const Instruction &instruction : body)
          if (!index.isRemark(instruction))
            visit(function, instruction);
    }
  }

  OrderedOutputs outputs;

private:
  /// What a pointer or an image leads into, if that has a binding.
  std::optional<Member> memberAt(Id pointer) const {
    Id root = index.rootOf(pointer);
    while (index[root].opcode() == Op::OpImageTexelPointer || index[root].opcode() == Op::OpLoad)
      root = index.rootOf(index[root].operand(0));
    std::optional<uint32_t> binding = index.decoration(root, Decoration::Binding);
    if (!binding || index.isAddress(index[pointer].type))
      return std::nullopt;
    Member member{index.decoration(root, Decoration::DescriptorSet).value_or(0), *binding};
    const Instruction &chain = index[pointer];
    Id block = index.contents(root);
    if (chain.opcode() != Op::OpAccessChain || chain.operand(0) != root ||
        chain.operands.size() < 2 || index[block].opcode() != Op::OpTypeStruct)
      return member;
    auto offsetOf = [&](uint64_t at) { return index.decoration(block, Decoration::Offset, at); };
    member.begin = offsetOf(index.value(chain.operand(1))[0]).value_or(0);
    for (uint32_t other = 0; other < index[block].operands.size(); ++other)
      if (offsetOf(other) > member.begin)
        member.end = std::min(member.end, *offsetOf(other));
    return member;
  }

  bool isTainted(Id id) const { return ids.contains(id) || isCause(index[id]); }

  bool readsTainted(const Instruction &instruction) const {
    if (instruction.opcode() != Op::OpLoad && instruction.opcode() != Op::OpImageRead)
      return false;
    std::optional<Member> read = memberAt(instruction.operand(0));
    return read && std::ranges::any_of(outputs.members, [&](const Member &member) {
             return member.set == read->set && member.binding == read->binding &&
                    member.begin < read->end && read->begin < member.end;
           });
  }

  void write(Id pointer) {
    Id root = index.rootOf(pointer);
    const Instruction &type = index[index[root].type];
    auto storage = type.opcode() == Op::OpTypePointer ? Storage(type.operand(0)) : Storage::Image;
    if (storage == Storage::Function || storage == Storage::Private ||
        storage == Storage::Workgroup)
      ids.insert(root);
    else if (std::optional<Member> member = memberAt(pointer))
      outputs.members.insert(*member);
    else
      outputs.isEverything = true;
  }

  void visitCall(const Instruction &call) {
    size_t argument = 1;
    for (const Instruction &parameter : shader.functions.at(call.operand(0)))
      if (parameter.opcode() == Op::OpFunctionParameter) {
        Id given = call.operand(argument++);
        if (isTainted(given))
          ids.insert(parameter.result);
        else if (ids.contains(parameter.result) &&
                 index[parameter.type].opcode() == Op::OpTypePointer)
          write(given);
      }
    if (ids.contains(call.operand(0)))
      ids.insert(call.result);
  }

  void visit(Id function, const Instruction &instruction) {
    Op op = instruction.opcode();
    if (op == Op::OpFunctionCall)
      return visitCall(instruction);
    bool dependsOnOrder = readsTainted(instruction);
    for (const binary::Operand &operand : instruction.operands)
      dependsOnOrder |= operand.isId() && isTainted(instruction.words[operand.offset]);
    dependsOnOrder |= std::ranges::count(kNotCommutative, op) > 0;
    if (!dependsOnOrder)
      return;
    if (std::optional<size_t> written = writtenOperand(instruction))
      write(instruction.operand(*written));
    else if (op == Op::OpReturnValue)
      ids.insert(function);
    else if (!instruction.result) // A branch, or an effect such as a trace.
      outputs.isEverything = true;
    if (instruction.result)
      ids.insert(instruction.result);
  }

  const Shader &shader;
  const Index &index;
  std::set<Id> ids;
};

} // namespace

OrderedOutputs findOrderedOutputs(const Shader &shader) {
  if (std::ranges::none_of(shader.functions, [](const auto &function) {
        return std::ranges::any_of(function.second, isCause);
      }))
    return {};
  Taint taint(shader);
  if (taint.outputs.members.empty() && !taint.outputs.isEverything)
    return {};
  // An atomic whose result is not used still decides what the others return.
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body)
      if (isCause(instruction))
        taint.outputs.causes.push_back(&instruction);
  return std::move(taint.outputs);
}

} // namespace spvrt::harness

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
  return instruction.has(Trait::Atomic) || instruction.opcode() == Op::OpReadClockKHR;
}

/// Spreads the dependence through values, variables and calls, whatever the order of instructions.
class Taint {
public:
  explicit Taint(const AnalyzedShader &shader) : shader(shader), module(shader.module) {
    for (size_t before = 1; before != ids.size() + outputs.members.size();) {
      before = ids.size() + outputs.members.size();
      for (const auto &[function, body] : shader.functions)
        for (const Instruction &instruction : body)
          if (!module.isRemark(instruction))
            visit(function, instruction);
    }
  }

  OrderedOutputs outputs;

private:
  /// What a pointer or an image leads into, if that has a binding.
  std::optional<Member> memberAt(Id pointer) const {
    Id root = module.rootOf(pointer);
    while (module[root].opcode() == Op::OpImageTexelPointer || module[root].opcode() == Op::OpLoad)
      root = module.rootOf(module[root].operand(0));
    std::optional<uint32_t> binding = module.decoration(root, Decoration::Binding);
    if (!binding || module.isAddress(module[pointer].type))
      return std::nullopt;
    Member member{module.decoration(root, Decoration::DescriptorSet).value_or(0), *binding};
    const Instruction &chain = module[pointer];
    if (!chain.has(Trait::PlainAccessChain) || chain.operand(0) != root ||
        chain.operands.size() < 2)
      return member;
    Id block = module.contents(root);
    if (module[block].opcode() != Op::OpTypeStruct)
      return member;
    auto offsetOf = [&](uint64_t at) -> uint32_t {
      return model::childOf(module, {block}, at).offset;
    };
    member.begin = offsetOf(module.value(chain.operand(1))[0]);
    for (uint32_t other = 0; other < module[block].operands.size(); ++other)
      if (offsetOf(other) > member.begin)
        member.end = std::min(member.end, offsetOf(other));
    return member;
  }

  bool isTainted(Id id) const { return ids.contains(id) || isCause(module[id]); }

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
    Id root = module.rootOf(pointer);
    const Instruction &type = module[module[root].type];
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
                 module[parameter.type].opcode() == Op::OpTypePointer)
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
    if (std::optional<size_t> written = instruction.writtenOperand())
      write(instruction.operand(*written));
    else if (op == Op::OpReturnValue)
      ids.insert(function);
    else if (!instruction.result) // A branch, or an effect such as a trace.
      outputs.isEverything = true;
    if (instruction.result)
      ids.insert(instruction.result);
  }

  const AnalyzedShader &shader;
  const Module &module;
  std::set<Id> ids;
};

} // namespace

std::vector<plan::ByteRange>
OrderedOutputs::rangesIn(const plan::Plan &plan, std::span<const plan::Binding> bindings) const {
  std::vector<plan::ByteRange> ranges;
  for (uint32_t index = 0; index < plan.resources.size() && isEverything; ++index)
    ranges.push_back({index, 0, plan.resources[index].data.size()});
  for (const Member &member : members)
    for (const plan::Binding &binding : bindings)
      for (const plan::Descriptor &element : binding.elements)
        if (binding.set == member.set && binding.binding == member.binding &&
            element.resource != plan::kNone) {
          uint64_t first = uint64_t{element.offset} + element.dynamicOffset;
          uint64_t size = plan.resources[element.resource].data.size();
          ranges.push_back({element.resource, std::min(first + member.begin, size),
                            std::min(first + member.end, size)});
        }
  return ranges;
}

OrderedOutputs findOrderedOutputs(const AnalyzedShader &shader) {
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

#include "spirv/interface/Constants.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace spvrt::interface {
namespace {

using State = Value::State;

constexpr Value kVarying{State::Varying};
/// How many composites and variables a scalar is followed through.
constexpr unsigned kMaxDepth = 6;

Value merged(Value left, Value right) {
  if (left.state > right.state)
    std::swap(left, right);
  return left.state <= State::Undefined || left == right ? right : kVarying;
}

uint64_t truncated(uint64_t bits, unsigned width) { return bits & ~uint64_t{0} >> (64 - width); }

// clang-format off
std::optional<uint64_t> foldIntegers(Op op, uint64_t a, uint64_t b, unsigned width) {
  auto signedA = static_cast<int64_t>(a << (64 - width)) >> (64 - width);
  auto signedB = static_cast<int64_t>(b << (64 - width)) >> (64 - width);
  switch (op) {
  case Op::OpIAdd: return a + b;
  case Op::OpISub: return a - b;
  case Op::OpIMul: return a * b;
  case Op::OpSNegate: return -a;
  case Op::OpNot: return ~a;
  case Op::OpLogicalNot: return !a;
  case Op::OpBitcast: case Op::OpUConvert: return a;
  case Op::OpSConvert: return signedA;
  case Op::OpBitwiseAnd: case Op::OpLogicalAnd: return a & b;
  case Op::OpBitwiseOr: case Op::OpLogicalOr: return a | b;
  case Op::OpBitwiseXor: return a ^ b;
  case Op::OpIEqual: case Op::OpLogicalEqual: return a == b;
  case Op::OpINotEqual: case Op::OpLogicalNotEqual: return a != b;
  case Op::OpULessThan: return a < b;
  case Op::OpULessThanEqual: return a <= b;
  case Op::OpUGreaterThan: return a > b;
  case Op::OpUGreaterThanEqual: return a >= b;
  case Op::OpSLessThan: return signedA < signedB;
  case Op::OpSLessThanEqual: return signedA <= signedB;
  case Op::OpSGreaterThan: return signedA > signedB;
  case Op::OpSGreaterThanEqual: return signedA >= signedB;
  case Op::OpUDiv: if (b != 0) return a / b; break;
  case Op::OpUMod: if (b != 0) return a % b; break;
  case Op::OpSDiv: if (signedB > 0) return signedA / signedB; break;
  case Op::OpSRem: case Op::OpSMod: if (signedA >= 0 && signedB > 0) return a % b; break;
  case Op::OpShiftLeftLogical: if (b < width) return a << b; break;
  case Op::OpShiftRightLogical: if (b < width) return a >> b; break;
  case Op::OpShiftRightArithmetic: if (b < width) return signedA >> b; break;
  default: break;
  }
  return std::nullopt;
}

std::optional<uint64_t> foldFloats(Op op, float a, float b) {
  switch (op) {
  case Op::OpFAdd: return std::bit_cast<uint32_t>(a + b);
  case Op::OpFSub: return std::bit_cast<uint32_t>(a - b);
  case Op::OpFMul: return std::bit_cast<uint32_t>(a * b);
  case Op::OpFNegate: return std::bit_cast<uint32_t>(-a);
  case Op::OpFOrdEqual: return a == b;
  case Op::OpFUnordNotEqual: return a != b;
  case Op::OpFOrdNotEqual: return a < b || a > b;
  case Op::OpFOrdLessThan: return a < b;
  case Op::OpFOrdLessThanEqual: return a <= b;
  case Op::OpFOrdGreaterThan: return a > b;
  case Op::OpFOrdGreaterThanEqual: return a >= b;
  default: return std::nullopt;
  }
}
// clang-format on

/// The bits of a scalar type; 0 for any other.
unsigned widthOf(const Instruction &type) {
  if (type.opcode() == Op::OpTypeInt || type.opcode() == Op::OpTypeFloat)
    return type.operand(0) <= 64 ? type.operand(0) : 0;
  return type.opcode() == Op::OpTypeBool ? 1 : 0;
}

/// Whether one operand decides the result, which is then that operand.
bool absorbs(Op op, Value operand) {
  if (op == Op::OpLogicalOr)
    return operand == Value{State::Known, 1};
  return operand == Value{State::Known, 0} &&
         (op == Op::OpLogicalAnd || op == Op::OpBitwiseAnd || op == Op::OpIMul);
}

} // namespace

Constants::Constants(const Code &code)
    : code(code), declared(code.declared), values(declared.module.bound()) {
  enter(declared[code.entryFunction], code.entryFunction);
  while (std::exchange(changed, false))
    for (const Instruction *inst : code.body) {
      if (!runs(*inst))
        continue;
      for (size_t i = 0; i < inst->operands.size(); ++i)
        if (inst->operands[i].isId() && declared[inst->operand(i)].opcode() == Op::OpFunction)
          enter(*inst, inst->operand(i));
      if (inst->result != 0 && values[inst->result] != kVarying)
        update(inst->result, evaluate(*inst));
      if (inst->spec->role == binary::Role::Terminator)
        branch(*inst);
    }
}

Value Constants::valueOf(Id id) const {
  const Instruction &inst = declared[id];
  if (inst.opcode() == Op::OpUndef)
    return {State::Undefined};
  if (code.blockOf(inst) != 0 || inst.opcode() == Op::OpFunctionParameter)
    return values[id];
  if (!inst.spec->name.starts_with("Constant"))
    return kVarying;
  if (unsigned width = widthOf(declared[inst.type]); width != 0 && declared.literal(id))
    return {State::Known, truncated(*declared.literal(id), width)};
  return {State::Constant, id};
}

std::vector<std::pair<Id, const Instruction *>>
Constants::sourcesOf(const Instruction &inst) const {
  if (inst.opcode() == Op::OpSelect)
    if (Value condition = valueOf(inst.operand(0)); condition.state == State::Known)
      return {{inst.operand(condition.bits ? 1 : 2), &inst}};
  auto sources = code.sourcesOf(inst);
  std::erase_if(sources, [&](const auto &source) {
    return inst.opcode() == Op::OpPhi
               ? !edges.contains({code.blockOf(*source.second), code.blockOf(inst)})
               : !runs(*source.second);
  });
  return sources;
}

void Constants::update(Id id, Value value) {
  value = merged(values[id], value);
  changed |= std::exchange(values[id], value) != value;
}

void Constants::enter(const Instruction &caller, Id function) {
  const Function &callee = code.functions.at(function);
  if (!callee.blocks.empty())
    changed |= reached.insert(callee.blocks[0]).second;
  for (size_t i = 0; i < callee.parameters.size(); ++i)
    update(callee.parameters[i],
           caller.opcode() == Op::OpFunctionCall ? valueOf(caller.operand(i + 1)) : kVarying);
}

void Constants::branch(const Instruction &terminator) {
  Id label = code.blockOf(terminator);
  std::vector<Id> targets = code.blocks.at(label).successors;
  Value selector = targets.size() > 1 ? valueOf(terminator.operand(0)) : kVarying;
  if (selector.state == State::NotReached)
    return;
  if (selector.state == State::Known && terminator.opcode() == Op::OpBranchConditional) {
    targets = {terminator.operand(selector.bits ? 1 : 2)};
  } else if (selector.state == State::Known) {
    unsigned width = widthOf(declared[declared[terminator.operand(0)].type]);
    targets = {terminator.operand(1)};
    for (size_t i = 2; i + 1 < terminator.operands.size(); i += 2)
      if (truncated(terminator.number(i), width) == selector.bits)
        targets = {terminator.operand(i + 1)};
  }
  for (Id target : targets) {
    changed |= edges.emplace(label, target).second;
    reached.insert(target);
  }
}

Value Constants::evaluate(const Instruction &inst) const {
  Op op = inst.opcode();
  if (op == Op::OpLoad)
    return loaded(inst, {}, 0);
  if (op == Op::OpCompositeExtract)
    return partOf(inst.operand(0), operandsFrom(inst, 1), 0);
  if (op == Op::OpSelect && valueOf(inst.operand(0)).state == State::NotReached)
    return {};
  if (!code.sourcesOf(inst).empty()) {
    Value value;
    for (const auto &[source, via] : sourcesOf(inst))
      value = merged(value, valueOf(source));
    return value;
  }
  if (!(inst.extended ? inst.extended : inst.spec)->isPure)
    return kVarying;

  std::vector<Value> operands;
  for (size_t i = inst.isExtInst() ? 2 : 0; i < inst.operands.size(); ++i)
    if (inst.operands[i].isId())
      operands.push_back(valueOf(inst.operand(i)));
  for (Value operand : operands)
    if (operand.state == State::NotReached || absorbs(op, operand))
      return operand;
  if (operands.empty() || !std::ranges::all_of(operands, &Value::isConstant))
    return kVarying;
  Value a = operands.front(), b = operands.back();
  unsigned width = widthOf(declared[inst.type]);
  if (inst.isExtInst() || width == 0 || a.state != State::Known || b.state != State::Known)
    return {State::Constant, inst.result};
  unsigned operandWidth = widthOf(declared[declared[inst.operand(0)].type]);
  std::optional<uint64_t> bits = foldIntegers(op, a.bits, b.bits, operandWidth);
  if (!bits && operandWidth == 32)
    bits = foldFloats(op, std::bit_cast<float>(static_cast<uint32_t>(a.bits)),
                      std::bit_cast<float>(static_cast<uint32_t>(b.bits)));
  return bits ? Value{State::Known, truncated(*bits, width)} : Value{State::Constant, inst.result};
}

Value Constants::partOf(Id id, const Path &path, unsigned depth) const {
  Value whole = valueOf(id);
  if (path.empty() || whole.state <= State::Undefined)
    return whole;
  if (depth > kMaxDepth || std::ranges::count(path, kAnyIndex) != 0)
    return kVarying;
  const Instruction &inst = declared[id];
  switch (inst.opcode()) {
  case Op::OpLoad:
    return loaded(inst, path, depth + 1);
  case Op::OpConstantComposite:
  case Op::OpCompositeConstruct:
    if (inst.operands.size() == declared.partCount(inst.type) && path[0] < inst.operands.size())
      return partOf(inst.operand(path[0]), withoutFirst(path, 1), depth + 1);
    break;
  case Op::OpCompositeInsert:
    if (Path inserted = operandsFrom(inst, 2); covers(inserted, path))
      return partOf(inst.operand(0), withoutFirst(path, inserted.size()), depth + 1);
    else if (!overlaps(inserted, path))
      return partOf(inst.operand(1), path, depth + 1);
    break;
  default:
    break;
  }
  if (!whole.isConstant())
    return kVarying;
  // Two parts of one constant must not pass for equal, so the path joins the id.
  for (uint32_t index : path)
    whole.bits = whole.bits * 0x100000001b3 + index + 1;
  return whole;
}

Value Constants::loaded(const Instruction &load, const Path &path, unsigned depth) const {
  const std::vector<Place> &places = code.accessesOf(load).front().places;
  Value value = places.empty() ? kVarying : Value{State::Undefined};
  for (Place place : places) {
    if (!code.isInternal(place.root) || place.type == 0 ||
        declared.storageOf(place.root) == StorageClass::Workgroup)
      return kVarying;
    place.path = joined(place.path, path);
    const Instruction &variable = declared[place.root];
    if (variable.operands.size() > 1)
      value = merged(value, partOf(variable.operand(1), place.path, depth));
    for (const Access *write : code.writesSeenBy(load, place)) {
      if (!runs(*write->inst))
        continue;
      if (write->inst->opcode() != Op::OpStore)
        return kVarying;
      for (const Place &written : write->places) {
        if (written.root != place.root)
          continue;
        if (written.path.size() > place.path.size())
          return kVarying;
        Value stored =
            partOf(write->inst->operand(1), withoutFirst(place.path, written.path.size()), depth);
        // Waiting for a later store could wait for the load itself.
        if (stored.state == State::NotReached && write->inst < &load &&
            code.blocks.at(code.blockOf(*write->inst)).function ==
                code.blocks.at(code.blockOf(load)).function)
          return stored;
        value = merged(value, stored);
        if (value == kVarying)
          return value;
      }
    }
  }
  return value;
}

} // namespace spvrt::interface

#include "run/instrument/Conditions.h"

#include "spirv/binary/Writer.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

namespace spvrt::instrument {

using scalar::Arithmetic, scalar::Value, scalar::Width;

Value ConditionBuilder::add(Entry entry) {
  values.push_back(entry);
  return values.size() - 1;
}

Value ConditionBuilder::constant(Width width, uint64_t bits) { return add({width, 0, bits}); }

Value ConditionBuilder::operand(Id value, uint32_t component) {
  Id type = module[value].type, part = module.component(type);
  Width width = module.scalar(part).bits;
  std::span<const uint64_t> known = module.value(value);
  if (Op op = module[value].opcode();
      (op == Op::OpConstant || op == Op::OpConstantComposite) && !known.empty())
    return constant(width, known[part == type ? 0 : component]);
  return add({width, part == type
                         ? value
                         : editor.compute(Op::OpCompositeExtract, part, {value, component})});
}

Id ConditionBuilder::typeOf(Width width, bool isFloat) {
  return width == 1 ? editor.boolType()
                    : editor.type({isFloat ? Scalar::Kind::Float : Scalar::Kind::Unsigned, width});
}

Id ConditionBuilder::use(Value value, bool isFloat) {
  auto [width, id, bits] = values[value];
  if (id)
    return id;
  Id type = typeOf(width, isFloat);
  if (width == 1)
    return editor.declare(bits ? Op::OpConstantTrue : Op::OpConstantFalse, type, {});
  Words literal{static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
  literal.resize(width == 64 ? 2 : 1);
  return editor.declare(Op::OpConstant, type, literal);
}

Id ConditionBuilder::idOf(Value condition) {
  return values[condition].id || values[condition].bits ? use(condition, false) : 0;
}

Value ConditionBuilder::apply(Arithmetic op, Width width, std::span<const Value> operands) {
  using enum Arithmetic;
  std::vector<scalar::Number> numbers;
  for (Value each : operands)
    if (!values[each].id)
      numbers.push_back({values[each].width, values[each].bits});
  if (numbers.size() == operands.size())
    return constant(width, scalar::evaluate(op, width, numbers));
  for (size_t side = 0; (op == And || op == Or) && side < 2; ++side)
    if (const Entry &own = values[operands[side]]; !own.id)
      return operands[(own.bits != 0) == (op == Or) ? side : 1 - side];

  bool isOfFloats = scalar::isOfFloats(op);
  Id type = typeOf(width, isOfFloats);
  Words ids;
  for (Value each : operands)
    ids.push_back(use(each, isOfFloats));
  // A driver may take a float for equal to itself, where it still answers this.
  if (op == FEqual && ids[0] == ids[1])
    return invert(add({1, editor.compute(Op::OpIsNan, type, {ids[0]})}));
  if (op == FAbs || op == Fract || op == Trunc) {
    Words name;
    binary::appendString(name, "GLSL.std.450");
    uint32_t function = op == FAbs    ? GLSLstd450FAbs
                        : op == Fract ? GLSLstd450Fract
                                      : GLSLstd450Trunc;
    return add(
        {width, editor.compute(Op::OpExtInst, type,
                               {editor.declare(Op::OpExtInstImport, 0, name), function, ids[0]})});
  }
  constexpr std::pair<Arithmetic, Op> kOpcodes[] = {
      {And, Op::OpLogicalAnd},      {Or, Op::OpLogicalOr},
      {Xor, Op::OpLogicalNotEqual}, {Add, Op::OpIAdd},
      {Equal, Op::OpIEqual},        {ULess, Op::OpULessThan},
      {SLess, Op::OpSLessThan},     {UResize, Op::OpUConvert},
      {SResize, Op::OpSConvert},    {FEqual, Op::OpFOrdEqual},
      {FLess, Op::OpFOrdLessThan},  {FLessEqual, Op::OpFOrdLessThanEqual}};
  const auto *found = std::ranges::find(kOpcodes, op, &std::pair<Arithmetic, Op>::first);
  if (found == std::end(kOpcodes))
    throw Unsupported("a domain cannot be tested with " + std::string(scalar::infoOf(op).name));
  return add({width, editor.compute(found->second, type, ids)});
}

} // namespace spvrt::instrument

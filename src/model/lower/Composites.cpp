// The instructions that only move scalars.

#include "model/lower/Lowering.h"

#include <algorithm>

namespace spvrt::scalar {

using enum spv::Op;
using enum Arithmetic;

std::optional<Values> Lowering::lowerComposite(const Instruction &instruction, spv::Op op,
                                               size_t first) {
  auto scalarsOf = [&](size_t index) { return valuesOf(instruction.operand(first + index)); };
  auto typeOf = [&](size_t index) { return module[instruction.operand(first + index)].type; };
  size_t count = instruction.operands.size() - first;
  Values result;
  if (instruction.has(Trait::Replicates) || op == OpCompositeConstruct ||
      op == OpConstantComposite || op == OpSpecConstantComposite) {
    bool repeats = instruction.has(Trait::Replicates) || isSpread(instruction.type);
    if (!isComposite(instruction.type))
      return call("splat", Effect::None, scalarsOf(0), instruction.type);
    for (size_t index = 0; index < (repeats ? countOf(instruction.type) : count); ++index)
      std::ranges::copy(valuesOf(instruction.operand(repeats ? first : first + index)),
                        std::back_inserter(result));
    if (result.size() != shapeOf(instruction.type).size()) // Other constants give it that length.
      return call("composite", Effect::None, result, instruction.type);
    return result;
  }

  if (const binary::InstructionSpec *spec = binary::coreSet().find(uint32_t(op));
      choices.subgroupSize != 0 && spec && spec->has(Trait::CooperativeMatrixLength))
    return Values{lengthOf(instruction.operand(first))};

  switch (op) {
  case OpCompositeExtract:
  case OpCompositeInsert: {
    size_t whole = op == OpCompositeInsert, at = 0, index = whole + 1;
    Id type = typeOf(whole);
    for (; index < count && isComposite(type); ++index) {
      uint32_t part = instruction.operand(first + index);
      if (part >= countOf(type))
        return fill(instruction.type, false);
      at += scalarsBefore(type, part);
      type = module.part(type, part);
    }
    const Values &all = valuesOf(instruction.operand(first + whole));
    Values part(all.begin() + at, all.begin() + at + shapeOf(type).size());
    Value component = index < count ? word(instruction.operand(first + index)) : kNone;
    if (op == OpCompositeExtract)
      return component == kNone
                 ? part
                 : call("component", Effect::None, {part[0], component}, instruction.type);
    part = component == kNone
               ? scalarsOf(0)
               : call("with component", Effect::None, {part[0], component, scalarsOf(0)[0]}, type);
    result = scalarsOf(1);
    std::ranges::copy(part, result.begin() + at);
    return result;
  }
  case OpVectorShuffle: {
    Values both = joined(scalarsOf(0), scalarsOf(1));
    for (size_t index = 2; index < count; ++index)
      if (uint32_t part = instruction.operand(first + index); part < both.size())
        result.push_back(both[part]);
      else
        result.push_back(emit({.op = Op::Undefined, .width = widthOf(both[0])}));
    return result;
  }
  case OpVectorExtractDynamic:
  case OpVectorInsertDynamic: {
    result = scalarsOf(0);
    Value given = scalarsOf(count - 1)[0];
    Value wide = resize(given, std::max<Width>(widthOf(given), 32), true);
    require(Requirement::InBounds, compare(ULess, wide, like(wide, result.size())));
    Value index = resize(given, 32, true);
    if (op == OpVectorExtractDynamic)
      return Values{emit({.op = Op::Pick, .width = widthOf(result[0])}, joined({index}, result))};
    for (size_t part = 0; part < result.size(); ++part)
      result[part] = select(compare(Equal, index, word(part)), scalarsOf(1)[0], result[part]);
    return result;
  }
  case OpTranspose: {
    Values all = scalarsOf(0);
    for (size_t row = 0, rows = countOf(instruction.type); row < rows; ++row)
      for (size_t index = row; index < all.size(); index += rows)
        result.push_back(all[index]);
    return result;
  }
  case OpSelect: {
    Values conditions = scalarsOf(0), other = scalarsOf(2);
    result = scalarsOf(1);
    for (size_t part = 0; part < result.size(); ++part)
      result[part] = select(conditions[part % conditions.size()], result[part], other[part]);
    return result;
  }
  case OpBitcast:
    result = scalarsOf(0);
    if (widthOf(result[0]) == kOpaque)
      return std::nullopt;
    return regroup(result, shapeOf(instruction.type)[0]);
  default:
    return std::nullopt;
  }
}

Values Lowering::regroup(const Values &scalars, Width width) {
  Width from = widthOf(scalars[0]);
  if (from == width)
    return scalars;
  Values result;
  for (size_t bit = 0; Value value : scalars) {
    for (Width low = 0; from > width && low < from; low += width)
      result.push_back(resize(combine(LShr, value, like(value, low)), width, false));
    if (from > width)
      continue;
    Value wide = resize(value, width, false);
    if (bit % width == 0)
      result.push_back(wide);
    else
      result.back() = combine(Or, result.back(), combine(Shl, wide, like(wide, bit % width)));
    bit += from;
  }
  return result;
}

} // namespace spvrt::scalar

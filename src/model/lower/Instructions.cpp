// What each instruction within a block means.

#include "model/lower/Lowering.h"
#include "model/scalar/Meaning.h"

#include <algorithm>

namespace spvrt::scalar {
namespace {

using enum spv::Op;
using enum Arithmetic;
using model::isStd450;

/// A message that a shader prints is the only debug instruction that anyone can see.
bool isDebugInformation(const model::Module &module, const Instruction &instruction) {
  if (!instruction.isExtInst())
    return module.isRemark(instruction);
  std::string_view set = module[instruction.operand(0)].string(0);
  return set != "NonSemantic.DebugPrintf" &&
         (module.isRemark(instruction) || set == "DebugInfo" || set == "OpenCL.DebugInfo.100");
}

} // namespace

void Lowering::lowerInstruction(const Instruction &instruction) {
  spv::Op op = instruction.opcode();
  auto viewedAs = [&](Id id, Id type) {
    Pointer pointer = pointerOf(id);
    if (module[module[id].type].has(Trait::Untyped) && pointer.part.type != type) {
      if (pointer.kind != Pointer::Kind::Memory)
        throw model::Unsupported("it views a private variable as another type");
      pointer.part = {pointer.rootType = type};
      pointer.path.clear();
    }
    return pointer;
  };
  auto operand = [&](size_t index) { return instruction.operand(index); };

  if (op == OpLoad) {
    define(instruction, load(viewedAs(operand(0), instruction.type), operand(0), 1));
  } else if (op == OpStore) {
    Values scalars = valuesOf(operand(1));
    store(viewedAs(operand(0), module[operand(1)].type), operand(0), scalars, 2);
  } else if (instruction.has(Trait::AccessChain)) {
    lowerAccessChain(instruction);
  } else if (op == OpCopyMemory) {
    Id typed = module[operand(module[module[operand(0)].type].has(Trait::Untyped))].type;
    size_t ofSource = 2;
    for (size_t index = 3; index < instruction.operands.size(); ++index)
      if (instruction.operands[index].kind == instruction.operands[2].kind)
        ofSource = index;
    Values scalars = load(viewedAs(operand(1), module.element(typed)), operand(1), ofSource);
    store(viewedAs(operand(0), module.element(typed)), operand(0), scalars, 2);
  } else if (op == OpCopyObject || op == OpCopyLogical || op == OpExpectKHR ||
             (op == OpImage && spv::Dim(module[instruction.type].operand(1)) == spv::Dim::Buffer)) {
    copy(operand(0), instruction.result);
  } else if (op == OpArrayLength || op == model::newer::kUntypedArrayLength) {
    size_t first = op == OpArrayLength ? 0 : 1;
    Pointer pointer = viewedAs(operand(first), operand(0));
    step(pointer, word(operand(first + 1)));
    begin(pointer, SIZE_MAX);
    Value length = arrayLength(pointer);
    record(pointer, operand(first), false, false).call = length;
    define(instruction, {resize(length, shapeOf(instruction.type)[0], false)});
  } else if (op == OpImageTexelPointer || op == model::newer::kUntypedImageTexelPointer) {
    size_t first = op == OpImageTexelPointer ? 0 : 1;
    Value image = load(viewedAs(operand(first), operand(0)), operand(first))[0];
    Values operands =
        joined(joined({image}, valuesOf(operand(first + 1))), valuesOf(operand(first + 2)));
    define(instruction.result, {.kind = Pointer::Kind::Texel,
                                .descriptor = image,
                                .offset = call("texel", Effect::None, operands, 0)[0]});
  } else if (op == model::newer::kBufferPointer) {
    Pointer descriptor = pointerOf(operand(0));
    begin(descriptor, SIZE_MAX);
    const Instruction &type = module[instruction.type];
    define(instruction.result, atAddress(call("buffer " + std::to_string(type.operand(0)),
                                              Effect::None, {addressOf(descriptor, 0)}, 0)[0],
                                         type.has(Trait::Untyped) ? 0 : type.operand(1)));
  } else if (op == model::newer::kRawAccessChain && instruction.operands.size() == 4) {
    Pointer pointer = atAddress(valueOf(operand(0)), module.element(instruction.type));
    advance(pointer, valueOf(operand(2)), valueOf(operand(1)));
    advance(pointer, valueOf(operand(3)), word(1));
    define(instruction.result, std::move(pointer));

  } else if (isStd450(instruction) && operand(1) >= GLSLstd450Modf &&
             operand(1) <= GLSLstd450FrexpStruct &&
             (operand(1) <= GLSLstd450ModfStruct || operand(1) >= GLSLstd450Frexp)) {
    lowerSplit(instruction);
  } else if (op == OpAssumeTrueKHR) {
    require(Requirement::Assumed, valueOf(operand(0)));
  } else if (op == OpUndef || op == model::newer::kPoison) {
    define(instruction, fill(instruction.type, false));
  } else if (op != OpNop && op != OpLoopMerge && op != OpSelectionMerge &&
             !isDebugInformation(module, instruction)) {
    std::optional<Values> scalars = choices.expands ? lowerFormula(instruction) : std::nullopt;
    if (!scalars)
      scalars = lowerPure(instruction, op, 0);
    if (!scalars)
      scalars = lowerCall(instruction);
    if (instruction.result)
      define(instruction, std::move(*scalars));
  }
}

/// Modf and Frexp give their second part through a pointer, or as a member.
void Lowering::lowerSplit(const Instruction &instruction) {
  bool hasPointer = instruction.writtenOperand().has_value();
  Id second = hasPointer ? module.element(module[instruction.operand(3)].type)
                         : module.part(instruction.type, 1);
  Values first, others;
  shapeOf(second); // Its constants must not come between a Call and its Parts.
  for (Value value : Values(valuesOf(instruction.operand(2)))) {
    const char *name = instruction.operand(1) <= GLSLstd450ModfStruct ? "modf" : "frexp";
    Value made = program.operandsOf(program.operations[call(name, Effect::None, {value}, 0)[0]])[0];
    first.push_back(emit({.op = Op::Part, .width = widthOf(value)}, {made}));
    others.push_back(emit({.op = Op::Part, .width = shapeOf(second)[0], .index = 1}, {made}));
  }
  if (hasPointer)
    store(pointerOf(instruction.operand(3)), instruction.operand(3), others);
  define(instruction, hasPointer ? first : joined(first, others));
}

std::optional<Values> Lowering::lowerPure(const Instruction &instruction, spv::Op op,
                                          size_t first) {
  if (!instruction.type || instruction.meaning().effect != Effect::None ||
      instruction.has(Trait::Convergent))
    return std::nullopt;
  if (std::optional<Values> scalars = lowerComposite(instruction, op, first))
    return scalars;
  for (size_t index = first; index < instruction.operands.size(); ++index)
    if (Id type = instruction.operands[index].isId() ? module[instruction.operand(index)].type : 0;
        type && !isPlain(type))
      return std::nullopt;
  if (!isPlain(instruction.type))
    return std::nullopt;
  if (std::optional<Values> scalars = lowerComponents(instruction, op, first))
    return scalars;
  if ((module.decoration(instruction.result, Decoration::FPFastMathMode) && !choices.expands) ||
      module.decoration(instruction.result, Decoration::FPRoundingMode))
    return std::nullopt;
  std::optional<Values> scalars = lowerProduct(instruction, op);
  return scalars ? scalars : lowerWide(instruction, op);
}

void Lowering::requireNoWrap(Arithmetic op, std::span<const Value> operands) {
  for (bool isSigned : {false, true}) {
    if (!module.decoration(current->result,
                           isSigned ? Decoration::NoSignedWrap : Decoration::NoUnsignedWrap))
      continue;
    std::string key = std::string(infoOf(op).name) + (isSigned ? " fits signed" : " fits unsigned");
    Value fits = call(key, Effect::None, {operands.begin(), operands.end()}, 0)[0];
    require(Requirement::NoWrap, compare(Equal, fits, like(fits, 1)));
  }
}

std::optional<Values> Lowering::lowerComponents(const Instruction &instruction, spv::Op op,
                                                size_t first) {
  bool isExtended = isStd450(instruction);
  auto extended = GLSLstd450(isExtended ? instruction.operand(1) : 0);
  if (extended == GLSLstd450PackDouble2x32 || extended == GLSLstd450UnpackDouble2x32)
    return regroup(valuesOf(instruction.operand(2)), shapeOf(instruction.type)[0]);
  if (op == OpConvertUToPtr || op == OpConvertPtrToU)
    op = OpUConvert;
  if (isExtended ? !isComponentwise(extended) : !isComponentwise(op))
    return std::nullopt;
  std::vector<Values> operands;
  for (size_t index = isExtended ? 2 : first; index < instruction.operands.size(); ++index)
    operands.push_back(valuesOf(instruction.operand(index)));
  std::optional<Arithmetic> same = op == OpSNegate ? Sub : arithmeticOf(op);
  Values result, own(operands.size());
  for (Width width : shapeOf(instruction.type)) {
    for (size_t index = 0; index < own.size(); ++index)
      own[index] = operands[index][result.size() % operands[index].size()];
    // The specification makes the behavior undefined here, and not just the result.
    if (same >= UDiv && same <= SMod && first == 0)
      require(Requirement::Divisor,
              invert(*buildIsUndefined(*this, same <= URem ? UDiv : SDiv, width, own)));
    if (same && !choices.expands)
      requireNoWrap(*same, own);
    result.push_back(*(isExtended ? buildComponent(*this, extended, width, own)
                                  : buildComponent(*this, op, width, own)));
  }
  return result;
}

std::optional<Values> Lowering::lowerProduct(const Instruction &instruction, spv::Op op) {
  if (op < OpVectorTimesMatrix || op > OpDot)
    return std::nullopt;
  Values left = valuesOf(instruction.operand(0)), right = valuesOf(instruction.operand(1)), result;
  size_t inner = op == OpOuterProduct ? 1
                 : op == OpDot || op == OpVectorTimesMatrix
                     ? left.size()
                     : countOf(module[instruction.operand(0)].type);
  size_t rows = left.size() / inner;
  bool isPrecise = module.decoration(instruction.result, Decoration::NoContraction).has_value();
  for (size_t column = 0; column < right.size(); column += inner)
    for (size_t row = 0; row < rows; ++row) {
      Values factors;
      for (size_t index = 0; index < inner; ++index)
        factors.insert(factors.end(), {left[row + index * rows], right[column + index]});
      Width width = widthOf(factors[0]);
      result.push_back(
          inner == 1 ? apply(FMul, width, factors)
                     : emit({.op = Op::Dot, .width = width, .isPrecise = isPrecise}, factors));
    }
  return result;
}

std::optional<Values> Lowering::lowerWide(const Instruction &instruction, spv::Op op) {
  if (op == OpAny || op == OpAll) {
    Value result = constant(1, op == OpAll);
    for (Value each : Values(valuesOf(instruction.operand(0))))
      result = combine(op == OpAll ? And : Or, result, each);
    return Values{result};
  }
  if (op < OpIAddCarry || op > OpSMulExtended)
    return std::nullopt;
  Values left = valuesOf(instruction.operand(0)), right = valuesOf(instruction.operand(1)), low,
         high;
  for (size_t index = 0; index < left.size(); ++index) {
    Value a = left[index], b = right[index];
    low.push_back(combine(op == OpIAddCarry ? Add : op == OpISubBorrow ? Sub : Mul, a, b));
    if (op >= OpUMulExtended)
      high.push_back(combine(op == OpUMulExtended ? UMulHigh : SMulHigh, a, b));
    else
      high.push_back(
          select(op == OpIAddCarry ? compare(ULess, low.back(), a) : compare(ULess, a, b),
                 like(a, 1), like(a, 0)));
  }
  return joined(std::move(low), high);
}

} // namespace spvrt::scalar

// The instructions that SPIRV-Cross would write otherwise, or not at all.

#include "glsl/cross/Compiler.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

struct Arithmetic {
  const char *name;
  /// In terms of the parameters `a` and `b`.
  const char *expression;
};

const std::map<uint32_t, Arithmetic> kArithmetic = {
    {spv::OpFAdd, {"Add", "a + b"}},
    {spv::OpFSub, {"Sub", "a - b"}},
    {spv::OpFMul, {"Mul", "a * b"}},
    {spv::OpFDiv, {"Div", "a / b"}},
    {spv::OpFMod, {"Mod", "mod(a, b)"}},
    {spv::OpFNegate, {"Negate", "-a"}},
    {spv::OpDot, {"Dot", "dot(a, b)"}},
    {spv::OpVectorTimesScalar, {"Mul", "a * b"}},
    {spv::OpMatrixTimesScalar, {"Mul", "a * b"}},
    {spv::OpVectorTimesMatrix, {"Mul", "a * b"}},
    {spv::OpMatrixTimesVector, {"Mul", "a * b"}},
    {spv::OpMatrixTimesMatrix, {"Mul", "a * b"}},
};

/// Whether GLSL has the instruction only for some operands, scopes or storage classes.
bool mayBeRefused(uint32_t opcode) {
  return (opcode >= spv::OpImageSampleImplicitLod && opcode <= spv::OpImageDrefGather) ||
         (opcode >= spv::OpImageSparseSampleImplicitLod &&
          opcode <= spv::OpImageSparseDrefGather) ||
         (opcode >= spv::OpGroupNonUniformElect && opcode <= spv::OpGroupNonUniformQuadSwap) ||
         opcode == spv::OpPtrAccessChain || opcode == spv::OpConvertPtrToU ||
         opcode == spv::OpConvertUToPtr;
}

} // namespace

std::string ExactCompiler::to_function_args(const TextureFunctionArguments &args, bool *forward) {
  std::string text = CompilerGLSL::to_function_args(args, forward);
  const SPIRType::ImageType &image = args.base.imgtype->image;
  // A 1D shadow lookup takes its reference from the third component, not from the second.
  size_t at = text.find(", vec2(");
  if (args.dref != 0 && image.dim == spv::Dim1D && !image.arrayed && !args.base.is_proj &&
      at != std::string::npos) {
    text.replace(at, 6, ", vec3");
    size_t comma = at + 7;
    for (int depth = 0; comma < text.size() && (depth > 0 || text[comma] != ','); ++comma)
      depth += (text[comma] == '(') - (text[comma] == ')');
    text.insert(comma, ", 0.0");
  }
  return text;
}

void ExactCompiler::emit_instruction(const Instruction &instruction) {
  WordSpan words(stream(instruction), instruction.length);
  isChoosingSpelling = mayBeRefused(instruction.op);
  auto arithmetic = kArithmetic.find(instruction.op);
  if (instruction.op == spv::OpFunctionCall && directions.intrinsics.contains(words[2]))
    emitIntrinsic(directions.intrinsics.at(words[2]), words[0], words[1], words.subspan(3));
  else if (arithmetic != kArithmetic.end() &&
           has_decoration(words[1], spv::DecorationNoContraction))
    emitPrecise(arithmetic->second.name, arithmetic->second.expression, words);
  else
    CompilerGLSL::emit_instruction(instruction);
  isChoosingSpelling = false;
}

/// `precise` spreads to all that feeds a variable, but not through a call. So a function for each
/// operation marks exactly the instructions that were marked.
void ExactCompiler::emitPrecise(const char *name, const char *expression, WordSpan words) {
  std::string parameters, arguments;
  char parameter = 'a';
  for (uint32_t operand : words.subspan(2)) {
    const char *comma = parameters.empty() ? "" : ", ";
    parameters += formatted("{}{} {}", comma, type_to_glsl(expression_type(operand)), parameter++);
    arguments += comma + to_unpacked_expression(operand);
  }
  helpers.insert(
      formatted("{0} spvPrecise{1}({2})\n{{\n    precise {0} result = {3};\n    return result;\n}}",
                type_to_glsl(get<SPIRType>(words[0])), name, parameters, expression));
  emitResult(words[0], words[1], formatted("spvPrecise{}({})", name, arguments), words.subspan(2),
             true);
}

/// Whether it is a pointer to memory, as opposed to a value or a buffer reference.
bool ExactCompiler::isReference(uint32_t id) {
  const SPIRType &type = expression_type(id);
  const auto *variable = maybe_get<SPIRVariable>(id);
  if (variable)
    return type.pointer && !variable->phi_variable;
  const auto *expression = maybe_get<SPIRExpression>(id);
  return type.pointer && expression &&
         (expression->access_chain || type.storage != spv::StorageClassPhysicalStorageBuffer);
}

std::string ExactCompiler::callIntrinsic(const Intrinsic &intrinsic, uint32_t type,
                                         WordSpan operands) {
  std::string parameters, arguments;
  auto operand = operands.begin();
  for (const std::optional<uint32_t> &literal : intrinsic.literals) {
    if (!parameters.empty()) {
      parameters += ", ";
      arguments += ", ";
    }
    if (literal) {
      parameters += "spirv_literal int";
      arguments += std::to_string(static_cast<int32_t>(*literal));
      continue;
    }
    uint32_t id = *operand++;
    bool byReference = isReference(id);
    const SPIRType &own = byReference ? get_pointee_type(expression_type(id)) : expression_type(id);
    parameters += byReference ? "spirv_by_reference " : "";
    // An image may not lose a memory qualifier on its way into a function.
    if (own.basetype == SPIRType::Image && own.image.sampled == 2 &&
        own.image.dim != spv::DimSubpassData)
      parameters += "coherent volatile restrict readonly writeonly ";
    parameters += type_to_glsl(own, id) + type_to_array_glsl(own);
    std::string argument = byReference ? to_expression(id) : to_unpacked_expression(id);
    if (has_decoration(id, spv::DecorationNonUniform))
      convert_non_uniform_expression(argument, id);
    arguments += argument;
  }
  // Overloads would be chosen by implicit conversions, so each signature has its own name.
  std::string result = spell({"$", {type}});
  std::string &name = intrinsicNames[intrinsic.name + result + parameters];
  if (name.empty()) {
    int count = ++stemCounts[intrinsic.name];
    name = count == 1 ? intrinsic.name : formatted("{}_{}", intrinsic.name, count);
    helpers.insert(formatted("spirv_instruction({}, {})\n{} {}({});", kNeeds, intrinsic.instruction,
                             result, name, parameters));
  }
  return formatted("{}({})", name, arguments);
}

void ExactCompiler::emitIntrinsic(const Intrinsic &intrinsic, uint32_t type, uint32_t id,
                                  WordSpan operands) {
  for (uint32_t operand : operands)
    if (isReference(operand)) {
      if (SPIRVariable *variable = maybe_get_backing_variable(operand)) {
        flush_variable_declaration(variable->self);
        if (variable->parameter)
          ++variable->parameter->read_count;
      }
      register_call_out_argument(operand);
    }
  if (intrinsic.hasResultArgument)
    emit_uninitialized_temporary_expression(type, id);
  std::string text =
      intrinsic.native ? spell(*intrinsic.native) : callIntrinsic(intrinsic, type, operands);
  if (get<SPIRType>(type).basetype == SPIRType::Void || intrinsic.hasResultArgument)
    statement(text, ";");
  else
    emitResult(type, id, text, operands, intrinsic.isPure);
  if (!intrinsic.isPure)
    register_impure_function_call();
}

void ExactCompiler::emitResult(uint32_t type, uint32_t id, const std::string &text,
                               WordSpan operands, bool isPure) {
  if (!isPure)
    forced_temporaries.insert(id);
  bool forward =
      isPure && std::ranges::all_of(operands, [&](uint32_t each) { return should_forward(each); });
  emit_op(type, id, text, forward);
  for (uint32_t operand : operands)
    inherit_expression_dependencies(id, operand);
}

} // namespace spvrt::glsl

// Types, constants and qualifiers.

#include "glsl/cross/Compiler.h"

#include "support/Format.h"

#include <charconv>
#include <cmath>

namespace spvrt::glsl {
namespace {

std::string asLiteral(const std::string &number) {
  return number.find_first_of(".e") == std::string::npos ? number + ".0" : number;
}

/// Replaces each decimal literal by the shortest that reads back to the same bits. glslang reads a
/// literal as a double, and rounds that again for a float.
std::string shortenLiterals(std::string_view text, bool isDouble) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    size_t end = at + 1;
    double value = 0;
    if (std::isdigit(text[at]))
      end = std::from_chars(&text[at], text.end(), value).ptr - text.data();
    std::string token(text.substr(at, end - at));
    if (token.size() > 1 && token.find_first_of(".e") != std::string::npos) {
      std::string shortest =
          isDouble ? formatted("{}", value) : formatted("{}", static_cast<float>(value));
      if (isDouble ||
          static_cast<float>(std::strtod(shortest.c_str(), nullptr)) == static_cast<float>(value))
        token = asLiteral(shortest);
    } else if (std::isalnum(text[at])) { // A name, or an integer in any base.
      for (; end < text.size() && (std::isalnum(text[end]) || text[end] == '_'); ++end)
        token += text[end];
    }
    result += token;
    at = end;
  }
  return result;
}

/// The value of a finite float of 8 or 16 bits.
double decodeFloat(uint32_t bits, uint32_t width, uint32_t exponentBits) {
  auto fractionBits = static_cast<int>(width - 1 - exponentBits);
  auto exponent = static_cast<int>(bits >> fractionBits & ((1U << exponentBits) - 1));
  uint32_t fraction = (bits & ((1U << fractionBits) - 1)) | (exponent != 0) << fractionBits;
  int bias = (1 << (exponentBits - 1)) - 1;
  return std::ldexp(fraction, std::max(exponent, 1) - bias - fractionBits) *
         (bits >> (width - 1) & 1 ? -1 : 1);
}

} // namespace

std::string ExactCompiler::type_to_glsl(const SPIRType &type, uint32_t id) {
  if (auto found = directions.spellings.find(type.self); found != directions.spellings.end())
    return spell(found->second);
  if (type.vecsize <= 4)
    return CompilerGLSL::type_to_glsl(type, id);
  SPIRType component = type;
  component.vecsize = 1;
  auto length = directions.vectorLengths.find(type.vecsize);
  return formatted("vector<{}, {}>", CompilerGLSL::type_to_glsl(component),
                   length == directions.vectorLengths.end() ? std::to_string(type.vecsize)
                                                            : to_expression(length->second));
}

std::string ExactCompiler::image_type_glsl(const SPIRType &type, uint32_t id) {
  SPIRType::BaseType texel = get<SPIRType>(type.image.type).basetype;
  return (texel == SPIRType::Int64    ? "i64"
          : texel == SPIRType::UInt64 ? "u64"
                                      : "") +
         CompilerGLSL::image_type_glsl(type, id);
}

std::string ExactCompiler::constant_expression_vector(const SPIRConstant &constant,
                                                      uint32_t column) {
  const SPIRType &type = get<SPIRType>(constant.constant_type);
  uint32_t scalar = type.vecsize > 1 ? uint32_t(type.parent_type) : uint32_t(type.self);
  if (auto found = directions.exponentBits.find(scalar); found != directions.exponentBits.end()) {
    std::string parts;
    for (uint32_t row = 0; row < type.vecsize; ++row) {
      uint32_t specialized =
          type.vecsize > 1 ? constant.specialization_constant_id(column, row) : 0;
      double value = decodeFloat(constant.scalar(column, row), type.width, found->second);
      parts += (row ? ", " : "") +
               (specialized ? to_expression(specialized) : asLiteral(formatted("{}", value)));
    }
    return formatted("{}({})", type_to_glsl(type), parts);
  }
  std::string text = CompilerGLSL::constant_expression_vector(constant, column);
  if (type.basetype != SPIRType::Float && type.basetype != SPIRType::Double)
    return text;
  return shortenLiterals(text, type.basetype == SPIRType::Double);
}

/// SPIRV-Cross renames keywords only where they name variables, functions and types. So the name of
/// each other result is lent to a function that nothing calls.
void ExactCompiler::replace_illegal_names() {
  std::vector<std::pair<ID, ID>> loans;
  for (const auto &[id, meta] : ir.meta)
    if (!meta.decoration.alias.empty() &&
        (ir.ids[id].empty() || ir.ids[id].get_type() == TypeConstant ||
         ir.ids[id].get_type() == TypeConstantOp))
      loans.emplace_back(id, 0);
  for (auto &[id, borrower] : loans) {
    borrower = ir.increase_bound_by(1);
    set<SPIRFunction>(borrower, 0, 0);
    set_name(borrower, get_name(id));
  }
  CompilerGLSL::replace_illegal_names();
  for (auto [id, borrower] : loans)
    set_name(id, get_name(borrower));
}

std::string ExactCompiler::builtin_to_glsl(spv::BuiltIn builtIn, spv::StorageClass storage) {
  auto found = directions.builtIns.find(builtIn);
  return found == directions.builtIns.end() ? CompilerGLSL::builtin_to_glsl(builtIn, storage)
                                            : found->second;
}

std::string ExactCompiler::variable_decl(const SPIRVariable &variable) {
  return CompilerGLSL::variable_decl(variable) +
         (directions.zeroed.contains(variable.self) ? " = {}" : "");
}

std::string ExactCompiler::to_qualifiers_glsl(uint32_t id) {
  auto found = directions.qualifiers.find(id);
  return (found == directions.qualifiers.end() ? "" : found->second) +
         CompilerGLSL::to_qualifiers_glsl(id);
}

std::string ExactCompiler::layout_for_member(const SPIRType &type, uint32_t index) {
  auto found = directions.memberQualifiers.find({type.self, index});
  return CompilerGLSL::layout_for_member(type, index) +
         (found == directions.memberQualifiers.end() ? "" : found->second);
}

bool ExactCompiler::isSharedBlock(const SPIRVariable &variable) {
  return variable.storage == spv::StorageClassWorkgroup &&
         has_decoration(get<SPIRType>(variable.basetype).self, spv::DecorationBlock);
}

void ExactCompiler::emitSharedBlock(const SPIRVariable &variable) {
  auto &type = get<SPIRType>(variable.basetype);
  require_extension_internal("GL_EXT_shared_memory_block");
  add_resource_name(variable.self);
  statement("layout(", buffer_to_packing_standard(type, true), ") shared spvShared", variable.self);
  begin_scope();
  type.member_name_cache.clear();
  for (uint32_t member = 0; member < type.member_types.size(); ++member) {
    add_member_name(type, member);
    emit_struct_member(type, type.member_types[member], member);
  }
  end_scope_decl(to_name(variable.self) + type_to_array_glsl(type));
  statement("");
}

} // namespace spvrt::glsl

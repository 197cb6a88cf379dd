#pragma once

#include "glsl/Cross.h"

#include <spirv_glsl.hpp>

namespace spvrt::glsl {

using namespace spirv_cross;

/// SPIRV-Cross's GLSL back end, made to follow Directions.
// NOLINTBEGIN(readability-identifier-naming): SPIRV-Cross's names are overridden.
class ExactCompiler : public CompilerGLSL {
public:
  ExactCompiler(Words words, const Directions &directions)
      : CompilerGLSL(std::move(words)), directions(directions) {}

  std::string run(const EntryPoint &entryPoint);

  /// SPIRV-Cross has one kind of exception, for what GLSL cannot say and for its own faults. They
  /// are told apart by what it was doing: it refuses declarations and some kinds of instruction.
  bool isChoosingSpelling = false;

private:
  // Compiler.cpp
  void releaseFalseCounters();
  void hoistDeclarations();
  void emit_header() override;
  void emit_function_prototype(SPIRFunction &function, const Bitset &flags) override;
  std::string spell(const Spelling &spelling);

  // Declarations.cpp
  std::string type_to_glsl(const SPIRType &type, uint32_t id = 0) override;
  std::string image_type_glsl(const SPIRType &type, uint32_t id = 0) override;
  std::string constant_expression_vector(const SPIRConstant &constant, uint32_t column) override;

  void replace_illegal_names() override;
  std::string builtin_to_glsl(spv::BuiltIn builtIn, spv::StorageClass storage) override;
  using CompilerGLSL::variable_decl;
  std::string variable_decl(const SPIRVariable &variable) override;
  std::string to_qualifiers_glsl(uint32_t id) override;
  std::string layout_for_member(const SPIRType &type, uint32_t index) override;
  bool isSharedBlock(const SPIRVariable &variable);
  void emitSharedBlock(const SPIRVariable &variable);

  // Instructions.cpp
  void emit_instruction(const Instruction &instruction) override;
  std::string to_function_args(const TextureFunctionArguments &args, bool *forward) override;
  void emitPrecise(const char *name, const char *expression, WordSpan words);
  void emitIntrinsic(const Intrinsic &intrinsic, uint32_t type, uint32_t id, WordSpan operands);
  std::string callIntrinsic(const Intrinsic &intrinsic, uint32_t type, WordSpan operands);
  void emitResult(uint32_t type, uint32_t id, const std::string &text, WordSpan operands,
                  bool isPure);
  bool isReference(uint32_t id);

  const Directions &directions;
  /// Functions to declare before the first of the module's own.
  std::set<std::string> helpers;
  /// The name of each intrinsic by its declaration without a name, and how many have a name's stem.
  std::map<std::string, std::string> intrinsicNames;
  std::map<std::string, int> stemCounts;
  bool hasBegunFunctions = false;
};
// NOLINTEND(readability-identifier-naming)

} // namespace spvrt::glsl

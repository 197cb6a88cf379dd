#pragma once

#include "model/view/Entry.h"
#include "spvrt/Spirv.h"

#include <gmock/gmock.h>

namespace spvrt::model {

/// The parts of a module that tests vary. Common types and small constants are always there.
struct Source {
  /// The operands of OpEntryPoint.
  std::string entry = R"(GLCompute %main "main")";
  /// Execution modes and decorations.
  std::string annotations;
  std::string globals;
  std::string body;
  std::string functions;
};

/// A module that has passed validation, whose ids can be found by their names in the assembly.
class Assembled {
public:
  explicit Assembled(const Source &source, Specializations values = {})
      : text(spell(source)), words(assembleValid(text)), module(words, std::move(values)) {}

  /// Instructions are counted by the ` Op` with which each starts.
  Id operator[](const std::string &name) const {
    size_t count = 0, end = text.find("%" + name + " = ");
    for (size_t at = 0; (at = text.find(" Op", at)) < end; ++at)
      ++count;
    return module.instructions()[count].result;
  }
  std::vector<uint64_t> value(const std::string &name) const {
    std::span<const uint64_t> scalars = module.value((*this)[name]);
    return {scalars.begin(), scalars.end()};
  }
  Entry entry() const { return {module, *module.entryPoints().front()}; }

  const std::string text;
  const Words words;
  const Module module;

private:
  static std::string spell(const Source &source) {
    std::string text = R"(
      OpCapability Shader
      OpCapability Float64
      OpCapability Int64
      OpCapability Tessellation
      OpMemoryModel Logical GLSL450
      OpEntryPoint )";
    text += source.entry + "\n " + source.annotations + R"(
      %void = OpTypeVoid
      %fn = OpTypeFunction %void
      %bool = OpTypeBool
      %int = OpTypeInt 32 1
      %uint = OpTypeInt 32 0
      %float = OpTypeFloat 32
      %double = OpTypeFloat 64
      %uvec3 = OpTypeVector %uint 3
      %vec2 = OpTypeVector %float 2
      %vec3 = OpTypeVector %float 3
      %mat2x3 = OpTypeMatrix %vec3 2
      %u0 = OpConstant %uint 0
      %u1 = OpConstant %uint 1
      %u2 = OpConstant %uint 2
      %u3 = OpConstant %uint 3
      )";
    text += source.globals + "\n%main = OpFunction %void None %fn\n%start = OpLabel\n ";
    return text + source.body + "\n OpReturn\n OpFunctionEnd\n " + source.functions;
  }

  static Words assembleValid(const std::string &text) {
    TargetEnv env = universalEnvFor(spirvVersion(1, 3));
    Result<Words> words = assemble(text, "test", env);
    if (!words)
      throw std::runtime_error(words.error().message);
    if (Result<> valid = validate(*words, {.env = env}); !valid)
      throw std::runtime_error(valid.error().message);
    return *words;
  }
};

} // namespace spvrt::model

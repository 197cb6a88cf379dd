#pragma once

#include "prove/interface/Interface.h"
#include "spvrt/Spirv.h"

#include <gmock/gmock.h>

#include <regex>

namespace spvrt::interface {

/// The parts of a module that tests vary. Scalar types, small constants and a few pointer types are
/// always there, and every global variable joins the entry point's interface.
struct Shader {
  std::string model = "GLCompute";
  std::string modes;
  std::string decorations;
  std::string globals;
  std::string body;
  std::string functions;
  std::string memoryModel = "GLSL450";

  std::string text() const {
    std::string text = "OpCapability Shader\n";
    for (const char *capability :
         {"Geometry", "Tessellation", "SampleRateShading", "TransformFeedback", "GeometryStreams",
          "Float64", "Int16", "StorageBuffer16BitAccess", "ShaderNonUniform", "InputAttachment",
          "DenormPreserve", "RayTracingKHR", "FragmentShaderPixelInterlockEXT",
          "GeometryShaderPassthroughNV"})
      text += std::string("OpCapability ") + capability + "\n";
    if (memoryModel == "Vulkan")
      text += "OpCapability VulkanMemoryModel\n";
    text += R"(OpExtension "SPV_KHR_ray_tracing"
      OpExtension "SPV_EXT_fragment_shader_interlock"
      OpExtension "SPV_NV_geometry_shader_passthrough"
      OpMemoryModel Logical )" +
            memoryModel + "\nOpEntryPoint " + model + " %main \"main\"";
    static const std::regex variable(R"((%\w+) = OpVariable)");
    for (std::sregex_iterator it(globals.begin(), globals.end(), variable), end; it != end; ++it)
      text += " " + it->str(1);
    if (model == "Fragment")
      text += "\nOpExecutionMode %main OriginUpperLeft";
    text += "\n" + modes + "\n" + decorations + R"(
      %void = OpTypeVoid
      %fn = OpTypeFunction %void
      %bool = OpTypeBool
      %int = OpTypeInt 32 1
      %uint = OpTypeInt 32 0
      %ushort = OpTypeInt 16 0
      %float = OpTypeFloat 32
      %vec2 = OpTypeVector %float 2
      %vec4 = OpTypeVector %float 4
      %mat4 = OpTypeMatrix %vec4 4
      %false = OpConstantFalse %bool
      %one = OpConstant %float 1
      %ones = OpConstantComposite %vec4 %one %one %one %one
      %inFloat = OpTypePointer Input %float
      %inVec2 = OpTypePointer Input %vec2
      %inVec4 = OpTypePointer Input %vec4
      %inUint = OpTypePointer Input %uint
      %outFloat = OpTypePointer Output %float
      %outVec4 = OpTypePointer Output %vec4
      %bufferUint = OpTypePointer StorageBuffer %uint
      %localFloat = OpTypePointer Function %float
      %localUint = OpTypePointer Function %uint
    )";
    for (int value : {0, 1, 2, 3, 4, 5})
      text += "%u" + std::to_string(value) + " = OpConstant %uint " + std::to_string(value) + "\n";
    return text + globals + "\n%main = OpFunction %void None %fn\n%entry = OpLabel\n" + body +
           "\nOpReturn\nOpFunctionEnd\n" + functions;
  }
};

using Edits = std::vector<std::pair<std::string, std::string>>;

/// Replaces every occurrence of each first string, of which there must be one.
inline std::string edited(std::string text, const Edits &edits) {
  for (const auto &[from, to] : edits) {
    size_t at = text.find(from);
    EXPECT_NE(at, std::string::npos) << from;
    for (; at != std::string::npos; at = text.find(from, at + to.size()))
      text.replace(at, from.size(), to);
  }
  return text;
}

inline Words validModule(const std::string &text) {
  TargetEnv env = universalEnvFor(spirvVersion(1, 5));
  Result<Words> words = assemble(text, "test", env);
  if (!words) {
    ADD_FAILURE() << words.error().message;
    return {};
  }
  Result<> valid = validate(*words, {.env = env});
  EXPECT_TRUE(valid) << valid.error().message;
  return *words;
}

/// One line for each change. Weaker synchronization starts with `weaker: `.
inline std::string changes(const std::string &original, const std::string &second,
                           const std::string &entryPoint = "") {
  auto found = compare(validModule(original), validModule(second), entryPoint, Host::MayChange);
  if (!found)
    return "error: " + found.error().message;
  std::string lines;
  for (const Change &change : *found)
    lines += std::string(lines.empty() ? "" : "\n") +
             (change.effect == Change::Effect::WeakerSynchronization ? "weaker: " : "") +
             change.what;
  return lines;
}

/// The changes that `edits` make.
inline std::string afterEdits(const std::string &text, const Edits &edits) {
  return changes(text, edited(text, edits));
}

/// The changes that taking `edits` back makes.
inline std::string afterUndoing(const std::string &text, const Edits &edits) {
  return changes(edited(text, edits), text);
}

} // namespace spvrt::interface

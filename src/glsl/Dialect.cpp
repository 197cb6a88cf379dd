#include "glsl/Dialect.h"

#include <algorithm>
#include <charconv>

namespace spvrt::glsl {
namespace {

/// Whether the source has a `uniform` declaration of `name`.
bool declaresUniform(const Source &source, std::string_view name) {
  for (size_t at : source.findAll({"uniform"})) {
    bool inBlock = false;
    for (; !source.token(at).empty() && (inBlock || source.token(at) != ";"); ++at) {
      if (source.token(at) == name)
        return true;
      inBlock = source.token(at) == "{" || (inBlock && source.token(at) != "}");
    }
  }
  return false;
}

void addShadertoy(Dialect &dialect, const Source &source, unsigned cubeChannels) {
  static constexpr std::string_view kInputs[][3] = {
      {"vec3", "iResolution"},  {"float", "iTime"},      {"float", "iTimeDelta"},
      {"float", "iFrameRate"},  {"int", "iFrame"},       {"float", "iChannelTime", "[4]"},
      {"vec4", "iMouse"},       {"vec4", "iDate"},       {"vec3", "iChannelResolution", "[4]"},
      {"float", "iSampleRate"}, {"float", "iGlobalTime"}};
  std::string members;
  for (const auto &[type, name, array] : kInputs)
    if (source.has({name}) && !declaresUniform(source, name))
      members += "highp " + std::string(type) + " " + std::string(name) + std::string(array) + ";";
  dialect.prologue += "precision highp float;\nprecision highp int;\n#define HW_PERFORMANCE 1\n";
  if (!members.empty())
    dialect.prologue += "uniform ShadertoyInputs {" + members + "};\n";
  for (unsigned channel = 0; channel < 4; ++channel) {
    std::string name = "iChannel" + std::to_string(channel);
    if (!source.has({name}) || declaresUniform(source, name))
      continue;
    dialect.channels |= 1U << channel;
    dialect.prologue += std::string("uniform highp ") +
                        (cubeChannels >> channel & 1 ? "samplerCube " : "sampler2D ") + name +
                        ";\n";
  }
  dialect.epilogue = "\nlayout(location = 0) out highp vec4 shadertoyColor;\n"
                     "void main() { mainImage(shadertoyColor, gl_FragCoord.xy); }\n";
}

/// Spells the keywords, outputs and functions that Vulkan removed in their later form.
void addLegacyNames(Dialect &dialect, const Source &source, ShaderStage stage) {
  auto define = [&](std::string_view name, std::string_view value) {
    if (source.has({name}) && !source.has({"define", name}))
      dialect.prologue += "#define " + std::string(name) + " " + std::string(value) + "\n";
  };
  define("attribute", "in");
  define("varying", stage == ShaderStage::Fragment ? "in" : "out");
  for (std::string shape : {"1D", "2D", "3D", "Cube"})
    for (std::string variant : {"", "Proj", "Lod", "ProjLod"})
      if (std::string name = "texture" + shape + variant; source.has({name, "("}))
        dialect.prologue += "#define " + name + " texture" + variant + "\n";
  if (stage != ShaderStage::Fragment)
    return;
  if (source.has({"gl_FragColor"}) && !source.has({"define", "gl_FragColor"})) {
    dialect.prologue += "layout(location = 0) out highp vec4 legacyFragColor;\n";
    define("gl_FragColor", "legacyFragColor");
  } else if (source.has({"gl_FragData"})) {
    dialect.prologue += "layout(location = 0) out highp vec4 legacyFragData[4];\n";
    define("gl_FragData", "legacyFragData");
  }
}

} // namespace

Dialect findDialect(const Source &source, ShaderStage stage, unsigned cubeChannels) {
  int version = 0;
  bool isEs = false;
  if (std::vector<size_t> found = source.findAll({"#", "version"}); !found.empty()) {
    std::string_view number = source.token(found[0] + 2);
    std::from_chars(number.data(), number.data() + number.size(), version);
    isEs = version == 100 || source.token(found[0] + 3) == "es";
  }

  // SPIR-V needs ESSL 3.10, or GLSL 1.40.
  Dialect dialect;
  if (isEs && version < 310)
    dialect.version = 310;
  else if (!isEs && version < 140)
    dialect.version = version == 0 ? 460 : 330;
  if (source.has({"#", "include"}) && !source.has({"GL_ARB_shading_language_include"}))
    dialect.prologue += "#extension GL_GOOGLE_include_directive : enable\n";
  if (version < (isEs ? 300 : 140))
    addLegacyNames(dialect, source, stage);
  if (stage == ShaderStage::Fragment && source.isShadertoy())
    addShadertoy(dialect, source, cubeChannels);
  return dialect;
}

} // namespace spvrt::glsl

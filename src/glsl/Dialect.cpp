#include "glsl/Dialect.h"

#include "glsl/WordList.h"
#include "support/Format.h"

#include <algorithm>
#include <charconv>
#include <regex>
#include <set>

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

/// The body of a `main` that calls the entry point whose name is at `entry`.
std::string callOfShadertoy(const Source &source, size_t entry) {
  std::string_view name = source.token(entry);
  if (name == "mainImage")
    return "mainImage(shadertoyColor, gl_FragCoord.xy);";
  if (name != "mainSound") // The ray goes through a face of a cube, which is 32 pixels wide.
    return formatted("{}(shadertoyColor, gl_FragCoord.xy, vec3(0), normalize(vec3(gl_FragCoord.xy "
                     "/ 16.0 - 1.0, -1)));",
                     name);
  bool takesIndex = source.spell(entry, source.after(entry + 1)).find(',') != std::string::npos;
  return formatted("int index = int(gl_FragCoord.x) + 512 * int(gl_FragCoord.y); "
                   "shadertoyColor = vec4(mainSound({}float(index) / 44100.0), 0, 1);",
                   takesIndex ? "index, " : "");
}

void addShadertoy(Dialect &dialect, const Source &source, size_t entry, unsigned cubeChannels) {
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
  // An error in the call is one in the entry point's parameters.
  dialect.epilogue = formatted(
      "\n#line {}\nlayout(location = 0) out highp vec4 shadertoyColor; void main() {{ {} }}\n",
      source.lineOf(entry), callOfShadertoy(source, entry));
}

/// Whether the source calls a function that it does not define, and has no type of that name.
bool callsBuiltIn(const Source &source, std::string_view name) {
  std::vector<size_t> uses = source.findAll({name});
  return !uses.empty() && std::ranges::none_of(uses, [&](size_t at) {
    return isAmong(source.token(at - 1), "define vec4 float") ||
           (isIdentifier(source.token(at + 1)) && source.token(at - 2) != "define");
  });
}

/// Spells the texture functions that name their sampler's shape in their later form.
void addOldTextureFunctions(Dialect &dialect, const Source &source) {
  std::set<std::string_view> seen;
  for (size_t at = 0; at < source.size(); ++at) {
    static const std::regex pattern(
        "(texture|shadow)(?:[123]D|Cube)(?:Rect|Array)?((?:Proj)?(Lod|Grad)?)(EXT|ARB|OES)?");
    std::string_view name = source.token(at);
    std::cmatch parts;
    if ((!name.starts_with("texture") && !name.starts_with("shadow")) || name.size() > 32 ||
        source.token(at + 1) != "(" || !seen.insert(name).second ||
        !std::regex_match(name.data(), name.data() + name.size(), parts, pattern) ||
        !callsBuiltIn(source, name))
      continue;
    // Only the extension for ESSL gives a shadow lookup's result as a single float.
    std::string arguments = parts[3] == "Grad"  ? "s, p, x, y"
                            : parts[3] == "Lod" ? "s, p, lod"
                                                : "s, p";
    dialect.prologue += parts[1] == "texture" || parts[4] == "EXT"
                            ? formatted("#define {} texture{}\n", name, parts.str(2))
                            : formatted("#define {0}({1}) vec4(vec3(texture{2}({1})), 1)\n", name,
                                        arguments, parts.str(2));
  }
}

/// Spells the keywords and outputs that Vulkan removed in their later form.
void addLegacyNames(Dialect &dialect, const Source &source, ShaderStage stage) {
  auto define = [&](std::string_view name, std::string_view value) {
    if (source.has({name}) && !source.has({"define", name}))
      dialect.prologue += "#define " + std::string(name) + " " + std::string(value) + "\n";
  };
  define("attribute", "in");
  define("varying", stage == ShaderStage::Fragment ? "in" : "out");
  define("gl_FragDepthEXT", "gl_FragDepth");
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

/// Removes `#version`, and the directives for extensions that the later version has built in.
std::string dropOldDirectives(const Source &file) {
  std::map<size_t, std::string> blanks;
  for (size_t at : file.findAll({"#"})) {
    size_t count = 0;
    if (file.token(at + 1) == "version")
      count = 3 + isAmong(file.token(at + 3), "es core compatibility");
    else if (file.token(at + 1) == "extension" &&
             isAmong(file.token(at + 2),
                     "GL_EXT_draw_buffers GL_ARB_draw_buffers GL_EXT_frag_depth "
                     "GL_EXT_shadow_samplers GL_EXT_texture_array"))
      count = 5;
    while (count > 0)
      blanks[at + --count] = "";
  }
  return file.replace(blanks);
}

bool combinesSamplers(const Source &source) {
  return std::ranges::any_of(source.findAll({"("}), [&](size_t at) {
    return source.token(at - 1).find("sampler") <= 1 && isOpaqueType(source.token(at - 1));
  });
}

} // namespace

std::string Dialect::rewrite(std::string text) const {
  for (const Rewrite &step : rewrites)
    text = step(Source(text));
  return text;
}

Dialect findDialect(const Source &source, const CompileOptions &options, const Guesses &guesses) {
  int version = 0;
  Dialect dialect;
  if (std::vector<size_t> found = source.findAll({"#", "version"}); !found.empty()) {
    std::string_view number = source.token(found[0] + 2);
    std::from_chars(number.data(), number.data() + number.size(), version);
    dialect.isEs = version == 100 || source.token(found[0] + 3) == "es";
  }

  // SPIR-V needs ESSL 3.10, or GLSL 1.40.
  dialect.isRaised = version < (dialect.isEs ? 310 : 140);
  if (dialect.isRaised) {
    dialect.version = dialect.isEs ? 310 : version == 0 ? 460 : 330;
    dialect.rewrites.emplace_back(dropOldDirectives);
  }
  if (std::optional<Rewrite> hoist = hoistSamplers(source))
    dialect.rewrites.push_back(std::move(*hoist));
  dialect.isRelaxed = guesses.isForOpenGl && !combinesSamplers(source);
  if (guesses.isForOpenGl && !dialect.isRelaxed)
    dialect.rewrites.emplace_back(wrapLooseUniforms);
  if (auto rename = guesses.namesClash ? renameClashes(source, dialect.isRaised) : std::nullopt)
    dialect.rewrites.push_back(std::move(*rename));

  if (source.has({"#", "include"}) && !source.has({"GL_ARB_shading_language_include"}))
    dialect.prologue += "#extension GL_GOOGLE_include_directive : enable\n";
  if (version < (dialect.isEs ? 300 : 140))
    addLegacyNames(dialect, source, options.stage);
  addOldTextureFunctions(dialect, source);
  std::optional<size_t> entry = source.findShadertoyEntry(options.entryPoint);
  if (entry && options.stage == ShaderStage::Fragment)
    addShadertoy(dialect, source, *entry, guesses.cubeChannels);
  else if (!options.entryPoint.empty() && !source.hasMain())
    dialect.prologue += "#define " + options.entryPoint + " main\n";
  return dialect;
}

std::string_view whyNotOnVulkan(std::string_view name) {
  static const std::regex fixedFunction("ftransform|gl_(Vertex|Normal|Color|SecondaryColor|"
                                        "MultiTexCoord[0-7]|TexCoord|ClipVertex|ClipPlane|"
                                        "Point|DepthRange|Fog.*|Front(Secondary)?Color|Back.*|"
                                        "Light.*|Front(Light|Material).*|.*Matrix.*|NormalScale)");
  if (name.size() < 64 && std::regex_match(name.begin(), name.end(), fixedFunction))
    return "belongs to OpenGL's fixed-function pipeline, which Vulkan does not have; declare an "
           "input, an output or a uniform in its place";
  return name == "subroutine" ? "has no counterpart in SPIR-V; choose the function with a switch "
                                "or a specialization constant"
                              : "";
}

} // namespace spvrt::glsl

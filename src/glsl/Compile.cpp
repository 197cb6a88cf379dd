#include "spvrt/Glsl.h"

#include "glsl/Dialect.h"
#include "glsl/Includer.h"
#include "support/Text.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>

namespace spvrt {
namespace {

using glsl::Dialect;

static_assert(static_cast<int>(ShaderStage::Compute) == EShLangCompute &&
                  static_cast<int>(ShaderStage::Mesh) == EShLangMesh,
              "ShaderStage follows the order of EShLanguage");

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Turns glslang's `ERROR: file:line: text` into `file:line: error: text`.
Error errorFromLog(std::string_view log, std::string_view name) {
  std::string message;
  for (std::string_view line : splitLines(log)) {
    constexpr std::string_view kPrefix = "ERROR: ";
    if (!line.starts_with(kPrefix) || contains(line, "compilation terminated") ||
        contains(line, "compilation errors."))
      continue;
    line = trim(line.substr(kPrefix.size()));
    std::string_view place = name;
    for (size_t end = line.find(": "); end != line.npos; end = line.find(": ", end + 1)) {
      size_t colon = line.substr(0, end).find_last_not_of("0123456789");
      if (colon != line.npos && colon + 1 < end && line[colon] == ':') {
        place = line.substr(0, end);
        line = trim(line.substr(end + 2));
        break;
      }
    }
    if (line.starts_with("'' :"))
      line = trim(line.substr(4));
    message += (message.empty() ? "" : "\n") + std::string(place) + ": error: " + std::string(line);
  }
  if (message.empty())
    message = std::string(name) + ": error: " + std::string(trim(log));
  return {ErrorKind::InvalidInput, message};
}

class Compilation {
public:
  Compilation(std::string_view text, std::string_view name, const CompileOptions &options)
      : text(std::string(text) + "\n"), name(name), options(options) {}

  Result<Words> run() {
    [[maybe_unused]] static const bool initialized = glslang::InitializeProcess();
    if (!options.otherDialects)
      return attempt({});

    Dialect dialect = dialectWith(0);
    Result<Words> result = attemptBothRules(dialect);
    // What marks a dialect may be in an included file, which is only known after an attempt.
    for (size_t known = 0; !result && included.size() > known;) {
      known = included.size();
      dialect = dialectWith(0);
      result = attemptBothRules(dialect);
    }
    // Shadertoy keeps the kind of each channel outside the source, so only its uses can tell.
    for (unsigned cubes = 1; !result && cubes <= dialect.channels; ++cubes)
      if ((cubes & ~dialect.channels) == 0 && contains(result.error().message, "'texture"))
        if (Result<Words> other = attemptBothRules(dialectWith(cubes)))
          return other;
    return result;
  }

private:
  Dialect dialectWith(unsigned cubeChannels) const {
    std::string all = text + included;
    glsl::Source source(all);
    Dialect dialect = glsl::findDialect(source, options.stage, cubeChannels);
    if (!options.entryPoint.empty() && !source.hasMain() && !source.isShadertoy())
      dialect.prologue += "#define " + options.entryPoint + " main\n";
    return dialect;
  }

  /// The relaxed rules declare more built-ins, so they are kept for shaders that need them.
  Result<Words> attemptBothRules(const Dialect &dialect) {
    Result<Words> result = attempt(dialect);
    if (result || relaxed)
      return result;
    for (const char *sign : {"for Vulkan", "gl_VertexID", "gl_InstanceID", "atomic_uint"})
      relaxed = relaxed || contains(result.error().message, sign);
    return relaxed ? attempt(dialect) : result;
  }

  std::string preambleFor(const Dialect &dialect) const {
    std::string preamble;
    for (std::string define : options.defines) {
      if (size_t equals = define.find('='); equals != std::string::npos)
        define[equals] = ' ';
      else
        define += " 1";
      preamble += "#define " + define + "\n";
    }
    return preamble + dialect.prologue;
  }

  void configure(glslang::TShader &shader) const {
    // GLSL is always read by Vulkan's rules; another environment only sets the SPIR-V version.
    int minor = options.env.isVulkan() ? options.env.vulkanMinor
                                       : vulkanEnvsFor(options.env.spirv).front().vulkanMinor;
    shader.setEnvInput(glslang::EShSourceGlsl, shader.getStage(), glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan,
                        static_cast<glslang::EShTargetClientVersion>(1 << 22 | minor << 12));
    shader.setEnvTarget(glslang::EShTargetSpv,
                        static_cast<glslang::EShTargetLanguageVersion>(options.env.spirv));
    shader.setAutoMapBindings(true);
    shader.setAutoMapLocations(true);
    if (relaxed)
      shader.setEnvInputVulkanRulesRelaxed();
    if (!options.entryPoint.empty()) {
      shader.setEntryPoint(options.entryPoint.c_str());
      shader.setSourceEntryPoint("main");
    }
  }

  Result<Words> attempt(const Dialect &dialect) {
    auto stage = static_cast<EShLanguage>(options.stage);
    glslang::TShader shader(stage);
    std::string whole = text + dialect.epilogue;
    std::string preamble = preambleFor(dialect);
    const char *data = whole.c_str();
    const char *file = name.c_str();
    shader.setStringsWithLengthsAndNames(&data, nullptr, &file, 1);
    shader.setPreamble(preamble.c_str());
    shader.setOverrideVersion(dialect.version);
    configure(shader);

    auto messages = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
    glsl::Includer includer(options.includeDirs);
    bool parsed = shader.parse(GetDefaultResources(), 460, false, messages, includer);
    if (includer.includedText.size() > included.size())
      included = includer.includedText;
    if (!parsed)
      return errorFromLog(shader.getInfoLog(), name);

    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(messages) || !program.mapIO())
      return errorFromLog(program.getInfoLog(), name);
    Words words;
    spv::SpvBuildLogger logger;
    glslang::GlslangToSpv(*program.getIntermediate(stage), words, &logger);
    if (std::string log = logger.getAllMessages(); contains(log, "error: "))
      return Error{ErrorKind::InvalidInput, name + ": " + std::string(trim(log))};
    return words;
  }

  std::string text;
  std::string name;
  const CompileOptions &options;
  std::string included;
  bool relaxed = false;
};

} // namespace

Result<Words> compileGlsl(std::string_view text, std::string_view name,
                          const CompileOptions &options) {
  return Compilation(text, name, options).run();
}

} // namespace spvrt

#include "spvrt/Glsl.h"

#include "glsl/Dialect.h"
#include "glsl/Includer.h"
#include "glsl/Lines.h"
#include "glsl/Locations.h"
#include "glsl/Preprocess.h"
#include "support/Files.h"
#include "support/Format.h"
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

/// Turns glslang's lines `ERROR: file:line: text` into `file:line: error: text`, or the same for
/// warnings.
std::vector<std::string> diagnosticsOf(std::string_view log, std::string_view prefix,
                                       std::string_view name) {
  std::vector<std::string> diagnostics;
  for (std::string_view line : splitLines(log)) {
    if (!line.starts_with(prefix) || contains(line, "compilation terminated") ||
        contains(line, "compilation errors."))
      continue;
    line = trim(line.substr(prefix.size()));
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
    diagnostics.push_back(formatted("{}: {}{}", place, toLower(prefix), line));
  }
  return diagnostics;
}

Error errorFromLog(std::string_view log, std::string_view name) {
  std::string message;
  for (const std::string &line : diagnosticsOf(log, "ERROR: ", name)) {
    // glslang quotes the token that it stopped at.
    auto [place, text] = splitDiagnostic(line);
    std::string_view token = text.starts_with('\'') ? text.substr(1, text.find('\'', 1) - 1) : "";
    std::string_view cause = glsl::whyNotOnVulkan(token);
    message += message.empty() ? "" : "\n";
    message += cause.empty() ? line : formatted("{}: error: '{}' {}", place, token, cause);
  }
  if (message.empty())
    message = std::string(name) + ": error: " + std::string(trim(log));
  return {ErrorKind::InvalidInput, message};
}

/// Makes each `#line` a pragma that nothing knows.
std::string dropLineDirectives(const glsl::Source &file) {
  std::map<size_t, std::string> replacements;
  for (size_t at : file.findAll({"#", "line"}))
    replacements[at + 1] = "pragma line";
  return file.replace(replacements);
}

class Compilation {
public:
  Compilation(std::string_view text, std::string_view name, const CompileOptions &options)
      : text(std::string(text) + "\n"), name(name), options(options) {
    [[maybe_unused]] static const bool initialized = glslang::InitializeProcess();
  }

  Result<Words> run() {
    if (!options.otherDialects)
      return attempt({});
    std::optional<Error> withCommonTab;
    if (findCommonTab()) {
      Result<Words> result = attemptAllGuesses();
      if (result)
        return result;
      withCommonTab = result.error();
      commonTab.clear();
      included.clear();
    }
    Result<Words> result = attemptAllGuesses();
    return result || !withCommonTab ? result : *withCommonTab;
  }

  Result<glsl::WithLines> runWithLines() {
    files.emplace();
    Result<Words> words = run();
    if (!words)
      return words.error();
    return glsl::WithLines{std::move(*words), std::move(*files)};
  }

  std::optional<std::string> preprocess() {
    Dialect dialect = dialectWith({});
    std::string output;
    return withShader(dialect,
                      [&](glslang::TShader &shader, glsl::Includer &includer) {
                        return shader.preprocess(GetDefaultResources(), dialect.version,
                                                 dialect.isEs ? EEsProfile : ENoProfile,
                                                 dialect.isRaised, false, kRules, &output,
                                                 includer);
                      })
               ? std::optional(output)
               : std::nullopt;
  }

private:
  static constexpr auto kRules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);

  /// Shadertoy puts its Common tab before each of the others.
  bool findCommonTab() {
    if (glsl::Source source(text); !source.isShadertoy() || source.has({"#", "include"}))
      return false;
    for (const char *file : {"Common.glsl", "common.glsl"}) {
      std::filesystem::path path = std::filesystem::path(name).parent_path() / file;
      if (std::error_code ignored; !is_regular_file(path, ignored))
        ReadLog::noteMissing(path);
      else if (Result<std::string> tab = readFile(path); tab && !glsl::Source(*tab).isShadertoy())
        commonTab = path.string();
    }
    return !commonTab.empty();
  }

  Result<Words> attemptAllGuesses() {
    Result<Words> result = attemptWithIncludes();
    if (!result &&
        dialectWith({.namesClash = true}).rewrites.size() > dialectWith({}).rewrites.size()) {
      guesses.namesClash = true;
      result = attemptWithIncludes();
    }
    // Shadertoy keeps the kind of each channel outside the source, so only its uses can tell.
    unsigned channels =
        result || !contains(result.error().message, "'texture") ? 0 : dialectWith({}).channels;
    for (guesses.cubeChannels = 1; guesses.cubeChannels <= channels; ++guesses.cubeChannels)
      if ((guesses.cubeChannels & ~channels) == 0)
        if (Result<Words> other = attemptWithIncludes())
          return other;
    guesses = {};
    return result;
  }

  /// What marks a dialect may be in an included file, which is only known after an attempt.
  Result<Words> attemptWithIncludes() {
    while (true) {
      size_t known = included.size();
      Dialect dialect = dialectWith(guesses);
      Result<Words> result = attempt(dialect);
      bool wasForOpenGl = guesses.isForOpenGl;
      for (const char *sign : {"for Vulkan", "gl_VertexID", "gl_InstanceID", "atomic_uint"})
        guesses.isForOpenGl |= !result && contains(result.error().message, sign);
      if (wasForOpenGl == guesses.isForOpenGl &&
          (known == included.size() ||
           (result && dialectWith(guesses).rewrites.size() == dialect.rewrites.size())))
        return result;
    }
  }

  Dialect dialectWith(const glsl::Guesses &assumed) const {
    std::string all = text + included;
    Dialect dialect = glsl::findDialect(glsl::Source(all), options, assumed);
    if (files)
      dialect.rewrites.emplace_back(dropLineDirectives);
    return dialect;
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
    std::string includes;
    if (!options.preamble.empty())
      includes =
          formatted("#include \"{}\"\n", std::filesystem::absolute(options.preamble).string());
    if (!commonTab.empty())
      includes +=
          formatted("#include \"{}\"\n", std::filesystem::path(commonTab).filename().string());
    return (includes.empty() ? "" : "#extension GL_GOOGLE_include_directive : enable\n") +
           preamble + dialect.prologue + includes;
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
    if (!options.entryPoint.empty()) {
      shader.setEntryPoint(options.entryPoint.c_str());
      shader.setSourceEntryPoint("main");
    }
  }

  template <typename Use>
  std::invoke_result_t<Use, glslang::TShader &, glsl::Includer &> withShader(const Dialect &dialect,
                                                                             const Use &use) {
    glslang::TShader shader(static_cast<EShLanguage>(options.stage));
    std::string whole = dialect.rewrite(text) + dialect.epilogue;
    std::string preamble = preambleFor(dialect);
    const char *data = whole.c_str();
    const char *file = name.c_str();
    shader.setStringsWithLengthsAndNames(&data, nullptr, &file, 1);
    shader.setPreamble(preamble.c_str());
    configure(shader);
    if (dialect.isRelaxed)
      shader.setEnvInputVulkanRulesRelaxed();
    glsl::Includer includer(options.includeDirs, dialect);
    return use(shader, includer);
  }

  Result<Words> attempt(const Dialect &dialect) {
    return withShader(
        dialect, [&](glslang::TShader &shader, glsl::Includer &includer) -> Result<Words> {
          bool parsed = shader.parse(GetDefaultResources(), dialect.version,
                                     dialect.isEs ? EEsProfile : ENoProfile, dialect.isRaised,
                                     false, kRules, includer);
          if (includer.includedText.size() > included.size())
            included = includer.includedText;
          if (!parsed)
            return errorFromLog(shader.getInfoLog(), name);
          if (files)
            files = includer.files;
          if (options.warnings) {
            *options.warnings = diagnosticsOf(shader.getInfoLog(), "WARNING: ", name);
            // This one is about the version that the file is read as.
            std::erase_if(*options.warnings, [&](const std::string &warning) {
              return dialect.isRaised && contains(warning, "default precisions");
            });
            if (!commonTab.empty())
              options.warnings->push_back(formatted(
                  "{}: note: {} is read first, as Shadertoy's Common tab", name, commonTab));
          }
          return link(shader);
        });
  }

  Result<Words> link(glslang::TShader &shader) const {
    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(kRules) || !program.mapIO())
      return errorFromLog(program.getInfoLog(), name);
    Words words;
    spv::SpvBuildLogger logger;
    glslang::SpvOptions output;
    output.generateDebugInfo = files.has_value();
    glslang::GlslangToSpv(*program.getIntermediate(shader.getStage()), words, &logger, &output);
    if (std::string log = logger.getAllMessages(); contains(log, "error: "))
      return Error{ErrorKind::InvalidInput, name + ": " + std::string(trim(log))};
    glsl::dropLocationsOfPlacedBlocks(words);
    return words;
  }

  std::string text;
  std::string name;
  const CompileOptions &options;
  std::string included;
  std::string commonTab;
  glsl::Guesses guesses;
  /// What was included, if the module is to have lines.
  std::optional<std::map<std::string, std::string>> files;
};

} // namespace

Result<Words> compileGlsl(std::string_view text, std::string_view name,
                          const CompileOptions &options) {
  return Compilation(text, name, options).run();
}

Result<glsl::WithLines> glsl::compileWithLines(std::string_view text, std::string_view name,
                                               const CompileOptions &options) {
  return Compilation(text, name, options).runWithLines();
}

bool glsl::isAboutUndeclaredName(std::string_view errors) {
  return contains(errors, "undeclared identifier") || contains(errors, "unexpected IDENTIFIER");
}

std::optional<std::string> glsl::preprocess(std::string_view text, std::string_view name,
                                            const CompileOptions &options) {
  return Compilation(text, name, options).preprocess();
}

} // namespace spvrt

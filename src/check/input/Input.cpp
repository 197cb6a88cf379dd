#include "spvrt/Check.h"

#include "check/input/Compilers.h"
#include "check/input/MlirPlace.h"
#include "check/input/Read.h"
#include "glsl/Sections.h"
#include "glsl/Source.h"
#include "spirv/binary/Module.h"
#include "spirv/explain/Explain.h"
#include "spvrt/Glsl.h"
#include "spvrt/Spirv.h"
#include "spvrt/Translate.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <functional>

namespace spvrt {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBytecodeMagic = "ML\xEFR";

std::optional<InputKind> kindOfSuffix(const fs::path &path) {
  std::string suffix = toLower(path.extension().string());
  if (suffix == ".spv")
    return InputKind::Binary;
  if (suffix == ".spvasm")
    return InputKind::Assembly;
  if (suffix == ".mlir" || suffix == ".mlirbc")
    return InputKind::Mlir;
  return std::nullopt;
}

/// Assembly is also kept under names such as `a.asm.frag`, and standard input has no name.
InputKind kindOfText(const fs::path &path, std::string_view text) {
  if (std::optional<InputKind> kind = kindOfSuffix(path); kind && kind != InputKind::Binary)
    return *kind;
  glsl::Source source(text);
  if (source.token(0) == ";" || source.token(0) == "OpCapability")
    return InputKind::Assembly;
  if (source.has({"spirv", ".", "module"}) || source.has({"gpu", ".", "module"}))
    return InputKind::Mlir;
  return kindOfSuffix(path).value_or(InputKind::Glsl);
}

/// The first word after `key` in the comments that open an assembly file.
std::string headerComment(std::string_view text, std::string_view key) {
  for (std::string_view line : splitLines(text)) {
    line = trim(line);
    if (!line.empty() && !line.starts_with(';') && !line.starts_with("OpCapability"))
      break;
    std::string comment = toLower(line.starts_with(';') ? trim(line.substr(1)) : "");
    if (comment.starts_with(key)) {
      std::string_view value = trim(std::string_view(comment).substr(key.size()));
      return std::string(value.substr(0, value.find_first_of(" \t")));
    }
  }
  return {};
}

bool startsAsSpirv(const fs::path &path) {
  std::array<char, 4> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  return hasSpirvMagic({start.data(), start.size()});
}

class Loader {
public:
  Loader(const fs::path &path, const InputOptions &options)
      : path(path), name(path == "-" ? "<stdin>" : path.string()), options(options) {
    input.rules.scalarBlockLayout = options.scalarBlockLayout;
  }

  Result<Input> load(std::string_view bytes) {
    SPVRT_TRY(dispatch(bytes));
    return std::move(input);
  }

private:
  Error error(const std::string &message, ErrorKind kind = ErrorKind::InvalidInput) const {
    return {kind, name + ": error: " + message};
  }

  Result<> dispatch(std::string_view bytes) {
    if (const auto *compiler = findCompiler(path, options); compiler && !options.kind) {
      Result<std::string> compiled = runCompiler(*compiler, path, options);
      if (!compiled)
        return compiled.error();
      if (!options.defines.empty() && std::ranges::count(*compiler, "{defines}") == 0)
        input.note = "its compiler gets no macros, since --compiler has no {defines}";
      Result<Words> words = wordsFromBytes(*compiled);
      return words ? accept(std::move(*words), options.env)
                   : error("what its compiler wrote: " + words.error().message);
    }
    if (hasSpirvMagic(bytes)) {
      if (options.kind == InputKind::Mlir)
        return error("this is a SPIR-V binary, not MLIR");
      Result<Words> words = wordsFromBytes(bytes);
      return words ? accept(std::move(*words), options.env) : error(words.error().message);
    }
    if (bytes.starts_with(kBytecodeMagic))
      return loadMlir(bytes);

    Result<std::string> text = cleanText(bytes);
    if (text && trim(*text).empty())
      return error("the file is empty");
    input.kind = text ? kindOfText(path, *text) : kindOfSuffix(path).value_or(InputKind::Glsl);
    input.kind = options.kind.value_or(input.kind);
    if (input.kind == InputKind::Binary)
      return error(wordsFromBytes(bytes).error().message);
    if (!text)
      return error(text.error().message);
    input.source = std::move(*text);
    if (input.kind == InputKind::Mlir)
      return loadMlir(input.source);
    return input.kind == InputKind::Assembly ? loadAssembly() : loadGlsl();
  }

  Result<> loadMlir(std::string_view mlir) {
    input.kind = InputKind::Mlir;
    announce(options.onActivity, "the export from MLIR");
    Result<Exported> exported = exportInDetail(mlir, name);
    if (!exported)
      return exported.error();
    mlirSource = mlir;
    if (exported->wasLowered)
      input.unlowered = mlir;
    return accept(std::move(exported->words), options.env);
  }

  Result<> loadAssembly() {
    std::optional<TargetEnv> env = options.env;
    std::optional<TargetEnv> version;
    for (auto [key, prefix, value] :
         {std::tuple{"target-env:", "", &env}, std::tuple{"version:", "spv", &version}}) {
      std::string stated = options.env ? "" : headerComment(input.source, key);
      if (stated.empty())
        continue;
      Result<TargetEnv> parsed = parseTargetEnv(prefix + stated);
      if (!parsed)
        return error("the comment '; " + (key + (" " + stated)) +
                     "' names nothing known; choose with --target-env ENV");
      *value = *parsed;
    }
    auto build = [&](const TargetEnv &target) {
      announce(options.onActivity, "spirv-as");
      return assemble(input.source, name, target);
    };
    if (!version)
      return buildAtLowest(env, build);
    Result<Words> words = build(*version);
    if (!options.validate && words && !findViolation(*words, {candidateEnvs(*words).back(), true}))
      return accept(std::move(*words), env);
    Result<> stated = words ? accept(std::move(*words), env) : words.error();
    if (stated && options.validate)
      return {};
    // The comment is the disassembler's, and stays when people add newer instructions by hand.
    Input asStated = input;
    if (buildAtLowest(env, build) && !findViolation(input.words, input.rules)) {
      input.note = "it is not valid as the SPIR-V " + std::string(version->name.substr(3)) +
                   " of its Version comment";
      return {};
    }
    input = std::move(asStated);
    return stated;
  }

  Result<> loadGlsl() {
    CompileOptions compile{.entryPoint = options.entryPoint,
                           .includeDirs = options.includeDirs,
                           .defines = options.defines,
                           .warnings = &input.warnings,
                           .preamble = options.preamble};
    std::vector<ShaderStage> sections = glsl::stagesOfSections(input.source);
    if (std::optional<Error> foreign = findMissingCompiler(path);
        foreign && sections.empty() && !options.kind &&
        !glsl::Source(input.source).has({"#", "version"}))
      return *foreign;
    std::optional<ShaderStage> chosen =
        sections.size() == 1 && !options.stage ? sections.front() : options.stage;
    if (!sections.empty()) {
      std::string names;
      for (ShaderStage each : sections)
        names += formatted("{}{}", names.empty() ? "" : ", ", toString(each));
      if (std::ranges::count(sections, chosen) == 0)
        return error("it has sections for these stages: " + names + "; choose one with -S",
                     ErrorKind::Usage);
      input.source = glsl::sectionOf(input.source, *chosen);
    }
    announce(options.onActivity, "glslang");
    Result<ShaderStage> stage = chosen ? *chosen : findStage(name, input.source, compile);
    if (!stage)
      return stage.error();
    compile.stage = *stage;
    return buildAtLowest(options.env, [&](const TargetEnv &env) {
      announce(options.onActivity, "glslang");
      compile.env = env;
      Result<Words> words = compileGlsl(input.source, name, compile);
      // glslang records the extension, by which the author asked for that layout.
      if (words && asBytes(*words).find("GL_EXT_scalar_block_layout") != std::string_view::npos)
        input.rules.scalarBlockLayout = true;
      return words;
    });
  }

  /// Builds source for `env`, or else for the oldest Vulkan from 1.1 up at which it is valid.
  Result<> buildAtLowest(const std::optional<TargetEnv> &env,
                         const std::function<Result<Words>(const TargetEnv &)> &build) {
    if (env) {
      Result<Words> words = build(*env);
      return words ? accept(std::move(*words), env) : words.error();
    }
    std::optional<Input> oldest;
    std::string complaint;
    Error failure; // The newest environment's complaint is the one that no flag cures.
    for (const TargetEnv &target : vulkanEnvsFor(spirvVersion(1, 3))) {
      Result<Words> words = build(target);
      if (!words) {
        failure = words.error();
        continue;
      }
      input.words = std::move(*words);
      TargetEnv lowest = candidateEnvs(input.words).front();
      input.rules.env = lowest.isVulkan() ? target : lowest;
      std::optional<Violation> violation = violationOfInput();
      if (!violation)
        return {};
      if (!oldest)
        oldest = input;
      if (std::exchange(complaint, violation->message) != violation->message)
        failure = explain(*violation);
    }
    if (!oldest || options.validate)
      return failure;
    input = std::move(*oldest);
    return {};
  }

  /// Takes a module whose version is settled.
  Result<> accept(Words words, const std::optional<TargetEnv> &env) {
    input.words = std::move(words);
    std::vector<TargetEnv> candidates = env ? std::vector{*env} : candidateEnvs(input.words);
    std::optional<Violation> first;
    for (const TargetEnv &candidate : candidates) {
      input.rules.env = candidate;
      std::optional<Violation> violation = options.validate ? violationOfInput() : std::nullopt;
      if (!violation)
        return {};
      if (!first)
        first = std::move(violation);
    }
    input.rules.env = candidates.front();
    return explain(*first);
  }

  std::optional<Violation> violationOfInput() const {
    announce(options.onActivity, "spirv-val");
    return findViolation(input.words, input.rules);
  }

  Error explain(const Violation &violation) const {
    std::string place = name, note;
    std::string message = "invalid for " + std::string(input.rules.env.name) + ": ";
    if (input.kind == InputKind::Assembly) {
      if (auto lines = indexAssembly(input.source).lines; violation.instruction - 1 < lines.size())
        place += ":" + std::to_string(lines[violation.instruction - 1]);
    } else if (input.kind == InputKind::Mlir) {
      if (std::optional<MlirPlace> op = findPlace(mlirSource, name, violation)) {
        // The location of an op in bytecode can be a line of the shader that it was imported from.
        if (op->file == name)
          place = toString(*op);
        else
          note = noteOn(*op);
        message = formatted("'{}' op is {}", op->op, message);
      }
    } else if (input.kind == InputKind::Binary && violation.instruction != 0) {
      message = "instruction " + std::to_string(violation.instruction) + ": " + message;
    }
    message += violation.message + note;
    if (!input.rules.scalarBlockLayout && !findViolation(input.words, {input.rules.env, true}))
      message += "\nnote: it is valid with --scalar-block-layout";
    message += explainViolations(input.words, originOf(input, name));
    return {ErrorKind::InvalidInput, place + ": error: " + message};
  }

  fs::path path;
  std::string name;
  const InputOptions &options;
  Input input;
  /// The text or bytecode, if the input is MLIR.
  std::string_view mlirSource;
};

} // namespace

Result<Input> parseInput(std::string_view bytes, const fs::path &path,
                         const InputOptions &options) {
  return Loader(path, options).load(bytes);
}

Result<std::string> readInput(const fs::path &path) {
  constexpr uint64_t kLargestModule = binary::kMaxModuleWords * 4;
  if (std::error_code sizeless; path != "-" && fs::file_size(path, sizeless) > kLargestModule &&
                                !sizeless && startsAsSpirv(path))
    return Error{ErrorKind::Unsupported,
                 formatted("{}: error: the module's size is over the limit of {} MiB",
                           path.string(), kLargestModule >> 20)};
  return readFile(path);
}

Result<Input> loadInput(const fs::path &path, const InputOptions &options) {
  Result<std::string> bytes = readInput(path);
  return bytes ? parseInput(*bytes, path, options) : bytes.error();
}

bool isShaderFile(const fs::path &path) {
  std::string suffix = toLower(path.extension().string());
  std::optional<ShaderStage> stage = stageOfPath(path);
  if (kindOfSuffix(path) || suffix == ".amber" ||
      (stage && suffix == "." + std::string(toString(*stage))))
    return true;
  if (!stage && suffix != ".glsl" && suffix != ".slang")
    return startsAsSpirv(path);
  // `.glsl` is also the suffix of headers, and `.cs` and `.fs` those of other languages.
  Result<std::string> text = readFile(path);
  if (!text || hasSpirvMagic(*text) || (stage && suffix == ".glsl"))
    return true;
  if (suffix == ".slang") // Both libretro's GLSL and the language Slang have it.
    return !glsl::stagesOfSections(*text).empty();
  glsl::Source source(*text);
  return source.hasMain() || source.isShadertoy() || source.has({"pragma", "shader_stage"}) ||
         (stage && source.has({"#", "version"}));
}

} // namespace spvrt

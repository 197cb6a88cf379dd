#include "spvrt/Check.h"

#include "check/capture/Fossilize.h"
#include "check/input/Compilers.h"
#include "check/input/Dumps.h"
#include "check/input/MlirPlace.h"
#include "check/input/Padding.h"
#include "check/input/Read.h"
#include "check/input/Rules.h"
#include "glsl/Sections.h"
#include "glsl/Source.h"
#include "spirv/explain/Explain.h"
#include "spvrt/Glsl.h"
#include "spvrt/Spirv.h"
#include "spvrt/Translate.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <functional>

namespace spvrt {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBytecodeMagic = "ML\xEFR";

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

  void addNote(const std::string &note) {
    input.note += (input.note.empty() || note.empty() ? "" : "; ") + note;
  }

  Result<> dispatch(std::string_view bytes) {
    if (const auto *compiler = findCompiler(path, options); compiler && !options.kind) {
      Result<std::string> compiled = runCompiler(*compiler, path, options);
      if (!compiled)
        return compiled.error();
      if (!options.defines.empty() && std::ranges::count(*compiler, "{defines}") == 0)
        addNote("its compiler gets no macros, since --compiler has no {defines}");
      Result<Words> words = wordsFromBytes(*compiled);
      return words ? accept(std::move(*words), options.env)
                   : error("what its compiler wrote: " + words.error().message);
    }
    if (hasSpirvMagic(bytes)) {
      if (options.kind == InputKind::Mlir)
        return error("this is a SPIR-V binary, not MLIR");
      return loadBinary(bytes);
    }
    if (capture::hasArchiveMagic(bytes))
      return error("this is a Fossilize archive, which is taken only where a folder is",
                   ErrorKind::Usage);
    if (bytes.starts_with(kBytecodeMagic))
      return loadMlir(bytes);

    Result<std::string> text = cleanText(bytes);
    if (text && trim(*text).empty())
      return error("the file is empty");
    input.kind = text ? kindOfText(path, *text) : kindOfSuffix(path).value_or(InputKind::Glsl);
    if (text && !options.kind && (input.kind == InputKind::Glsl || input.kind == InputKind::Binary))
      if (std::vector<Dump> dumps = findDumps(*text); !dumps.empty())
        return loadDump(dumps);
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

  Result<> loadBinary(std::string_view bytes) {
    input.kind = InputKind::Binary;
    Result<size_t> padding = measurePadding(bytes);
    if (!padding)
      return error(padding.error().message);
    Result<Words> words = wordsFromBytes(bytes.substr(0, bytes.size() - *padding));
    if (!words)
      return error(words.error().message);
    if (*padding != 0)
      addNote(
          formatted("the padding after the module, {}, is left out", counted(*padding, "byte")));
    return accept(std::move(*words), options.env);
  }

  Result<> loadDump(std::span<const Dump> dumps) {
    auto dump = std::ranges::find(dumps, options.module, &Dump::name);
    if (dumps.size() == 1 && options.module.empty())
      dump = dumps.begin();
    if (dump == dumps.end()) {
      std::string names;
      for (const Dump &each : dumps)
        names += (names.empty() ? "" : ", ") + each.name;
      return error("it has these modules: " + names + "; choose one with --module",
                   ErrorKind::Usage);
    }
    if (!dump->bytes)
      return Error{ErrorKind::InvalidInput, name + ":" + dump->bytes.error().message};
    addNote("it is SPIR-V written as numbers");
    return loadBinary(*dump->bytes);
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
    Input fresh = input;
    Result<> stated = words ? accept(std::move(*words), env) : words.error();
    if (stated && options.validate && input.violation.empty())
      return {};
    // The comment is the disassembler's, and stays when people add newer instructions by hand.
    Input asStated = std::exchange(input, std::move(fresh));
    if (buildAtLowest(env, build) && input.violation.empty() && !violationOfInput()) {
      addNote(formatted("it is not valid as the SPIR-V {} of its Version comment",
                        version->name.substr(3)));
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
    std::vector<Attempt> attempts;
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
      if (!violationOfInput())
        return {};
      attempts.push_back({std::make_shared<Words>(input.words), input.rules});
    }
    if (attempts.empty())
      return failure;
    if (input.kind == InputKind::Assembly && isForOpenGl(input.words))
      for (uint32_t version : {spirvVersion(1, 0), (*attempts.front().words)[1]})
        if (Result<Words> words = build(openGlEnvFor(version)); words && accept(*words, env))
          return {};
    Result<> settled = settle(attempts);
    if (settled || options.validate)
      return settled;
    input.words = *attempts.front().words;
    input.rules = attempts.front().rules;
    return {};
  }

  /// Takes a module whose version is settled.
  Result<> accept(Words words, const std::optional<TargetEnv> &env) {
    input.words = std::move(words);
    std::vector<TargetEnv> candidates = env ? std::vector{*env} : candidateEnvs(input.words);
    for (const TargetEnv &candidate : candidates) {
      input.rules.env = candidate;
      if (!options.validate || !violationOfInput())
        return {};
    }
    if (!env && input.rules.env.isVulkan() && isForOpenGl(input.words)) {
      SPVRT_TRY(accept(Words(input.words), openGlEnvFor(input.words[1])));
      addNote("it is SPIR-V for OpenGL");
      return {};
    }
    std::vector<Attempt> attempts;
    auto shared = std::make_shared<Words>(std::move(input.words));
    for (const TargetEnv &candidate : candidates) {
      input.rules.env = candidate;
      attempts.push_back({shared, input.rules});
    }
    return settle(attempts);
  }

  /// Takes the attempt that comes closest, when none is valid as it stands.
  Result<> settle(std::span<const Attempt> attempts) {
    Fit fit = findFit(attempts, options.onActivity);
    input.words = *fit.attempt->words;
    input.rules = std::move(fit.rules);
    if (fit.violation) {
      Error failure = explain(*fit.violation);
      if (input.rules.waivedRules.empty() || !options.waivesVulkanRules)
        return failure;
      input.violation = std::move(failure.message);
    }
    addNote(describeLayouts(input.rules, fit.attempt->rules));
    return {};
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
    if (input.rules.env.isVulkan() && isForOpenGl(input.words))
      message += formatted("\nnote: it is SPIR-V for OpenGL, which --target-env {} takes",
                           openGlEnvFor(input.words[1]).name);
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

Result<Input> loadInput(const fs::path &path, const InputOptions &options) {
  Result<std::string> bytes = readInput(path);
  return bytes ? parseInput(*bytes, path, options) : bytes.error();
}

} // namespace spvrt

#pragma once

#include "spvrt/Glsl.h"
#include "spvrt/Run.h"
#include "spvrt/Translate.h"

// Every check of the round trip on a file of any kind, and the report that comes of it.

namespace spvrt {

enum class InputKind : uint8_t { Binary, Assembly, Glsl, Mlir };

struct InputOptions {
  /// If not set, a binary's version picks it, and source gets the lowest at which it is valid.
  std::optional<TargetEnv> env;
  std::optional<ShaderStage> stage;
  /// Names the entry point of GLSL, and chooses among those of a module.
  std::string entryPoint;
  std::vector<std::string> includeDirs;
  /// Each is `NAME` or `NAME=VALUE`.
  std::vector<std::string> defines;
  bool scalarBlockLayout = false;
  /// Whether a module that spirv-val rejects is an error.
  bool validate = true;
  /// If not set, the contents and the suffix tell.
  std::optional<InputKind> kind;
  OnActivity onActivity;
  /// A file of GLSL that is read before each shader's own text, or nothing.
  std::string preamble;
  /// By a suffix such as `hlsl`, the program that makes SPIR-V from such files, with its arguments.
  /// `{in}` and `{out}` stand for the files, and `{defines}` for a `-D` for each macro.
  std::map<std::string, std::vector<std::string>> compilers;
  /// Chooses among the modules of a file that has several, such as the arrays of a C header.
  std::string module;
  /// A module that breaks only rules of Vulkan is no error, and gets a `violation`.
  bool waivesVulkanRules = false;
};

/// A shader of any kind, as SPIR-V.
struct Input {
  InputKind kind = InputKind::Binary;
  /// The text that it was made from; empty for a binary and for MLIR bytecode.
  std::string source;
  Words words;
  /// The rules under which it is valid, and to which its translations are held.
  ValidateOptions rules;
  /// A choice that the user may not expect, or nothing.
  std::string note;
  /// The compiler's warnings, each in the form `path:line: warning: ...`.
  std::vector<std::string> warnings;
  /// The text or bytecode of a kernel or a lifted module, of which `words` is the lowering.
  std::string unlowered;
  /// If `rules` waives some, the error for the first of those.
  std::string violation;

  /// The source, if that is assembly.
  std::string_view assembly() const {
    return kind == InputKind::Assembly ? source : std::string_view();
  }
};

/// Reads a file, or standard input for `-`, and compiles, assembles or exports it.
/// An error's message has the form `path:line: error: ...`, with a line where there is one.
Result<Input> loadInput(const std::filesystem::path &path, const InputOptions &options = {});

/// The same for bytes that have been read. `path` serves for the suffix, includes and messages.
Result<Input> parseInput(std::string_view bytes, const std::filesystem::path &path,
                         const InputOptions &options = {});

/// Whether a file that was found in a folder is a shader, and not a header or something else.
bool isShaderFile(const std::filesystem::path &path);

/// What is done to the MLIR between import and export: `passes` first, then the trip through SCF.
struct Transforms {
  /// A pass pipeline, if any.
  std::optional<std::string> passes;
  PassOptions passOptions;
  /// Lifts control flow to SCF, and lowers it again.
  bool viaScf = false;
  /// A pipeline for the lifted and raised form, if any.
  std::optional<std::string> scfPasses;

  bool any() const { return passes || viaScf || scfPasses; }
};

struct RoundTripOptions {
  InputOptions input;
  /// Its `entryPoint` is taken from `input`, and its `keep` counts only in `compareFiles`.
  run::Options run;
  Transforms transforms;
  /// Adds the `cpu_run` check.
  std::optional<cpu::Path> cpuPath;
  bool noRun = false;
  bool noGlsl = false;
  /// The checks that fail unless they pass.
  std::vector<std::string> required;
};

namespace report {

/// A verdict as a report holds it, put into words.
struct Check {
  std::string name;
  Status status = Status::Skipped;
  /// `None` for a pass, and in a report that was stored without kinds.
  Kind kind = Kind::None;
  /// Empty only for a pass. Its first line stands alone.
  std::string reason;
  /// The reason without what is particular to one shader, so that like failures can be counted.
  std::string cause;
  /// What the verdict rests on, in a few words.
  std::string summary;
  /// The notes of the evidence, or the compiler's warnings.
  std::vector<std::string> notes;
  /// With its device, evidence, difference and lines. Null if it has none of those.
  std::shared_ptr<const Verdict> verdict;
  /// The name of a kind that a later release has stored, in place of `kind`.
  std::string laterKind;

  /// An expectation file lists it as a known failure.
  bool expectedToFail = false;
  /// Whether any launch was compared, and whether a pass leaves much of the shader untested.
  bool ran = false, isThin = false;
  /// It was shaped by a timeout, a lost device or a killed process, and is worth making again.
  bool isTransient = false;
  /// Passes were run, and left the module as it was.
  bool isUnchanged = false;

  bool failed(bool strict) const {
    return status == Status::Fail || (strict && status == Status::Inconclusive);
  }
  /// An unexpected failure, or an unexpected pass.
  bool isNews(bool strict) const {
    return expectedToFail ? status == Status::Pass : failed(strict);
  }
  /// Verdicts are compared by their addresses.
  bool operator==(const Check &) const = default;
};

/// One form that a shader took, or a picture of it.
struct Stage {
  std::string title;
  /// `text/plain`, `image/svg+xml`, or `image/png` with the content in base 64.
  std::string mediaType;
  std::string content;
  /// Whether it is the GLSL of the first entry point. Reports do not store this.
  bool isFinalGlsl = false;
  /// The name by which the lines of verdicts refer to it, if they do.
  std::string file;
};

struct Shader {
  std::string path;
  /// A hash of the file's bytes.
  std::string digest;
  std::string targetEnv;
  std::vector<Check> checks;
  /// Only for the shaders whose details were asked for.
  std::vector<Stage> stages;
  /// The fault lies with the command or the machine, such as an unreadable path.
  bool usageError = false;
  /// The other files that its checks read or looked for, each with its digest or else "".
  std::map<std::string, std::string> dependencies;
  /// The verdicts are those of an earlier run.
  bool reused = false;
  /// Where `path` alone does not say what was checked: the files, and before them the options that
  /// are this shader's own.
  std::vector<std::string> arguments;
  /// Of the overrides, those that fit nothing in it. Not set if there are none, or it was not run.
  std::optional<std::vector<std::string>> unusedOverrides;
  /// It did not compile for a name that is not declared. Reports do not store this.
  bool lacksName = false;
  /// The driver's first crash, timeout or loss of the device, even if no verdict has suffered.
  std::string mishap;
  /// Those of its entry points, if it is valid. Reports do not store them.
  std::vector<ShaderStage> shaderStages;

  const Check *find(std::string_view name) const;
  /// The worst status among the checks that were not skipped.
  Status status() const;
  /// Null if the result of the round trip, or the second version, is the same program, is proved or
  /// has earned a pass. Else the first check that stands in the way.
  const Check *findUnsettled() const;
};

struct Shard {
  /// From 1.
  size_t index = 1;
  size_t count = 1;
  /// A hash of the names of all shaders in the corpus, and one of their contents.
  std::string corpus, contents;
};

struct Report {
  /// The arguments that bear on verdicts.
  std::vector<std::string> options;
  std::optional<Shard> shard;
  /// False if the run was interrupted.
  bool complete = true;
  /// Inconclusive counts as failed.
  bool strict = false;
  std::vector<Shader> shaders;
  /// What all verdicts depend on besides the options, such as `tool` and `device`, by name.
  std::map<std::string, std::string> environment;
  /// The subcommand that made it. Empty for the round trip.
  std::string command;
};

/// The check's `cause`, or else its reason without places, ids and numbers.
std::string causeOf(const Check &check);

/// A shell command that checks this shader again.
std::string repeatCommand(const Report &report, const Shader &shader);

} // namespace report

/// Makes every check on a shader or an AmberScript, in this process: a crash in a Khronos library
/// ends it. An error means that no shader could be checked, as without a Vulkan device.
Result<report::Shader> checkFile(const std::filesystem::path &path, const RoundTripOptions &options,
                                 run::Session &session);

/// Compares two versions of a shader as `spv-roundtrip compare` does: the checks `input`, `proof`,
/// `run` and `interface`, with their source lines. Of the options, `input`, `run`, `noRun` and
/// `required` count.
Result<report::Shader> compareFiles(const std::filesystem::path &original,
                                    const std::filesystem::path &second,
                                    const RoundTripOptions &options, run::Session &session);

} // namespace spvrt

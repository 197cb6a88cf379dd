#pragma once

#include "glsl/Stage.h"
#include "support/Activity.h"
#include "validate/Validate.h"

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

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

} // namespace spvrt

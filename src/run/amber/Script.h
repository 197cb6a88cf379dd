#pragma once

#include "run/plan/Plan.h"
#include "spvrt/Core.h"

#include <filesystem>

// AmberScript, read into a plan. Shaders are left as source, for the caller to compile.

namespace spvrt::amber {

enum class Language : uint8_t { Glsl, Assembly, Binary };

/// A shader as one pipeline or more attach it. Its index is that of its module in a Program.
struct AttachedShader {
  std::string name;
  Language language = Language::Glsl;
  std::string source;
  /// Where the source comes from, and the lines of that file before it.
  std::filesystem::path file;
  uint32_t linesBefore = 0;
  /// As the script spells it. May be empty.
  std::string targetEnv;
  /// All stages for a `multi` shader that is not yet attached.
  VkShaderStageFlagBits stage = VK_SHADER_STAGE_ALL;
  std::string entryPoint = "main";
  /// Flags of spirv-opt, to apply before all else.
  std::vector<std::string> optimizations;
};

struct Script {
  std::vector<AttachedShader> shaders;
  plan::Plan plan;

  /// Whether any step runs a shader.
  bool runsShaders() const;
};

/// Whether a file is AmberScript, by its suffix or its first line.
bool isScript(const std::filesystem::path &path, std::string_view bytes);

/// What a script's buffers, types and commands may take together, unless the caller says otherwise.
constexpr uint64_t kMostScriptBytes = uint64_t{1} << 30;

/// Errors have the form `path:line: error: ...`. Parts of the language that are known but not run,
/// such as HLSL, give an error of the kind `Unsupported`, which only names them.
Result<Script> parse(std::string_view bytes, const std::filesystem::path &path,
                     uint64_t mostBytes = kMostScriptBytes);

} // namespace spvrt::amber

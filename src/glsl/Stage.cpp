#include "spvrt/Glsl.h"

#include "glsl/Preprocess.h"
#include "glsl/Source.h"
#include "support/Text.h"

#include <algorithm>
#include <array>

namespace spvrt {
namespace {

/// In the order of ShaderStage: glslang's suffix, the name in `#pragma shader_stage`, and others.
constexpr std::array<std::array<std::string_view, 5>, 14> kNames = {{
    {"vert", "vertex", "vs", "vsh"},
    {"tesc", "tesscontrol", "tcs"},
    {"tese", "tesseval", "tes"},
    {"geom", "geometry", "gs", "gsh"},
    {"frag", "fragment", "fs", "fsh"},
    {"comp", "compute", "cs", "csh"},
    {"rgen", "raygen"},
    {"rint", "intersect"},
    {"rahit", "anyhit"},
    {"rchit", "closest"},
    {"rmiss", "miss"},
    {"rcall", "callable"},
    {"task"},
    {"mesh"},
}};

} // namespace

std::string_view toString(ShaderStage stage) { return kNames[static_cast<size_t>(stage)][0]; }

std::optional<ShaderStage> parseStage(std::string_view name) {
  for (size_t i = 0; i < kNames.size() && !name.empty(); ++i)
    if (std::ranges::count(kNames[i], toLower(name)) > 0)
      return static_cast<ShaderStage>(i);
  return std::nullopt;
}

std::optional<ShaderStage> stageOfPath(const std::filesystem::path &path) {
  std::string suffix = path.extension().string();
  if (toLower(suffix) == ".glsl")
    suffix = path.stem().extension().string();
  return suffix.empty() ? std::nullopt : parseStage(suffix.substr(1));
}

Result<ShaderStage> findStage(const std::filesystem::path &path, std::string_view text) {
  return findStage(path, text, {});
}

Result<ShaderStage> findStage(const std::filesystem::path &path, std::string_view text,
                              CompileOptions options) {
  glsl::Source source(text);
  std::optional<ShaderStage> stage = stageOfPath(path);
  options.stage = stage.value_or(ShaderStage::Vertex);
  std::vector<size_t> pragmas = source.findAll({"#", "pragma", "shader_stage", "("});
  // A pragma in a block that is switched off does not count.
  if (auto active = pragmas.empty() ? std::nullopt : glsl::preprocess(text, path.string(), options))
    std::erase_if(pragmas, [&, kept = glsl::Source(*active)](size_t at) {
      return !kept.has({"shader_stage", "(", source.token(at + 4)});
    });
  for (size_t at : pragmas) {
    std::string name(source.token(at + 4));
    std::string place = path.string() + ":" + std::to_string(source.lineOf(at)) + ": error: ";
    std::optional<ShaderStage> stated = parseStage(name);
    if (!stated)
      return Error{ErrorKind::InvalidInput, place + "'" + name + "' is not a shader stage"};
    if (stage && stage != stated)
      return Error{ErrorKind::Usage, place + "the pragma says '" + name +
                                         "', but the file's name or an earlier pragma says '" +
                                         std::string(toString(*stage)) + "'; choose with -S STAGE"};
    stage = stated;
  }
  if (stage)
    return *stage;
  if (source.isShadertoy())
    return ShaderStage::Fragment;
  return Error{ErrorKind::Usage,
               path.string() + ": error: neither the file's name nor a '#pragma shader_stage' "
                               "gives the shader stage; name it with -S STAGE"};
}

} // namespace spvrt

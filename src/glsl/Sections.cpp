#include "glsl/Sections.h"

#include "glsl/Source.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

struct Heading {
  /// Nothing for a section that is not GLSL, such as Godot's `#[versions]`.
  std::optional<ShaderStage> stage;
};

std::optional<Heading> headingOf(std::string_view line) {
  if (!trim(line).starts_with('#'))
    return std::nullopt;
  Source source(line);
  if (source.token(1) == "pragma" && source.token(2) == "stage")
    return Heading{parseStage(source.token(3))};
  if (source.token(1) != "[" || source.token(3) != "]")
    return std::nullopt;
  std::string_view name = source.token(2); // Godot spells it with one l.
  return Heading{name == "tesselation_control"      ? ShaderStage::TessControl
                 : name == "tesselation_evaluation" ? ShaderStage::TessEvaluation
                                                    : parseStage(name)};
}

/// Whether it is a line in whose place Godot puts its macros, or the code of a material.
bool isPlaceholder(std::string_view line) {
  constexpr std::array<std::string_view, 4> kNames{"VERSION_DEFINES", "GLOBALS",
                                                   "MATERIAL_UNIFORMS", "CODE"};
  return trim(line).starts_with('#') && std::ranges::count(kNames, Source(line).token(1)) > 0;
}

} // namespace

std::vector<ShaderStage> stagesOfSections(std::string_view text) {
  std::vector<ShaderStage> stages;
  for (std::string_view line : splitLines(text))
    if (std::optional<Heading> heading = headingOf(line);
        heading && heading->stage && std::ranges::count(stages, *heading->stage) == 0)
      stages.push_back(*heading->stage);
  return stages;
}

std::string sectionOf(std::string_view text, ShaderStage stage) {
  std::string section;
  bool isKept = true; // What comes before the first heading is common to all.
  for (std::string_view line : splitLines(text)) {
    if (std::optional<Heading> heading = headingOf(line))
      isKept = heading->stage == stage;
    else if (isKept && !isPlaceholder(line))
      section += line;
    section += '\n';
  }
  return section;
}

} // namespace spvrt::glsl

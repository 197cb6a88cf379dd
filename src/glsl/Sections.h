#pragma once

#include "spvrt/Glsl.h"

// Files with several stages: libretro's, with `#pragma stage vertex`, and Godot's, with
// `#[vertex]`.

namespace spvrt::glsl {

/// In their order. Empty for a file without sections.
std::vector<ShaderStage> stagesOfSections(std::string_view text);

/// The text of one stage, on the lines that it has in the file.
std::string sectionOf(std::string_view text, ShaderStage stage);

} // namespace spvrt::glsl

#pragma once

#include "glsl/Source.h"
#include "spvrt/Glsl.h"

#include <functional>

namespace spvrt::glsl {

/// Gives the new text of one file. It keeps every line where it is.
using Rewrite = std::function<std::string(const Source &)>;

/// What must be done to a source that was not written for Vulkan.
struct Dialect {
  /// The version of a file that states none, once it has been rewritten.
  int version = 460;
  bool isEs = false;
  /// Whether that is later than the version that the file was written for.
  bool isRaised = false;
  /// Whether glslang is to apply its relaxed rules, which declare more built-ins.
  bool isRelaxed = false;
  std::string prologue;
  std::string epilogue;
  /// For the main file and for each that it includes.
  std::vector<Rewrite> rewrites;
  /// The Shadertoy channels that the prologue declares, as bits.
  unsigned channels = 0;

  std::string rewrite(std::string text) const;
};

/// What cannot be seen in the text, and is found by trying.
struct Guesses {
  /// The Shadertoy channels that are cube maps, as bits. The others are 2D textures.
  unsigned cubeChannels = 0;
  /// Whether the source's own names clash with those of the version that it is read as.
  bool namesClash = false;
  /// Whether it has what only OpenGL allows, such as uniforms outside blocks.
  bool isForOpenGl = false;
};

/// `source` holds the main file and then what it includes.
Dialect findDialect(const Source &source, const CompileOptions &options, const Guesses &guesses);

/// Why a name of OpenGL's GLSL cannot work on Vulkan, or nothing if it can.
std::string_view whyNotOnVulkan(std::string_view name);

// Names.cpp

/// Appends `_` to each name that the source declares, and that Vulkan or, if `isRaised`, a later
/// version of GLSL has taken. Nothing if there is none.
std::optional<Rewrite> renameClashes(const Source &source, bool isRaised);

// Uniforms.cpp

/// Vulkan allows no sampler in a struct. `layers[n].image` becomes `layers_image[n]`, and a
/// function that takes such a struct takes its samplers after it. Nothing if no struct holds one.
std::optional<Rewrite> hoistSamplers(const Source &source);

/// Puts each uniform that is neither opaque nor in a block into a block of its own. One that has an
/// initializer stays.
std::string wrapLooseUniforms(const Source &source);

} // namespace spvrt::glsl

#pragma once

#include "run/plan/Plan.h"
#include "spvrt/Core.h"

#include <filesystem>

namespace spvrt::run {

/// Saves `STEM.before.png`, `STEM.after.png` and `STEM.difference.png` for the first observed
/// image, `STEM.2.before.png` and so on for the others, and returns their paths. A buffer is drawn
/// only if it differs, a word to a pixel. Differences are red, on a dimmed copy of the first
/// picture.
Result<std::vector<std::string>> savePictures(const std::filesystem::path &folder,
                                              const std::string &stem, const plan::Plan &plan,
                                              const plan::Outcome &before,
                                              const plan::Outcome &after);

/// The first level of an image, with its layers from top to bottom.
std::string toPng(const plan::Resource &image, plan::ByteSpan contents);

} // namespace spvrt::run

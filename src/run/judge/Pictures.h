#pragma once

#include "run/plan/Plan.h"
#include "spvrt/Core.h"

#include <filesystem>

namespace spvrt::run {

/// Saves `STEM.before.png`, `STEM.after.png` and `STEM.difference.png` for the first observed
/// image, `STEM.2.before.png` and so on for the others, and returns their paths. A buffer is drawn
/// only if it differs, a word to a pixel. An image that is not opaque also gets
/// `STEM.before.alpha.png` and `STEM.after.alpha.png`.
///
/// The files describe themselves in PNG's text chunks, which the report page reads: `Title` is the
/// resource, `Source` the stem, `Description` what the picture shows, and each `Key` a color as
/// `#rrggbb`, a space and its meaning. A difference also has `Differing`, a number of pixels.
Result<std::vector<std::string>> savePictures(const std::filesystem::path &folder,
                                              const std::string &stem, const plan::Plan &plan,
                                              const plan::Outcome &before,
                                              const plan::Outcome &after);

/// The first level of an image, with its layers from top to bottom.
std::string toPng(const plan::Resource &image, plan::ByteSpan contents);

} // namespace spvrt::run

#pragma once

#include "run/harness/Fill.h"
#include "spvrt/Run.h"

// The sizes of a searched launch's images, and the state of its samplers.

namespace spvrt::search {

/// Repeating hides an error of a whole texture's width, and mirroring shows it.
void swapAddressModes(plan::Plan &plan);

/// Gives each sampler a state of its own, among those that its images allow.
void varySamplers(plan::Plan &plan, harness::Filler &random);

/// Gives the images of a plan that is not yet filled other shapes. Many get the size `common`,
/// and input attachments always do.
void varyImages(plan::Plan &plan, run::ImageSize common, harness::Filler &random);

} // namespace spvrt::search

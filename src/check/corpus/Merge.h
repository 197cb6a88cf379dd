#pragma once

#include "spvrt/Check.h"
#include "spvrt/Core.h"

#include <span>

namespace spvrt::corpus {

/// Joins the reports of all shards of one run, or reports of different shaders that are no shards.
/// A shard that is missing, repeated, interrupted or from another run, device or build is an error.
Result<report::Report> merge(std::span<const std::string> files);

} // namespace spvrt::corpus

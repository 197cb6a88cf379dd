#pragma once

#include "spvrt/Check.h"
#include "spvrt/Core.h"

#include <span>

namespace spvrt::corpus {

/// Reads a JSON report. An error's message names the file.
Result<report::Report> readReport(const std::string &file);

/// Joins the reports of all shards of one run, or reports of different shaders that are no shards.
/// A shard that is missing, repeated, interrupted or from another run is an error.
Result<report::Report> merge(std::span<const std::string> files);

} // namespace spvrt::corpus

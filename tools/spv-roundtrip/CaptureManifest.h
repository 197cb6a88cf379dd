#pragma once

#include "check/capture/Journal.h"

#include <filesystem>

namespace spvrt::tool {

/// The events of a journal. A line that cannot be read counts as a shader that was missed.
Result<std::vector<capture::Event>> readJournal(const std::filesystem::path &path);

/// Adds a table to the folder's manifest for each use of a module, and for each module that has
/// none. What the manifest has already stays as it is.
Result<> extendManifest(const std::filesystem::path &folder,
                        std::span<const capture::Event> events);

} // namespace spvrt::tool

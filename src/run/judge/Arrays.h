#pragma once

#include "run/judge/LaunchResult.h"

#include <filesystem>

namespace spvrt::run {

/// A name for each resource that is fit for a file, and unlike the others. It is empty for those
/// that `isWanted` leaves out.
std::vector<std::string> fileStemsOf(const plan::Plan &plan,
                                     const std::function<bool(const plan::Resource &)> &isWanted);

/// Saves `STEM.NAME.input.npy` for each resource of a launch, and `STEM.NAME.before.npy` and
/// `STEM.NAME.after.npy` for each that a version has written. Returns their paths.
Result<std::vector<std::string>> saveArrays(const std::filesystem::path &folder,
                                            const std::string &stem, const Outputs &outputs);

} // namespace spvrt::run

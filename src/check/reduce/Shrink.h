#pragma once

#include "check/reduce/Oracle.h"
#include "check/reduce/Tidy.h"

// Each of these leaves in `best` the smallest candidate that it has found to keep the failure.

namespace spvrt::reduce {

/// For a binary module. An error means that spirv-reduce could not be used at all.
Result<> shrinkModule(Oracle &oracle, Candidate &best, Tidying tidying);

/// For two binary modules. False if the failure does not show in them.
bool shrinkPair(Oracle &oracle, Candidate &best);

/// For any text. It removes runs of lines, and blocks between braces.
void shrinkText(Oracle &oracle, Candidate &best);

/// Whether a candidate with another launch keeps the failure.
using LaunchTest = std::function<bool(const Candidate &)>;

/// Lowers the workgroups, the size of images and the lengths of buffers.
void shrinkLaunch(Oracle &oracle, Candidate &best, const LaunchTest &keepsFailure);

/// Tries a single workgroup of a binary module, which makes all later tries cheaper.
void tryOneWorkgroup(Candidate &best, const LaunchTest &keepsFailure);

} // namespace spvrt::reduce

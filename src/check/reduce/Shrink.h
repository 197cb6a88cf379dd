#pragma once

#include "check/reduce/Oracle.h"
#include "check/reduce/Tidy.h"

// Each of these leaves in `best` the smallest candidate that it has found to keep the failure.

namespace spvrt::reduce {

/// For a binary module. An error means that spirv-reduce could not be used at all.
Result<> shrinkModule(Oracle &oracle, Candidate &best, Tidying tidying);

/// For any text. It removes runs of lines, and blocks between braces.
void shrinkText(Oracle &oracle, Candidate &best);

/// Lowers the workgroups, the size of images and the lengths of buffers.
void shrinkLaunch(Oracle &oracle, Candidate &best);

/// Tries a single workgroup of a binary module, which makes all later tries cheaper.
void tryOneWorkgroup(Oracle &oracle, Candidate &best);

} // namespace spvrt::reduce

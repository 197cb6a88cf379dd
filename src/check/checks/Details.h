#pragma once

#include "check/checks/Walk.h"
#include "spirv/lines/LineTable.h"

namespace spvrt {

/// After the checks: saves the stages in the job's folder, and adds them to the report, as far as
/// the job asks for either.
Result<> addDetails(Walk &walk, std::span<const lines::File> sources, report::Shader &report);

} // namespace spvrt

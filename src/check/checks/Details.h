#pragma once

#include "check/checks/Lines.h"

namespace spvrt {

/// After the checks: saves the stages in the job's folder, and adds them to the report, as far as
/// the job asks for either.
Result<> addDetails(Walk &walk, const FoundLines &sources, report::Shader &report);

} // namespace spvrt

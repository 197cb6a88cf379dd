#pragma once

#include "check/checks/Walk.h"

namespace spvrt {

/// After the checks: saves the stages in the job's folder, and adds them to the report, as far as
/// the job asks for either.
Result<> addDetails(Walk &walk, report::Shader &report);

} // namespace spvrt

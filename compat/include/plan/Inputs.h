#pragma once

#include "spvrt/Run.h"

namespace spvrt::plan {

using run::Inputs;

} // namespace spvrt::plan

#pragma once

#include "run/plan/Plan.h"

namespace spvrt::plan {

using spvrt::portableAddress;

} // namespace spvrt::plan

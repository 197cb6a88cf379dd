#pragma once

#include "run/Run.h"
#include "run/bundle/Bundle.h"

namespace spvrt::run {

using BundledShader = plan::Workload;

} // namespace spvrt::run

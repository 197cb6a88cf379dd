#pragma once

#include "run/instrument/Instrument.h"

namespace spvrt::instrument {

/// Leaves out and flags each load or store of a cooperative matrix whose pointer or stride is not
/// aligned, or whose rows reach beyond their memory. For a runtime array it reports how long the
/// array must be. Robust access need not cover these instructions. It must follow `guardAccesses`,
/// and throws Unsupported for a pointer that it cannot trace to a variable or an address.
void guardMatrices(const AnalyzedShader &shader, const Setting &setting, Report &report);

} // namespace spvrt::instrument

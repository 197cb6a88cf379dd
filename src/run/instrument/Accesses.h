#pragma once

#include "run/instrument/Instrument.h"
#include "run/instrument/Shadow.h"

namespace spvrt::instrument {

/// Keeps every index of an access chain, and every device address, in range, and flags an access
/// through one that was not. For a runtime array it reports how long the array must be. Loads and
/// stores of memory that the shader writes go through `shadow`. It also adds the watch and the
/// marks that the variant asks for.
void guardAccesses(const AnalyzedShader &shader, const Setting &setting, const Variant &variant,
                   Report &report, Shadow &shadow, Layout &layout);

} // namespace spvrt::instrument

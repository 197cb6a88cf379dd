#pragma once

#include "run/instrument/Instrument.h"
#include "run/instrument/Shadow.h"
#include "run/instrument/Watcher.h"

namespace spvrt::instrument {

/// Keeps every index of an access chain, and every device address, in range, and flags an access
/// through one that was not. For a runtime array it reports how long the array must be. Loads and
/// stores of memory that the shader writes go through `shadow`, and any `watcher` hears of all
/// writes.
void guardAccesses(const Shader &shader, const Setting &setting, Report &report, Shadow &shadow,
                   Watcher *watcher, Layout &layout);

} // namespace spvrt::instrument

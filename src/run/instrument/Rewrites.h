#pragma once

#include "run/instrument/Shadow.h"
#include "run/plan/Scene.h"

// Small rewrites of a shader's functions, which Instrument.cpp puts together.

namespace spvrt::instrument {

/// Marks each block that is entered, in bits from the word `firstWord` of the report on, and counts
/// loop iterations. Once the budget is used up, each loop is left by its shortest way out, so that
/// the invocation still reaches the barriers after it. With `hasBarriers` each loop has the budget
/// for itself, so that a loop which the invocations run together is also left together. This may
/// split blocks, so it comes last. Throws Unrunnable for a loop that cannot be given a way out.
/// Returns the number of blocks.
uint32_t guardLoops(const Shader &shader, Report &report, uint32_t firstWord, bool hasBarriers);

/// Flags integer division by zero, shifts by the width or more, components of a vector that are
/// not there, and cube maps sampled in no direction.
void guardOperations(const Shader &shader, Report &report);

/// Leaves out a trace or a call that would choose an entry beyond its table, or nest deeper than
/// the pipeline allows. Says whether it counts their depth.
bool guardCalls(const Shader &shader, const plan::RayTracing &rays, Report &report, Shadow &shadow);

/// Adds NoContraction to every float operation, and says whether there is any.
bool pinFloats(const Shader &shader, EntryBuilder &editor);

/// Gives undefined values, and variables that may be read unwritten, a value that depends only on
/// their type and on `otherwise`. Says whether there are any.
bool startVariables(const Shader &shader, EntryBuilder &editor, bool otherwise);

/// The same for workgroup memory and a task shader's payload, by code at the cursor.
bool startSharedMemory(const Shader &shader, EntryBuilder &editor, bool otherwise,
                       uint32_t groupSize);

} // namespace spvrt::instrument

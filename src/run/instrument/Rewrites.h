#pragma once

#include "run/instrument/Shadow.h"
#include "run/plan/Launch.h"
#include "run/plan/Simulation.h"

// Small rewrites of a shader's functions, which Instrument.cpp puts together.

namespace spvrt::instrument {

/// Counts loop iterations. Once the budget is used up, each loop is left by its shortest way out,
/// so that the invocation still reaches the barriers after it. With `hasBarriers` each loop has the
/// budget for itself, so that a loop which the invocations run together is also left together. This
/// may split blocks, so it comes last. Throws Unsupported for a loop that cannot be given a way
/// out.
void guardLoops(const AnalyzedShader &shader, Report &report, bool hasBarriers);

/// A scalar or a vector of integers or of IEEE floats.
bool isPlain(const Module &module, Id type);
/// 1 for what is no vector.
uint32_t countComponents(const Module &module, Id type);

struct OperationChoices {
  /// Without it, only integer divisions, shifts, components of vectors, the samples at which inputs
  /// are interpolated and the directions in which cube maps are sampled are checked.
  bool findsPoison = false;
  /// No invocation becomes a helper before its end, so a ballot shows who takes part in a quad.
  bool seesQuads = false;
  /// An undefined result is the number that the report gives.
  bool replacesResults = false;
  /// Of each pixel. With one, every interpolation at a sample is at the pixel's center.
  uint32_t samples = 1;
};

/// Flags the results that Vulkan leaves undefined. Returns 0, or else a variable for
/// `noteWholeQuad`; the module then needs SPIR-V 1.3.
Id guardOperations(const AnalyzedShader &shader, Report &report, const OperationChoices &choices);
/// Adds code at the cursor, where all invocations must still be together.
void noteWholeQuad(EntryBuilder &editor, Id variable);

/// Flags each OpUnreachable that branches lead to, and returns in its place. Says whether there is
/// any.
bool guardUnreachable(const AnalyzedShader &shader, Report &report);

/// Leaves out a trace or a call that would choose an entry beyond its table, or nest deeper than
/// the pipeline allows. Says whether it counts their depth.
bool guardCalls(const AnalyzedShader &shader, const plan::RayTracing &rays, Report &report,
                Shadow &shadow);

/// Adds NoContraction to every float operation, and says whether there is any.
bool pinFloats(const AnalyzedShader &shader, EntryBuilder &editor);

/// Moves the results of float operations by the noise that the report gives, and the operands of
/// those that round more than once.
void addNoise(const AnalyzedShader &shader, Report &report);
uint32_t packed(const plan::Noise &noise);

/// Gives undefined values, and variables that may be read unwritten, a value that depends only on
/// their type and on `start`. Says whether there are any.
bool startVariables(const AnalyzedShader &shader, EntryBuilder &editor, plan::Start start);

/// The same for workgroup memory and a task shader's payload, by code at the cursor. A `report`
/// gives the start in place of `start`, so that one compilation serves for all.
bool startSharedMemory(const AnalyzedShader &shader, EntryBuilder &editor, plan::Start start,
                       Report *report, uint32_t groupSize);

} // namespace spvrt::instrument

#pragma once

#include "glsl/Cross.h"
#include "spirv/edit/Editor.h"

// Steps that keep a module's meaning, and put it in a form that SPIRV-Cross followed by glslang
// does not change. Each says what would go wrong without it.

namespace spvrt::glsl {

using edit::Id;
using edit::Inst;

/// A valid module on its way to SPIRV-Cross, for one of its entry points. SPIRV-Cross does not mind
/// that the result would not validate.
struct PreparedModule : edit::Editor {
  PreparedModule(const binary::Module &module, const EntryPoint &entryPoint);

  Id entryFunction = 0;
  Directions directions;
};

/// Runs all the steps below but those for names. An error is something that GLSL cannot say.
Result<> prepare(PreparedModule &editor);

/// SPIRV-Cross analyses only the blocks that branches reach, but also writes out the others.
void emptyUnreachableBlocks(PreparedModule &editor);

/// GLSL's `!=` is unordered and its `==` ordered, but they are written for both kinds.
void spellOutComparisons(PreparedModule &editor);

/// glslang holds a float constant as a double, which makes a signalling NaN quiet.
void buildNanConstants(PreparedModule &editor);

/// glslang evaluates an operation on constants itself, in double precision.
void preventFolding(PreparedModule &editor);

/// SPIRV-Cross nests instructions into expressions, which reorders them. Drivers then swap
/// operands, and so pass on the bits of the other NaN.
void keepArithmeticInOrder(PreparedModule &editor);

/// A struct that is used both by value and through a buffer reference becomes a reference in both.
void separatePointees(PreparedModule &editor);

/// SPIRV-Cross replaces these with formulas that give other results for some operands.
void markInexactInstructions(PreparedModule &editor);

/// SPIRV-Cross lacks the integer dot products, and the hints of SPV_KHR_expect_assume.
void markMissingInstructions(PreparedModule &editor);

/// SPIRV-Cross leaves out some extensions that its text needs, and the names of newer built-ins.
void requireExtensions(PreparedModule &editor);

/// A conditional branch whose targets are one block loses the values of that block's phis.
void simplifyEqualTargets(PreparedModule &editor);

/// GLSL's `switch` takes only 32 bits, and SPIRV-Cross no specialization constant operation.
void simplifySelectors(PreparedModule &editor);

/// A load is moved to where its value is used, although a phi in its index may have changed by
/// then.
void pinIndexedLoads(PreparedModule &editor);

/// SPIRV-Cross drops float controls and other newer execution modes.
void declareExecutionModes(PreparedModule &editor);

/// A workgroup size that can be specialized loses its default.
void declareWorkgroupDefaults(PreparedModule &editor);

/// Removes and returns the names that are the module's own choice.
std::vector<Inst> takeNames(PreparedModule &editor);

/// Puts them back as identifiers that differ from each other where they could clash, and from those
/// in `namelessGlsl`: a function called `max` would take over the calls of the built-in one.
void restoreNames(PreparedModule &editor, std::vector<Inst> names, std::string_view namelessGlsl);

} // namespace spvrt::glsl

#pragma once

#include "glsl/Cross.h"
#include "glsl/WordList.h"
#include "model/view/Entry.h"
#include "spirv/edit/Editor.h"

// Steps that keep a module's meaning, and put it in a form that SPIRV-Cross followed by glslang
// does not change. Each says what would go wrong without it.

namespace spvrt::glsl {

using edit::Id;
using edit::Inst;
using edit::Trait;
namespace newer = model::newer;

/// A valid module on its way to SPIRV-Cross, for one of its entry points. SPIRV-Cross does not mind
/// that the result would not validate.
struct PreparedModule : edit::Editor {
  explicit PreparedModule(model::Entry entry)
      : Editor(entry.module.module()), given(entry.module), entry(std::move(entry)) {}

  /// Adds an instruction whose operands are all ids.
  Id add(Position before, spv::Op opcode, Id type, Words operands);
  /// Declares a type or a constant, whose operands from `firstId` on are ids, ahead of `before`.
  Id declareBefore(Position before, spv::Op opcode, Id type, Words operands, size_t firstId = 0);
  /// The value of a 32-bit OpConstant or OpConstantNull.
  std::optional<uint32_t> valueOf(Id id) const;
  /// Whether the type stands in for one that SPIRV-Cross does not know.
  bool isForeign(Id type) const { return directions.spellings.contains(type); }
  bool isLongVector(Id type) const;
  /// The storage class of a pointer, and what it points to.
  spv::StorageClass storageOf(Id pointer) const {
    return spv::StorageClass(typeOf(pointer).operands[0]);
  }
  Id pointeeOf(Id pointer) const { return typeOf(pointer).operands[1]; }
  /// The type of a composite's part. `member` matters only for a struct.
  Id partOf(Id type, uint32_t member) const {
    const Inst &composite = definition(type);
    return composite.operands[composite.opcode == spv::Op::OpTypeStruct ? member : 0];
  }

  Id withoutArrays(Id type) const;

  /// The module and its entry point as they were given, without any change.
  const model::Module &given;
  const model::Entry entry;
  Directions directions;
  /// The results that are written in GLSL's own words, although SPIRV-Cross would use others.
  std::map<Id, Spelling> natives;
  /// The results that must come from an intrinsic, although GLSL has words for them.
  std::set<Id> unfolded;
};

/// Its OpEntryPoint, or null.
const model::Instruction *findDeclaration(const model::Module &module,
                                          const EntryPoint &entryPoint);

/// The name of an enumerant, such as `Coherent`.
std::string_view nameOf(std::string_view kind, uint32_t value);
/// Whether a load, a store or a copy is volatile, or part of the Vulkan memory model.
bool hasOrderingOperands(const Inst &access);
/// Whether an atomic is a minimum or a maximum of another signedness than its type, by which GLSL
/// goes.
bool ordersByOtherSign(const PreparedModule &editor, const Inst &atomic);
/// The error for what GLSL cannot say.
Error unsayable(std::string_view what);

/// Runs all the steps below but those for names. An error is something that GLSL cannot say.
Result<> prepare(PreparedModule &editor);

/// SPIRV-Cross analyses only the blocks that branches reach, but also writes out the others.
void emptyUnreachableBlocks(PreparedModule &editor);

/// GLSL's `!=` is unordered and its `==` ordered, but they are written for both kinds.
void spellOutComparisons(PreparedModule &editor);

/// glslang holds a float constant as a double, which makes a signalling NaN quiet. SPIRV-Cross has
/// no room for the constants of long vectors and cooperative types, and GLSL none for those of
/// arrays whose length can be specialized. So these are built in each function that uses them.
Result<> buildConstants(PreparedModule &editor);

/// SPIRV-Cross stops at a type that it does not know. Each gets a known one to stand in for it, and
/// its name in GLSL.
Result<> replaceForeignTypes(PreparedModule &editor);

/// SPIRV-Cross lacks the instructions that repeat one constituent.
void expandReplicates(PreparedModule &editor);

/// SPIRV-Cross names components by `xyzw`, which reach only four and only those of vectors.
void indexComponents(PreparedModule &editor);

/// Untyped pointers into descriptor heaps and buffers become typed ones.
Result<> typeUntypedPointers(PreparedModule &editor);

/// SPIRV-Cross drops the decorations that it does not know, and leaves out variables of storage
/// classes that it does not know.
Result<> declareVariables(PreparedModule &editor);

/// A buffer reference must point to a block, and GLSL cannot take the address of a member.
void lowerAddresses(PreparedModule &editor);

/// A struct within a block cannot have explicit offsets, so its first member must be at 0. A block
/// cannot be empty.
void closeLeadingGaps(PreparedModule &editor);

/// SPIRV-Cross declares a mesh shader's position invariant in the manner of a vertex shader.
Result<> redeclareMeshOutputs(PreparedModule &editor);

/// An intrinsic would give a struct or an array in a block the type that it has outside one. So the
/// accesses that need intrinsics go to its parts.
Result<> splitOrderedAccesses(PreparedModule &editor);

/// SPIRV-Cross refuses the capabilities for variable pointers, even where none is used.
Result<> dropVariablePointers(PreparedModule &editor);

/// GLSL copies an argument in and out, which is wrong for shared memory and for a variable that the
/// callee also reaches by another name. So the callee names a global variable itself.
Result<> bindPointerParameters(PreparedModule &editor);

/// glslang gives an operation the precision of the sampler that its operand comes from. SPIRV-Cross
/// declares its precise copy of a phi in too narrow a scope. Built-ins are mediump, or take the
/// precision of the operation that uses them.
void keepPrecision(PreparedModule &editor);

/// A value may be used after the selection that computes it, if the other arms never get there.
/// SPIRV-Cross then declares it within its arm.
void hoistEscapingValues(PreparedModule &editor);

/// GLSL cannot assign an array whose length can be specialized.
void copySpecializedArrays(PreparedModule &editor);

/// glslang wants some operands in one very form: the index of a control shader's output as
/// `gl_InvocationID`, the number of a payload as an `int`, and a task's payload in some statement.
/// It cannot assign a block.
void normalizeOperands(PreparedModule &editor);

/// glslang evaluates an operation on constants itself, in double precision.
void preventFolding(PreparedModule &editor);

/// SPIRV-Cross nests instructions into expressions, which reorders them. Drivers then swap
/// operands, and so pass on the bits of the other NaN.
void keepArithmeticInOrder(PreparedModule &editor);

/// Turns each instruction that SPIRV-Cross lacks, or would change, into an Intrinsic.
Result<> callIntrinsics(PreparedModule &editor);

/// Gives the intrinsic its `native` spelling, if the instruction has one.
Result<> chooseNativeCall(PreparedModule &editor, const Inst &inst, Intrinsic &intrinsic);

/// SPIRV-Cross leaves out some extensions that its text needs, and the names of newer built-ins.
void requireExtensions(PreparedModule &editor);

/// A conditional branch whose targets are one block loses the values of that block's phis.
void simplifyEqualTargets(PreparedModule &editor);

/// GLSL's `switch` takes only 32 bits, and SPIRV-Cross no specialization constant operation.
void simplifySelectors(PreparedModule &editor);

/// A load is moved to where its value is used, although a phi in its index may have changed by
/// then.
void pinIndexedLoads(PreparedModule &editor);

/// A load is moved past a store through another address, and a derivative or a subgroup operation
/// behind `&&`, `||`, `?:` or a discard, where not all invocations evaluate it.
void pinMovableReads(PreparedModule &editor);

/// SPIRV-Cross drops the initializer of shared memory, and writes that of a patch output in one
/// invocation, while the others may be ahead.
Result<> keepInitializers(PreparedModule &editor);

/// glslang refuses a read of what is `writeonly`, and a write to what is `readonly`.
void dropBrokenQualifiers(PreparedModule &editor);

/// A control shader's outputs must have as many elements as the patch has vertices.
void resizePatchOutputs(PreparedModule &editor);

/// SPIRV-Cross drops float controls and other newer execution modes.
Result<> declareExecutionModes(PreparedModule &editor);

/// A workgroup size that can be specialized loses its default.
void declareWorkgroupDefaults(PreparedModule &editor);

/// Removes and returns the names that are the module's own choice.
std::vector<Inst> takeNames(PreparedModule &editor);

/// Puts them back as identifiers that differ from each other where they could clash, and from those
/// in `namelessGlsl`: a function called `max` would take over the calls of the built-in one.
void restoreNames(PreparedModule &editor, std::vector<Inst> names, std::string_view namelessGlsl);

} // namespace spvrt::glsl

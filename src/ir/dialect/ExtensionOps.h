#pragma once

#include "spirv/binary/Grammar.h"

#include "mlir/IR/Operation.h"

#include <string>

// The `spirv.x.*` ops. One whose name goes on with a capital is an instruction of the grammar:
// `spirv.x.ImageGather`, `spirv.x.GL.Atan2`. The few in lower case are described here.

namespace spvrt::dialect {

constexpr llvm::StringLiteral kExtensionPrefix = "spirv.x.";

/// At module level: gives the type or constant in `subject` its annotations and its line.
constexpr llvm::StringLiteral kDeclareOp = "spirv.x.declare";
/// The value of the module-level `spirv.x.*` op that `symbol` names.
constexpr llvm::StringLiteral kRefOp = "spirv.x.ref";
/// Holds the annotations of its operand, whose own op would not print them.
constexpr llvm::StringLiteral kAnnotateOp = "spirv.x.annotate";
/// Its operand stays a phi even if it has only one value, and takes this op's annotations.
constexpr llvm::StringLiteral kPhiOp = "spirv.x.phi";
/// Holds the annotations and the line of its block's label, and any `tag` by which a non-semantic
/// instruction names it.
constexpr llvm::StringLiteral kLabelOp = "spirv.x.label";
/// Marks a loop's continue target where that is not the block that branches back.
constexpr llvm::StringLiteral kContinueOp = "spirv.x.continue";
/// Unreachable code may use values that do not dominate it, and debug instructions later ones.
/// `recall` gives the operand of the `anchor` with the same `tag`, or else an undefined value.
constexpr llvm::StringLiteral kAnchorOp = "spirv.x.anchor";
constexpr llvm::StringLiteral kRecallOp = "spirv.x.recall";
/// Marks a block that nothing reaches, and that is kept for the values that it anchors.
constexpr llvm::StringLiteral kDeadOp = "spirv.x.dead";
/// In the SCF form: the terminator named in `op`, such as a discard. Control never comes back.
constexpr llvm::StringLiteral kExitOp = "spirv.x.exit";
/// While passes run: a branch to its first successor that keeps the others from being deleted.
constexpr llvm::StringLiteral kKeepAliveOp = "spirv.x.keep_alive";

/// An instruction of the core set or of an extended one.
struct GrammarOp {
  const binary::InstructionSet *set = nullptr;
  const binary::InstructionSpec *spec = nullptr;

  explicit operator bool() const { return spec != nullptr; }
  bool isExtended() const { return !set->prefix.empty(); }
};

std::string extensionOpName(GrammarOp instruction);

/// The instruction that the op called `name` stands for, if any.
GrammarOp findExtensionOp(llvm::StringRef name);

/// The instruction set whose ops have this prefix, or null.
const binary::InstructionSet *setWithPrefix(std::string_view prefix);

/// Whether a set describes the source, so that its operands say nothing about data flow.
bool isDebugInfoSet(const binary::InstructionSet &set);

inline bool hasName(mlir::Operation *op, llvm::StringRef name) {
  return op && op->getName().getStringRef() == name;
}

/// The parts of a module, in the order that the specification's logical layout demands.
enum class Section : uint8_t {
  Capabilities,
  Extensions,
  Imports,
  MemoryModel,
  EntryPoints,
  ExecutionModes,
  Sources,
  Names,
  Processes,
  Decorations,
  Groups,
  Declarations,
  Prototypes,
  Functions,
  /// Only for upstream's graph ops. Ours keep their order among the functions.
  GraphEntryPoints,
  Graphs,
};

/// Where a module-level instruction of the core set goes.
Section sectionOf(const binary::InstructionSpec &spec);

} // namespace spvrt::dialect

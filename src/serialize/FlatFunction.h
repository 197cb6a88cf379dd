#pragma once

#include "cfg/Digraph.h"
#include "serialize/ModuleExporter.h"

#include "llvm/ADT/TinyPtrVector.h"

namespace spvrt::exporter {

using cfg::Index;
using cfg::kNone;

struct FlatEdge {
  Index to;
  /// One for each of the target's phis.
  llvm::SmallVector<mlir::Value, 2> arguments;
};

/// A block as SPIR-V will have it.
struct FlatBlock {
  /// The arguments of the MLIR block that it starts. Those that are aliases are not emitted.
  mlir::Block::BlockArgListType phis;
  llvm::SmallVector<mlir::Operation *> body;
  /// Null for a branch that no op stands for.
  mlir::Operation *terminator = nullptr;
  llvm::SmallVector<FlatEdge, 2> edges;
  /// Its `spirv.x.label`.
  mlir::Operation *label = nullptr;
  /// The ops that go before its label and after its terminator.
  llvm::TinyPtrVector<mlir::Operation *> before, after;

  /// For a header: its selection or loop op, and the blocks that it declares.
  mlir::Operation *construct = nullptr;
  Index merge = kNone;
  Index continueTarget = kNone;
};

/// A function's regions as one graph of blocks. The IR is not changed: a value that turns out to be
/// another is recorded as its alias.
struct FlatFunction {
  std::vector<FlatBlock> blocks;
  /// The blocks to emit, in their order.
  std::vector<Index> order;
  llvm::DenseMap<mlir::Value, mlir::Value> aliases;
  /// The operands of `spirv.x.anchor` ops by tag; null where a tag is ambiguous.
  llvm::DenseMap<mlir::Attribute, mlir::Value> anchors;

  mlir::Value resolve(mlir::Value value);
  /// What a `spirv.x.recall` stands for. Any other value is itself.
  mlir::Value recall(mlir::Value value);
  /// With `structural`, headers also lead to the blocks that they declare.
  cfg::Digraph graph(bool structural) const;
};

/// Dissolves the regions of a function. A selection's entry block joins the block that holds its
/// op, and the last block of a region joins what follows the op.
FlatFunction flatten(ModuleExporter &module, spirv::FuncOp function);

/// Removes the blocks and phis that the region form needs and SPIR-V does not, and orders the rest.
///
/// With `bypass`, edges go around dispatches and made-up blocks. That fails, and leaves `function`
/// unusable, if a pass has made the program depend on their phis.
bool rejoin(FlatFunction &function, bool bypass, uint32_t version);

/// Whether an op stands for something that SPIR-V declares at module level.
bool isGlobalValue(mlir::Operation *op);

} // namespace spvrt::exporter

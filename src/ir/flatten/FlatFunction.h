#pragma once

#include "ir/dialect/Attributes.h"
#include "ir/dialect/ExtensionOps.h"
#include "ir/flatten/ValueMap.h"
#include "spirv/cfg/Digraph.h"
#include "spvrt/Core.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/ADT/TinyPtrVector.h"

namespace spvrt::flow {

namespace spirv = mlir::spirv;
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
  ValueMap<mlir::Value> aliases;
  /// The operands of `spirv.x.anchor` ops by tag; null where a tag is ambiguous.
  llvm::DenseMap<mlir::Attribute, mlir::Value> anchors;

  /// The blocks with a `spirv.x.dead` that are kept. They are in `order` too.
  std::vector<Index> dead;
  /// How many ops the function has, and how many of them are variables.
  size_t opCount = 0;
  size_t variableCount = 0;

  mlir::Value resolve(mlir::Value value);
  /// What a `spirv.x.recall` stands for. Any other value is itself.
  mlir::Value recall(mlir::Value value);
  /// With `structural`, headers also lead to the blocks that they declare.
  cfg::Digraph graph(bool structural) const;
};

/// Whether both targets of a conditional branch may be one block, which SPIR-V 1.6 forbids.
enum class ParallelEdges : uint8_t { Allowed, Forbidden };

/// Whether blocks with a `spirv.x.dead` count. If not, the values that they anchor are undefined.
enum class DeadBlocks : uint8_t { Dropped, Kept };

/// Dissolves the regions of a function with a body, and undoes what import added to fit the program
/// into them. A selection's entry block joins the block that holds its op, and the last block of a
/// region joins what follows the op.
Result<FlatFunction> flatten(spirv::FuncOp function,
                             ParallelEdges parallelEdges = ParallelEdges::Allowed,
                             DeadBlocks deadBlocks = DeadBlocks::Dropped);

/// The literals of a switch, upstream's or ours, in the width of its selector. Nothing for any
/// other terminator.
std::optional<llvm::SmallVector<llvm::APInt>> casesOf(mlir::Operation *terminator);

/// Whether an op stands for something that SPIR-V declares at module level.
bool isGlobalValue(mlir::Operation *op);

/// Whether an op is a variable of a function.
bool isVariable(mlir::Operation *op);

} // namespace spvrt::flow

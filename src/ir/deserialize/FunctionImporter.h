#pragma once

#include "ir/deserialize/ModuleImporter.h"
#include "ir/dialect/UpstreamOps.h"
#include "spirv/cfg/ConstructTree.h"

#include "llvm/ADT/BitVector.h"

namespace spvrt::importer {

using cfg::Index;
using cfg::kNone;

/// An MLIR block under construction. It gets its terminator last, because a value that is found to
/// escape adds arguments to blocks and results to regions.
struct Node {
  enum class Ending : uint8_t {
    /// The terminator of `origin`.
    Original,
    /// A branch that the binary does not have.
    MadeUp,
    /// A test of `flag` after a region with early exits.
    Dispatch,
    /// The end of a region.
    Merge,
  };

  mlir::Block *block;
  Index construct;
  /// The last SPIR-V block that has a part in it.
  Index origin;
  Ending ending = Ending::Original;
  mlir::Value flag;
  /// For each operand of the SPIR-V terminator, its value or null.
  llvm::SmallVector<mlir::Value, 1> operands;
  /// Edges. The outgoing ones are in the order of the terminator's successors.
  llvm::SmallVector<Index, 2> incoming;
  llvm::SmallVector<Index, 2> outgoing;
};

struct Edge {
  Index from;
  Index to;
  /// One for each argument of `to`. Null stands for an undefined value.
  llvm::SmallVector<mlir::Value, 2> arguments;
  /// Where in `arguments` the phi operands of the SPIR-V target start.
  Index firstPhi = 0;
};

/// The region of a selection or a loop.
///
/// The arguments of its last block are a flag for each early exit, the phi operands of each exit's
/// target and of the merge block, and then the values that escape.
struct Region {
  mlir::Operation *op = nullptr;
  /// The node that holds `op`, and the first and last nodes inside.
  Index holder = kNone;
  Index entry = kNone;
  Index out = kNone;
  /// For a loop, the node that branches back.
  Index latch = kNone;
  /// For each early exit and then the merge block, where its phi operands start.
  llvm::SmallVector<Index, 2> firstPhis;
  llvm::SmallVector<mlir::Value, 2> yields;
  /// Placeholders until `op` is made again with its final results.
  llvm::SmallVector<mlir::Value, 2> results;
};

/// Where the parts of a SPIR-V block are.
struct Placement {
  /// The node that an edge to the block ends in. For a loop header, the one that holds the loop.
  Index arrival = kNone;
  /// The nodes with its instructions and with its terminator.
  Index home = kNone;
  Index exit = kNone;
  /// The region op before which its instructions go, or null for the end of `home`.
  mlir::Operation *before = nullptr;
  llvm::SmallVector<const Instruction *, 2> phis;
  llvm::SmallVector<mlir::Value, 2> phiValues;
  /// The construct whose merge block it is, or kNone.
  Index merges = kNone;
  /// How many edges reach it, back edges aside, and where the last of them starts.
  Index entries = 0;
  Index lastEntry = kNone;
  /// The first of the PhiRows for the edges that leave it, and the one for the edge that is at hand
  /// and ends here.
  Index firstRow = kNone;
  Index currentRow = kNone;
};

/// The operands of a block's phis for the edge from one parent.
struct PhiRow {
  Index parent;
  Index target;
  /// Where they start in `phiOperands`.
  Index start;
  /// The next row of the same parent.
  Index next;
};

/// Imports the body of one function. Each group of methods has a file of its own.
class FunctionImporter {
public:
  FunctionImporter(ModuleImporter &module, const cfg::Function &function,
                   const cfg::ConstructTree &tree, spirv::FuncOp op);
  FunctionImporter(const FunctionImporter &) = delete;
  FunctionImporter &operator=(const FunctionImporter &) = delete;
  ~FunctionImporter() { placeholders.dropAllDefinedValueUses(); }

  // Function.cpp
  void run();

private:
  /// A value and the node that defines it.
  struct Definition {
    mlir::Value value;
    Index node = kNone;
    /// The SPIR-V block of its instruction; kNone for a parameter.
    Index block = kNone;
  };

  /// The entry of a local id. It has neither value nor block if another function defines the id.
  Definition &definitionOf(const Instruction &instruction) {
    size_t index = &instruction - function.instructions.data();
    return definitions[index < definitions.size() ? index : 0];
  }
  Definition &definitionOf(Id id) { return definitionOf(module.definition(id)); }
  void define(const Instruction &instruction, mlir::Value value, Index node) {
    definitionOf(instruction).value = value;
    definitionOf(instruction).node = node;
  }

  // Function.cpp
  void collectPhiOperands(Index block);
  void importBlock(Index block);
  bool hasOneValue(const Instruction &phi);
  void passPhiOperands(Index block);
  void insertIn(Index block);
  mlir::Operation *createMarker(llvm::StringRef name, mlir::Location location,
                                mlir::ValueRange operands = {});

  // Regions.cpp
  void buildRegions();
  void place(Index block);
  void openRegion(Index block);
  void closeLoop(Index construct);
  void connectDispatch(Index construct);
  Index addNode(Index construct, Index origin, Node::Ending ending);
  void addPhiArguments(Index node, Index block);
  Index addEdge(Index from, Index to, mlir::ValueRange arguments = {});
  Index route(Index from, Index target);
  mlir::Value yield(Index construct, mlir::Value value);
  void countPassed(size_t count);

  // Values.cpp
  /// The value of an id as an operand in `block`, or null if it is no value.
  mlir::Value valueAt(Id id, Index block);
  mlir::Value globalValue(Id id);
  mlir::Value constant(mlir::Attribute value, mlir::Type type);
  mlir::Value constant(Global &first, mlir::Attribute value, mlir::Type type);
  mlir::Value flag(bool value);
  mlir::Value hoist(Global &global, mlir::Operation *op);
  mlir::Value recall(Id id);
  Definition escape(Id id, Definition inner);
  mlir::Value join(Id id, Definition definition, Index node);
  const cfg::Ancestry &nodeDominators();

  // DeadBlocks.cpp
  void importDeadValues();
  void anchorRecalled();

  // Instructions.cpp
  mlir::Operation *importInstruction(const Instruction &instruction, ValueLookup valueOf);
  mlir::Operation *importUpstream(const Instruction &instruction, ValueLookup valueOf);
  mlir::Operation *importCall(const Instruction &instruction, ValueLookup valueOf);
  struct Arguments {
    llvm::SmallVector<mlir::Value, 8> operands;
    llvm::SmallVector<std::pair<std::string_view, mlir::Attribute>, 4> attrs;
  };
  bool addArguments(Arguments &out, const dialect::UpstreamOp &upstream,
                    const Instruction &instruction, size_t first, ValueLookup valueOf);
  mlir::Type resultTypeOf(const Instruction &instruction);

  // Terminators.cpp
  void finish();
  void terminate(const Node &node);
  void createBranch(const Node &node);
  spirv::BranchOp createJump(mlir::Location location, const Node &node);
  spirv::BranchConditionalOp createChoice(mlir::Location location, mlir::Value condition,
                                          const Node &node);
  void finishRegion(Index construct);

  ModuleImporter &module;
  const cfg::Function &function;
  const cfg::ConstructTree &tree;
  spirv::FuncOp functionOp;
  mlir::OpBuilder builder;
  /// Over the binary's branches. A live block that it lacks is unreachable.
  cfg::Ancestry dominators;
  bool hasUnreachableBlocks = false;

  llvm::SmallVector<Node, 1> nodes;
  std::vector<Edge> edges;
  llvm::SmallVector<Region, 1> regions;
  llvm::SmallVector<Placement, 1> placements;
  /// For a loop header, the block that branches back; kNone if there are several.
  llvm::DenseMap<Index, Index> backEdgeBlocks;
  std::optional<cfg::Ancestry> cachedNodeDominators;
  mlir::Block placeholders;

  /// For each instruction of the function.
  llvm::SmallVector<Definition, 32> definitions;
  mlir::Operation *lastHoisted = nullptr;
  mlir::Value flags[2];
  std::vector<PhiRow> phiRows;
  std::vector<Id> phiOperands;
  /// An id's value as the result of a construct, and as the argument of a node.
  llvm::DenseMap<std::pair<Index, Id>, mlir::Value> escaped;
  llvm::DenseMap<std::pair<Index, Id>, mlir::Value> joined;
  llvm::SetVector<Id> recalled;
  /// For each placeholder, whether its region has several results.
  llvm::BitVector numberedResults;
};

} // namespace spvrt::importer

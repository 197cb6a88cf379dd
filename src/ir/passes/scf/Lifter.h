#pragma once

#include "ir/passes/scf/Slots.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

namespace spvrt::scf {

/// Where control goes next. A block is its position in reverse post-order; after the blocks come
/// their back edges in the same order, and then the function's return.
using Target = uint32_t;

/// What is known at a point of the lifted code.
struct State {
  /// Exactly one of these is next, the one whose flag is true. A sole target needs no flag, and
  /// with none the point is never reached.
  std::map<Target, mlir::Value> targets;
  /// A slot that is missing is undefined.
  std::map<Slot, mlir::Value> values;
};

/// An op's results are fixed when it is made, and are known only after its regions are filled.
mlir::Operation *withResults(mlir::Operation *op, mlir::TypeRange types);
bool isInside(mlir::Value value, mlir::Operation *op);

/// Rebuilds a function's body without branches.
///
/// Each block is emitted once, in reverse post-order. A break, a continue or a return does not
/// jump: it leaves its target pending, and the blocks in between are guarded by their flags.
/// Selections and loops keep their nesting, so invocations reconverge where they did.
class Lifter {
public:
  /// With `keepsReturns`, each return is an exit, and is not joined with the others.
  Lifter(spirv::FuncOp function, flow::FlatFunction &flat, bool keepsReturns);
  mlir::LogicalResult run();

private:
  using Scope = llvm::function_ref<bool(Index)>;
  /// How far to emit: the pending blocks of `scope`, until there are none or `isDone` says so.
  struct Extent {
    Scope scope;
    llvm::function_ref<bool(const State &)> isDone = {};
  };

  // Lift.cpp: control flow
  State advance(State state, Extent extent);
  State emitGuarded(State state, Target target, Scope scope);
  State emitBlock(Index block, State state, Extent extent);
  State emitSelection(Index block, const State &state, Extent extent);
  void continueInArm(Index header, mlir::Operation *op, llvm::MutableArrayRef<State> arms,
                     Extent extent);
  State emitExit(mlir::Operation *terminator, State state);
  void take(Index from, const flow::FlatEdge &edge, mlir::Value flag, const State &at, State &next);
  State join(mlir::Operation *op, llvm::MutableArrayRef<State> arms,
             const std::map<Target, mlir::Value> &unchanged = {});
  /// Keeps the targets for which `keep` holds, the variables, and the other slots that they need.
  State narrow(State state, llvm::function_ref<bool(Target)> keep);
  void copyControl(const flow::FlatBlock &header, mlir::Operation *op);

  // Loops.cpp
  State emitLoop(Index header, State state);

  // Values.cpp: instructions
  void emitOp(mlir::Operation *op, State &state);
  bool emitAccess(mlir::Operation *op, State &state);
  void define(mlir::Value original, mlir::Value value, State &state);
  mlir::Value valueOf(mlir::Value original, const State &state);
  mlir::Value read(Slot slot, const State &state);
  mlir::Value undefined(mlir::Type type);
  mlir::Value truth(bool value);
  void hoist(mlir::Operation *op);

  spirv::FuncOp function;
  flow::FlatFunction &flat;
  Slots slots;
  mlir::OpBuilder builder;
  /// Over branches and merge declarations.
  cfg::Ancestry dominators;
  std::vector<Index> order;
  std::vector<Target> positions;
  /// For each block, how many others lead to it or declare it, back edges aside.
  std::vector<Index> parentCounts;
  Target returnTarget;
  bool returnsAtEnd;
  /// How many arms around the insertion point have been continued past their selection's end.
  unsigned continuedArms = 0;

  mlir::Operation *lastHoisted = nullptr;
  llvm::DenseMap<mlir::Type, mlir::Value> undefinedValues;
  std::array<mlir::Value, 2> truths;
  /// What the loads of promoted variables have become.
  llvm::DenseMap<mlir::Value, mlir::Value> replaced;
};

} // namespace spvrt::scf

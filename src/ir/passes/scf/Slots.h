#pragma once

#include "ir/passes/scf/Promotion.h"

#include "llvm/ADT/BitVector.h"

namespace spvrt::scf {

using cfg::Index;
using cfg::kNone;
namespace spirv = mlir::spirv;

/// A slot holds something that outlives a block: a promoted variable, a value that another block
/// uses, the operand of a phi on its way to the phi's block, or the function's result.
using Slot = uint32_t;

/// A part of a promoted variable.
struct Access {
  Slot variable;
  Path path;
};

/// Finds a function's slots, and where each is live.
class Slots {
public:
  Slots(spirv::FuncOp function, flow::FlatFunction &flat);

  static constexpr Slot kResult = 0;

  size_t size() const { return types.size(); }
  mlir::Type typeOf(Slot slot) const { return types[slot]; }
  /// kNone for a value that needs no slot.
  Slot of(mlir::Value value) const { return slots.lookup_or(value, kNone); }
  bool isVariable(Slot slot) const { return slot != kResult && slot <= variableCount; }
  Slot incoming(mlir::Value phi) const { return of(phi) + 1; }
  /// What a pointer points at, if that is promoted.
  const Access *accessOf(mlir::Value pointer) const;
  /// The slots that are read, before they are written, on some path from the start of a block.
  const llvm::BitVector &liveAt(Index block) const { return live[block]; }
  const llvm::BitVector &writtenIn(Index block) const { return written[block]; }

  /// Logical pointers and images cannot pass through a phi, so they are computed again where their
  /// definition is out of sight. Gives the operands to do that with, or null for any other value.
  const llvm::SmallVector<mlir::Value> *recipeOf(mlir::Value value) const;

private:
  Slot add(mlir::Type type);
  void findValues();
  /// Calls `use` on each value that `value` needs at its point of use.
  void forEachSource(mlir::Value value, llvm::function_ref<void(mlir::Value)> use);
  void forEachOperand(const flow::FlatBlock &block, llvm::function_ref<void(mlir::Value)> use);
  void summarize(Index block);

  flow::FlatFunction &flat;
  std::vector<mlir::Type> types;
  Slot variableCount = 0;
  llvm::DenseMap<mlir::Value, Slot> slots;
  llvm::DenseMap<mlir::Value, Access> accesses;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value>> recipes;
  std::vector<llvm::BitVector> live, written;
};

} // namespace spvrt::scf

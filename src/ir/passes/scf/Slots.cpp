#include "ir/passes/scf/Slots.h"

namespace spvrt::scf {
namespace {

using mlir::Operation;
using mlir::Value;

bool isRecomputable(Operation *op) {
  llvm::StringRef name = op->getName().getStringRef();
  if (op->getNumResults() != 1 || isData(op->getResult(0).getType()))
    return false;
  if (auto load = mlir::dyn_cast<spirv::LoadOp>(op))
    return mlir::cast<spirv::PointerType>(load.getPtr().getType()).getStorageClass() ==
           spirv::StorageClass::UniformConstant;
  return name.contains("AccessChain") || name.ends_with(".CopyObject") ||
         name.ends_with(".Image") || name.ends_with(".SampledImage") ||
         name.contains("ImageTexelPointer");
}

} // namespace

Slots::Slots(spirv::FuncOp function, flow::FlatFunction &flat)
    : flat(flat), live(flat.blocks.size()), written(flat.blocks.size()) {
  add(function.getNumResults() == 1 ? function.getResultTypes()[0] : nullptr);
  for (Promotable &each : findPromotable(flat)) {
    Slot slot = add(each.variable.getPointeeType());
    for (auto &[pointer, path] : each.pointers)
      accesses[pointer] = {slot, path};
  }
  variableCount = size() - 1;
  findValues();

  for (Index block : flat.order)
    summarize(block);
  for (bool changed = true; changed;) {
    changed = false;
    for (Index block : llvm::reverse(flat.order)) {
      llvm::BitVector later(size());
      for (const flow::FlatEdge &edge : flat.blocks[block].edges)
        later |= live[edge.to];
      later.reset(written[block]);
      changed |= later.test(live[block]);
      live[block] |= later;
    }
  }
}

Slot Slots::add(mlir::Type type) {
  types.push_back(type);
  return types.size() - 1;
}

const Access *Slots::accessOf(Value pointer) const {
  auto found = accesses.find(pointer);
  return found == accesses.end() ? nullptr : &found->second;
}

const llvm::SmallVector<Value> *Slots::recipeOf(Value value) const {
  auto found = recipes.find(value);
  return found == recipes.end() ? nullptr : &found->second;
}

void Slots::forEachSource(Value value, llvm::function_ref<void(Value)> use) {
  value = flat.resolve(value);
  if (const auto *recipe = recipeOf(value))
    for (Value operand : *recipe)
      forEachSource(operand, use);
  else
    use(value);
}

/// The operands of the terminator alone.
void Slots::forEachOperand(const flow::FlatBlock &block, llvm::function_ref<void(Value)> use) {
  if (block.terminator && !mlir::isa<spirv::BranchOp>(block.terminator))
    for (Value value : block.terminator->getOperands().take_front(block.edges.empty() ? ~0U : 1))
      forEachSource(value, use);
  for (const flow::FlatEdge &edge : block.edges)
    for (auto [phi, value] : llvm::zip(flat.blocks[edge.to].phis, edge.arguments))
      if (!flat.aliases.contains(phi))
        forEachSource(value, use);
}

void Slots::findValues() {
  // The entry's values, and variables, which move there, are in sight everywhere.
  llvm::DenseMap<Value, Index> homes;
  for (Index block : llvm::drop_begin(flat.order)) {
    for (Value phi : flat.blocks[block].phis) {
      if (flat.aliases.contains(phi))
        continue;
      slots[phi] = add(phi.getType());
      add(phi.getType());
    }
    for (Operation *op : flat.blocks[block].body) {
      if (op->getNumResults() != 1 || accessOf(op->getResult(0)) ||
          mlir::isa<spirv::VariableOp>(op))
        continue;
      if (isRecomputable(op))
        recipes[op->getResult(0)] = op->getOperands();
      else
        homes[op->getResult(0)] = block;
    }
  }
  for (Index block : flat.order) {
    auto use = [&](Value value) {
      if (homes.lookup_or(value, block) != block && !slots.contains(value))
        slots[value] = add(value.getType());
    };
    for (Operation *op : flat.blocks[block].body)
      for (Value operand : op->getOperands())
        forEachSource(operand, use);
    forEachOperand(flat.blocks[block], use);
  }
}

void Slots::summarize(Index index) {
  const flow::FlatBlock &block = flat.blocks[index];
  live[index].resize(size());
  written[index].resize(size());
  auto read = [&](Slot slot) {
    if (slot != kNone && !written[index].test(slot))
      live[index].set(slot);
  };
  auto use = [&](Value value) { read(of(value)); };

  for (Value phi : block.phis) {
    if (of(phi) != kNone) {
      read(incoming(phi));
      written[index].set(of(phi));
    }
  }
  for (Operation *op : block.body) {
    for (Value operand : op->getOperands())
      forEachSource(operand, use);
    if (mlir::isa<spirv::LoadOp, spirv::StoreOp, spirv::VariableOp>(op)) {
      bool loads = mlir::isa<spirv::LoadOp>(op);
      if (const Access *access =
              accessOf(mlir::isa<spirv::VariableOp>(op) ? op->getResult(0) : op->getOperand(0))) {
        if (loads || !access->path.empty())
          read(access->variable);
        if (!loads)
          written[index].set(access->variable);
      }
    }
    for (Value result : op->getResults())
      if (of(result) != kNone)
        written[index].set(of(result));
  }
  forEachOperand(block, use);
  for (const flow::FlatEdge &edge : block.edges)
    for (Value phi : flat.blocks[edge.to].phis)
      if (of(phi) != kNone)
        written[index].set(incoming(phi));
}

} // namespace spvrt::scf

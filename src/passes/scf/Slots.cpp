#include "passes/scf/Slots.h"

#include "mlir/IR/Matchers.h"

namespace spvrt::scf {
namespace {

using mlir::Operation;
using mlir::Value;

/// Whether a type is made of numbers and booleans alone.
bool isData(mlir::Type type) {
  if (auto array = mlir::dyn_cast<spirv::ArrayType>(type))
    return isData(array.getElementType());
  if (auto members = mlir::dyn_cast<spirv::StructType>(type)) // An empty one may be a stand-in.
    return members.getNumElements() != 0 && llvm::all_of(members.getElementTypes(), isData);
  return type.isIntOrFloat() ||
         mlir::isa<mlir::VectorType, spirv::MatrixType, spirv::CooperativeMatrixType>(type);
}

/// Whether the annotations of an op, if any, can go without changing what the program means.
bool hasOnlyHints(Operation *op) {
  return llvm::all_of(op->getDiscardableAttrs(), [](mlir::NamedAttribute attr) {
    return attr.getName() == dialect::kNameAttr || attr.getName() == "relaxed_precision";
  });
}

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

/// Appends the indices of a chain to `path` if all are constant and in range.
bool extendPath(spirv::AccessChainOp chain, llvm::SmallVectorImpl<int32_t> &path) {
  mlir::Type type = mlir::cast<spirv::PointerType>(chain.getBasePtr().getType()).getPointeeType();
  for (Value operand : chain.getIndices()) {
    llvm::APInt index;
    auto composite = mlir::cast<spirv::CompositeType>(type);
    if (!mlir::matchPattern(operand, mlir::m_ConstantInt(&index)) ||
        !composite.hasCompileTimeKnownNumElements() || index.uge(composite.getNumElements()))
      return false;
    type = composite.getElementType(path.emplace_back(index.getZExtValue()));
  }
  return true;
}

} // namespace

Slots::Slots(spirv::FuncOp function, flow::FlatFunction &flat)
    : flat(flat), live(flat.blocks.size()), written(flat.blocks.size()) {
  add(function.getNumResults() == 1 ? function.getResultTypes()[0] : nullptr);
  for (Index block : flat.order)
    for (Operation *op : flat.blocks[block].body)
      if (auto variable = mlir::dyn_cast<spirv::VariableOp>(op))
        promote(variable);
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

/// A variable is promoted if it is only loaded and stored, whole or at constant indices.
void Slots::promote(spirv::VariableOp variable) {
  if (!isData(variable.getPointeeType()) || !hasOnlyHints(variable))
    return;
  llvm::SmallVector<std::pair<Value, Access>> found{{variable, {static_cast<Slot>(size())}}};
  for (size_t i = 0; i < found.size(); ++i) {
    for (mlir::OpOperand &use : found[i].first.getUses()) {
      Operation *user = use.getOwner();
      if (use.getOperandNumber() != 0 || !hasOnlyHints(user))
        return;
      Access access = found[i].second;
      if (auto chain = mlir::dyn_cast<spirv::AccessChainOp>(user);
          chain && extendPath(chain, access.path))
        found.emplace_back(chain, access);
      else if (!mlir::isa<spirv::LoadOp, spirv::StoreOp>(user) || user->getAttr("memory_access"))
        return;
    }
  }
  add(variable.getPointeeType());
  accesses.insert_range(found);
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

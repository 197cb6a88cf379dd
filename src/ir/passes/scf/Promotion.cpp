#include "ir/passes/scf/Promotion.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/BitVector.h"

namespace spvrt::scf {
namespace {

namespace spirv = mlir::spirv;
using mlir::Operation;

/// Whether the annotations of an op, if any, can go without changing what the program means.
bool hasOnlyHints(Operation *op) {
  return llvm::all_of(op->getDiscardableAttrs(), [](mlir::NamedAttribute attr) {
    return attr.getName() == dialect::kNameAttr || attr.getName() == "relaxed_precision";
  });
}

/// Appends the indices of a chain to `path` if all are constant and in range.
bool extendPath(spirv::AccessChainOp chain, Path &path) {
  mlir::Type type = mlir::cast<spirv::PointerType>(chain.getBasePtr().getType()).getPointeeType();
  for (mlir::Value operand : chain.getIndices()) {
    llvm::APInt index;
    auto composite = mlir::cast<spirv::CompositeType>(type);
    if (!mlir::matchPattern(operand, mlir::m_ConstantInt(&index)) ||
        !composite.hasCompileTimeKnownNumElements() || index.uge(composite.getNumElements()))
      return false;
    type = composite.getElementType(path.emplace_back(index.getZExtValue()));
  }
  return true;
}

std::optional<Promotable> followPointers(spirv::VariableOp variable) {
  if (!isData(variable.getPointeeType()) || !hasOnlyHints(variable))
    return std::nullopt;
  Promotable found{variable, {{variable, {}}}};
  for (size_t i = 0; i < found.pointers.size(); ++i) {
    for (mlir::OpOperand &use : found.pointers[i].first.getUses()) {
      Operation *user = use.getOwner();
      if (use.getOperandNumber() != 0 || !hasOnlyHints(user))
        return std::nullopt;
      Path path = found.pointers[i].second;
      if (auto chain = mlir::dyn_cast<spirv::AccessChainOp>(user); chain && extendPath(chain, path))
        found.pointers.emplace_back(chain, path);
      else if (!mlir::isa<spirv::LoadOp, spirv::StoreOp>(user) || user->getAttr("memory_access"))
        return std::nullopt;
    }
  }
  return found;
}

/// Numbers the smallest parts of variables that their pointers tell apart.
class Parts {
public:
  struct Range {
    size_t variable;
    unsigned begin, end;
  };

  explicit Parts(llvm::ArrayRef<Promotable> variables) {
    for (auto [number, each] : llvm::enumerate(variables)) {
      auto sorted = each.pointers;
      llvm::sort(sorted, llvm::less_second());
      divide(number, spirv::VariableOp(each.variable).getPointeeType(), sorted, 0);
    }
  }

  unsigned count = 0;
  llvm::DenseMap<mlir::Value, Range> ranges;

private:
  /// `pointers` are sorted, and share their first `depth` indices, which lead to `type`.
  void divide(size_t variable, mlir::Type type,
              llvm::ArrayRef<std::pair<mlir::Value, Path>> pointers, size_t depth) {
    unsigned begin = count, elements = 0;
    auto whole = pointers.take_while([&](auto &each) { return each.second.size() == depth; });
    auto composite = mlir::dyn_cast<spirv::CompositeType>(type);
    for (auto rest = pointers.drop_front(whole.size()); !rest.empty(); ++elements) {
      int32_t index = rest.front().second[depth];
      auto inner = rest.take_while([&](auto &each) { return each.second[depth] == index; });
      divide(variable, composite.getElementType(index), inner, depth + 1);
      rest = rest.drop_front(inner.size());
    }
    if (elements == 0 || elements < composite.getNumElements())
      ++count; // All that no pointer singles out.
    for (mlir::Value pointer : llvm::make_first_range(whole))
      ranges[pointer] = {variable, begin, count};
  }
};

/// Which of the variables some path reads, in part, before it has written them.
llvm::BitVector findReadUnwritten(const flow::FlatFunction &flat,
                                  llvm::ArrayRef<Promotable> variables) {
  Parts parts(variables);
  llvm::BitVector found(variables.size());
  std::vector<llvm::BitVector> unwrittenAt(flat.blocks.size(), llvm::BitVector(parts.count));
  for (bool changed = true; changed;) {
    changed = false;
    for (cfg::Index block : flat.order) {
      llvm::BitVector unwritten = unwrittenAt[block];
      for (Operation *op : flat.blocks[block].body) {
        bool declares = mlir::isa<spirv::VariableOp>(op);
        if (!declares && !mlir::isa<spirv::LoadOp, spirv::StoreOp>(op))
          continue;
        auto entry = parts.ranges.find(declares ? op->getResult(0) : op->getOperand(0));
        if (entry == parts.ranges.end())
          continue;
        auto [variable, begin, end] = entry->second;
        if (declares && op->getNumOperands() == 0)
          unwritten.set(begin, end);
        else if (!mlir::isa<spirv::LoadOp>(op))
          unwritten.reset(begin, end);
        else if (unwritten.find_first_in(begin, end) >= 0)
          found.set(variable);
      }
      for (const flow::FlatEdge &edge : flat.blocks[block].edges) {
        changed |= unwritten.test(unwrittenAt[edge.to]);
        unwrittenAt[edge.to] |= unwritten;
      }
    }
  }
  return found;
}

} // namespace

bool isData(mlir::Type type) {
  if (auto array = mlir::dyn_cast<spirv::ArrayType>(type))
    return isData(array.getElementType());
  if (auto members = mlir::dyn_cast<spirv::StructType>(type)) // An empty one may be a stand-in.
    return members.getNumElements() != 0 && llvm::all_of(members.getElementTypes(), isData);
  return type.isIntOrFloat() ||
         mlir::isa<mlir::VectorType, spirv::MatrixType, spirv::CooperativeMatrixType>(type);
}

std::vector<Promotable> findPromotable(const flow::FlatFunction &flat) {
  std::vector<Promotable> candidates, result;
  for (cfg::Index block : flat.order)
    for (Operation *op : flat.blocks[block].body)
      if (auto variable = mlir::dyn_cast<spirv::VariableOp>(op))
        if (std::optional<Promotable> candidate = followPointers(variable))
          candidates.push_back(std::move(*candidate));
  llvm::BitVector readUnwritten = findReadUnwritten(flat, candidates);
  for (auto [index, candidate] : llvm::enumerate(candidates))
    if (!readUnwritten[index])
      result.push_back(std::move(candidate));
  return result;
}

} // namespace spvrt::scf

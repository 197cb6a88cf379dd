#include "ir/passes/kernel/Memory.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;
using Values = SmallVector<Value>;

/// The memref of which `view` is a view, or null.
Value sourceOf(Value view) {
  Operation *op = view.getDefiningOp();
  if (isa_and_nonnull<memref::DistinctObjectsOp>(op))
    return op->getOperand(cast<OpResult>(view).getResultNumber());
  bool isView = isa_and_nonnull<memref::SubViewOp, memref::CollapseShapeOp, memref::ExpandShapeOp,
                                memref::ReinterpretCastOp, memref::TransposeOp, memref::CastOp,
                                memref::AssumeAlignmentOp, memref::ExtractStridedMetadataOp>(op);
  return isView ? op->getOperand(0) : nullptr;
}

/// Memory whose strides are constants, as upstream's patterns need.
struct Root {
  static std::optional<Root> of(Value view) {
    Root root{view};
    while (Value source = sourceOf(root.memory))
      root.memory = source;
    auto type = dyn_cast<MemRefType>(root.memory.getType());
    if (!type || failed(type.getStridesAndOffset(root.strides, root.offset)) ||
        ShapedType::isDynamic(root.offset))
      return std::nullopt;
    for (auto [axis, stride] : llvm::enumerate(root.strides))
      if (stride <= root.strides[root.finest])
        root.finest = axis;
    auto isReached = [&](int64_t stride) {
      return root.strides[root.finest] > 0 && stride % root.strides[root.finest] == 0;
    };
    return llvm::all_of(root.strides, isReached) ? std::optional(root) : std::nullopt;
  }

  Value memory;
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  /// The axis along which every element can be reached, since upstream checks no bound.
  size_t finest = 0;
};

/// Where the elements of a view lie in its root.
struct Layout {
  Value offset;
  Values sizes, strides;
};

class Resolver {
public:
  Resolver(const Root &root, Operation *user, OpBuilder &outer)
      : root(root), builder(user->getLoc(), outer) {}

  Layout layoutOf(Value view) {
    Value source = sourceOf(view);
    if (!source) {
      Layout layout{number(root.offset)};
      for (auto [axis, stride] : llvm::enumerate(root.strides)) {
        layout.sizes.push_back(builder.createOrFold<memref::DimOp>(view, axis));
        layout.strides.push_back(number(stride));
      }
      return layout;
    }
    Operation *op = view.getDefiningOp();
    if (auto cast = dyn_cast<memref::ReinterpretCastOp>(op))
      return {values(cast.getMixedOffsets()).front(), values(cast.getMixedSizes()),
              values(cast.getMixedStrides())};
    if (isa<memref::ExtractStridedMetadataOp>(op))
      return {number(0)};
    Layout outer = layoutOf(source);
    if (auto window = dyn_cast<memref::SubViewOp>(op))
      return slice(window, outer);
    if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op))
      return merge(collapse, outer);
    if (auto expand = dyn_cast<memref::ExpandShapeOp>(op))
      return split(expand, outer);
    if (auto transpose = dyn_cast<memref::TransposeOp>(op))
      return {outer.offset, applyPermutationMap<Value>(transpose.getPermutation(), outer.sizes),
              applyPermutationMap<Value>(transpose.getPermutation(), outer.strides)};
    return outer;
  }

  /// The indices into the root of an element of the view.
  Values indicesOf(Value view, ValueRange indices) {
    if (root.strides.empty())
      return {};
    Value position = builder.createOrFold<arith::SubIOp>(positionOf(layoutOf(view), indices),
                                                         number(root.offset));
    Values result(root.strides.size(), number(0));
    result[root.finest] =
        builder.createOrFold<arith::DivUIOp>(position, number(root.strides[root.finest]));
    return result;
  }

private:
  Value number(int64_t value) { return arith::ConstantIndexOp::create(builder, value); }
  Value times(Value x, Value y) { return builder.createOrFold<arith::MulIOp>(x, y); }
  Values values(ArrayRef<OpFoldResult> mixed) {
    return getValueOrCreateConstantIndexOp(builder, builder.getLoc(), mixed);
  }

  Value positionOf(const Layout &layout, ValueRange indices) {
    Value position = layout.offset;
    for (auto [index, stride] : llvm::zip(indices, layout.strides))
      position = builder.createOrFold<arith::AddIOp>(times(index, stride), position);
    return position;
  }

  Layout slice(memref::SubViewOp op, const Layout &outer) {
    Layout layout{positionOf(outer, values(op.getMixedOffsets()))};
    llvm::SmallBitVector dropped = op.getDroppedDims();
    Values sizes = values(op.getMixedSizes()), steps = values(op.getMixedStrides());
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      if (!dropped[axis]) {
        layout.sizes.push_back(sizes[axis]);
        layout.strides.push_back(times(steps[axis], outer.strides[axis]));
      }
    return layout;
  }

  /// An axis of one element may have any stride, so a group has that of its last other axis.
  Layout merge(memref::CollapseShapeOp op, const Layout &outer) {
    Layout layout{outer.offset};
    for (const ReassociationIndices &group : op.getReassociationIndices()) {
      Value size = outer.sizes[group.front()], stride = outer.strides[group.front()];
      for (int64_t axis : llvm::drop_begin(group)) {
        size = times(size, outer.sizes[axis]);
        stride = builder.createOrFold<arith::SelectOp>(
            builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, outer.sizes[axis],
                                                number(1)),
            stride, outer.strides[axis]);
      }
      layout.sizes.push_back(size);
      layout.strides.push_back(stride);
    }
    return layout;
  }

  Layout split(memref::ExpandShapeOp op, const Layout &outer) {
    Layout layout{outer.offset, values(op.getMixedOutputShape())};
    layout.strides.assign(layout.sizes.size(), number(1));
    for (auto [group, innermost] : llvm::zip(op.getReassociationIndices(), outer.strides)) {
      Value stride = innermost;
      for (int64_t axis : llvm::reverse(group))
        stride = times(layout.strides[axis] = stride, layout.sizes[axis]);
    }
    return layout;
  }

  const Root &root;
  ImplicitLocOpBuilder builder;
};

/// For an op whose operand `At` is a memref, with its indices in those that follow.
template <typename Op, unsigned At>
LogicalResult foldAccess(Op op, PatternRewriter &rewriter) {
  Value view = op->getOperand(At);
  std::optional<Root> root = Root::of(view);
  if (!root || root->memory == view)
    return failure();
  Values operands(op->getOperands().take_front(At));
  operands.push_back(root->memory);
  operands.append(Resolver(*root, op, rewriter).indicesOf(view, op.getIndices()));
  rewriter.modifyOpInPlace(op, [&] { op->setOperands(operands); });
  return success();
}

LogicalResult foldSize(memref::DimOp op, PatternRewriter &rewriter) {
  std::optional<Root> root = Root::of(op.getSource());
  std::optional<int64_t> axis = op.getConstantIndex();
  auto type = dyn_cast<MemRefType>(op.getSource().getType());
  if (!root || root->memory == op.getSource() || !axis || !type || *axis < 0 ||
      *axis >= type.getRank())
    return failure();
  rewriter.replaceOp(op, Resolver(*root, op, rewriter).layoutOf(op.getSource()).sizes[*axis]);
  return success();
}

LogicalResult foldMetadata(memref::ExtractStridedMetadataOp op, PatternRewriter &rewriter) {
  std::optional<Root> root = Root::of(op.getSource());
  ResultRange numbers = op->getResults().drop_front();
  if (!root || numbers.use_empty())
    return failure();
  Layout layout = Resolver(*root, op, rewriter).layoutOf(op.getSource());
  Values all{layout.offset};
  all.append(layout.sizes);
  all.append(layout.strides);
  rewriter.replaceAllUsesWith(numbers, all);
  if (op->use_empty())
    rewriter.eraseOp(op);
  return success();
}

bool hasOnlyReaders(Value memory) {
  return llvm::all_of(memory.getUsers(), [&](Operation *user) {
    if (!isa<MemoryEffectOpInterface>(user) || user->hasTrait<OpTrait::IsTerminator>() ||
        hasEffect<MemoryEffects::Write>(user, memory))
      return false;
    return llvm::all_of(user->getResults(), [](Value result) {
      return !isa<BaseMemRefType>(result.getType()) || hasOnlyReaders(result);
    });
  });
}

} // namespace

bool isOnlyRead(Value memory) {
  while (Value source = sourceOf(memory))
    memory = source;
  auto argument = dyn_cast<BlockArgument>(memory);
  auto kernel = argument ? dyn_cast<gpu::GPUFuncOp>(argument.getOwner()->getParentOp()) : nullptr;
  return kernel && kernel.isKernel() && hasOnlyReaders(memory);
}

void populateViewFolding(RewritePatternSet &patterns) {
  patterns.add(foldAccess<memref::LoadOp, 0>).add(foldAccess<memref::StoreOp, 1>);
  patterns.add(foldAccess<memref::AtomicRMWOp, 1>);
  patterns.add(foldAccess<gpu::SubgroupMmaLoadMatrixOp, 0>);
  patterns.add(foldAccess<gpu::SubgroupMmaStoreMatrixOp, 1>);
  patterns.add(foldSize).add(foldMetadata);
}

} // namespace spvrt::kernel

#include "ir/passes/kernel/Tiles.h"

#include "ir/passes/kernel/Memory.h"
#include "ir/passes/kernel/Uniformity.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

#include <numeric>

namespace spvrt::kernel {
namespace {

using namespace mlir;

/// A number that divides the distance of an element from the start of its buffer, in elements.
/// Nothing unless the strides are constants.
std::optional<int64_t> divisorOf(Value memory, ArrayRef<OpFoldResult> indices) {
  SmallVector<int64_t> strides;
  int64_t divisor = 0;
  if (failed(cast<MemRefType>(memory.getType()).getStridesAndOffset(strides, divisor)) ||
      ShapedType::isDynamicShape(strides))
    return std::nullopt;
  if (auto view = memory.getDefiningOp<memref::SubViewOp>())
    divisor = divisorOf(view.getSource(), view.getMixedOffsets()).value_or(ShapedType::kDynamic);
  if (ShapedType::isDynamic(divisor))
    return std::nullopt;
  for (auto [index, stride] : llvm::zip(indices, strides)) {
    std::optional<int64_t> known = getConstantIntValue(index);
    divisor = std::gcd(divisor, stride * (known ? *known : alignmentOf(cast<Value>(index))));
  }
  return divisor;
}

bool isOnlyAccess(Operation *op, Value memory) {
  auto view = memory.getDefiningOp<memref::SubViewOp>();
  return memory.hasOneUse() && !op->getParentOfType<LoopLikeOpInterface>() &&
         (view ? isOnlyAccess(op, view.getSource()) : isa<FunctionOpInterface>(ownerOf(memory)));
}

} // namespace

std::optional<Tile> Tile::of(VectorTransferOpInterface transfer, bool isTransposed) {
  using enum spirv::StorageClass;
  Value memory = transfer.getBase();
  auto type = cast<MemRefType>(memory.getType());
  auto space = dyn_cast_or_null<spirv::StorageClassAttr>(type.getMemorySpace());
  AffineMap map = transfer.getPermutationMap();
  if (!space || !llvm::is_contained({StorageBuffer, Workgroup}, space.getValue()) ||
      type.getElementType() != transfer.getVectorType().getElementType() || transfer.getMask() ||
      transfer.hasOutOfBoundsDim() || !map.isProjectedPermutation() || !isUniform(memory) ||
      !llvm::all_of(transfer.getIndices(), isUniform))
    return std::nullopt;
  std::optional<int64_t> start = divisorOf(memory, getAsOpFoldResult(transfer.getIndices()));
  if (!start)
    return std::nullopt;

  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  unsigned adjacent = strides[map.getDimPosition(1)] == 1 ? 1 : 0;
  Tile tile{.stride = strides[map.getDimPosition(1 - adjacent)],
            .isColumnMajor = (adjacent == 0) != isTransposed,
            .needsBarriers = !isOnlyRead(memory) && !isOnlyAccess(transfer, memory)};
  int64_t length = transfer.getVectorType().getDimSize(adjacent);
  int64_t alignment = std::min<int64_t>(length, 16 * 8 / type.getElementTypeBitWidth());
  if (strides[map.getDimPosition(adjacent)] != 1 || tile.stride < length ||
      std::gcd(*start, tile.stride) % alignment != 0)
    return std::nullopt;
  return tile;
}

} // namespace spvrt::kernel

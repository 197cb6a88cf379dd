// `gpu.barrier` orders all memory, but upstream's instruction orders only that of the workgroup.

#include "ir/passes/kernel/Launches.h"
#include "ir/passes/kernel/Memory.h"
#include "ir/passes/kernel/Retype.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;

/// Whether `first` may run before `second`. Both lie in one function.
bool mayPrecede(Operation *first, Operation *second) {
  Operation *common = first->getParentOp();
  while (!common->isAncestor(second))
    common = common->getParentOp();
  if (isa<LoopLikeOpInterface>(common) || common->getParentOfType<LoopLikeOpInterface>())
    return true;
  for (Operation *own = first; own != common; own = own->getParentOp())
    if (Operation *other = own->getBlock()->findAncestorOpInBlock(*second))
      return own->isBeforeInBlock(other);
  return false;
}

/// Whether a buffer that is written may be accessed on both sides of the barrier.
bool mayOrderBuffers(gpu::BarrierOp barrier) {
  auto kernel = barrier->getParentOfType<gpu::GPUFuncOp>();
  if (!kernel || !kernel.isKernel())
    return true;
  return llvm::any_of(kernel.getArguments(), [&](Value buffer) {
    if (!isa<MemRefType>(buffer.getType()) || isOnlyRead(buffer))
      return false;
    bool isBefore = false, isAfter = false;
    for (Operation *user : buffer.getUsers()) {
      bool handsItOn = user->hasTrait<OpTrait::IsTerminator>() || user->getNumRegions() != 0 ||
                       llvm::any_of(user->getResultTypes(), llvm::IsaPred<BaseMemRefType>);
      isBefore |= handsItOn || mayPrecede(user, barrier);
      isAfter |= handsItOn || mayPrecede(barrier, user);
    }
    return isBefore && isAfter;
  });
}

} // namespace

void orderBuffers(Operation *module) {
  using enum spirv::MemorySemantics;
  for (auto barrier : collect<gpu::BarrierOp>(module))
    if (mayOrderBuffers(barrier)) {
      OpBuilder builder(barrier);
      spirv::ControlBarrierOp::create(
          builder, barrier.getLoc(), spirv::Scope::Workgroup, spirv::Scope::Workgroup,
          AcquireRelease | WorkgroupMemory |
              (targetsOpenCl(barrier) ? CrossWorkgroupMemory : UniformMemory));
      barrier.erase();
    }
}

} // namespace spvrt::kernel

#include "ir/passes/kernel/Uniformity.h"

#include "ir/passes/kernel/Memory.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

#include <numeric>

namespace spvrt::kernel {
namespace {

using namespace mlir;
using Values = SmallVector<Value>;

/// The values that decide which regions of an op run, and how often.
std::optional<Values> controlOf(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return Values{loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return Values{loop.getConditionOp().getCondition()};
  if (isa<scf::IfOp, scf::IndexSwitchOp>(op))
    return Values{op->getOperand(0)};
  return std::nullopt;
}

/// The values that `value` is a function of. Nothing if it may differ between lanes regardless.
std::optional<Values> inputsOf(Value value) {
  Operation *op = ownerOf(value);
  if (std::optional<Values> inputs = controlOf(op)) {
    for (const Flow &flow : flowsOf(op))
      if (flow.to == value)
        inputs->push_back(flow.from->get());
    return inputs;
  }
  if (auto function = dyn_cast<gpu::GPUFuncOp>(op))
    return function.isKernel() ? std::optional(Values()) : std::nullopt;
  // Vulkan does not say which invocations of a workgroup share a subgroup.
  if (auto id = dyn_cast<gpu::ThreadIdOp>(op)) {
    DenseI32ArrayAttr sizes = spirv::lookupLocalWorkGroupSize(op);
    bool isZero = sizes && sizes[static_cast<int>(id.getDimension())] == 1;
    return isZero ? std::optional(Values()) : std::nullopt;
  }
  auto load = dyn_cast<memref::LoadOp>(op);
  bool isFunction =
      isa<gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp, gpu::SubgroupIdOp, gpu::SubgroupSizeOp,
          gpu::NumSubgroupsOp, memref::DimOp, memref::SubViewOp, memref::AllocOp>(op) ||
      isa_and_nonnull<arith::ArithDialect>(op->getDialect()) ||
      (load && isOnlyRead(load.getMemRef()));
  return isFunction ? std::optional(Values(op->getOperands())) : std::nullopt;
}

constexpr int64_t kLargestAlignment = 1024;

int64_t alignmentOf(Value index, unsigned depth) {
  if (std::optional<int64_t> known = getConstantIntValue(index))
    return std::gcd(*known % kLargestAlignment, kLargestAlignment);
  Operation *op = ownerOf(index);
  if (depth == 0)
    return 1;
  auto of = [&](unsigned operand) { return alignmentOf(op->getOperand(operand), depth - 1); };
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && index == loop.getInductionVar())
    return std::min(of(0), of(2));
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return std::min(of(0), of(1));
  if (isa<arith::MulIOp>(op))
    return std::min(of(0) * of(1), kLargestAlignment);
  if (isa<arith::ShLIOp>(op)) {
    int64_t amount = std::clamp<int64_t>(getConstantIntValue(op->getOperand(1)).value_or(0), 0, 10);
    return std::min(of(0) << amount, kLargestAlignment);
  }
  return isa<arith::IndexCastOp, arith::IndexCastUIOp>(op) ? of(0) : 1;
}

} // namespace

Operation *ownerOf(Value value) {
  Operation *op = value.getDefiningOp();
  return op ? op : value.getParentBlock()->getParentOp();
}

SmallVector<Flow> flowsOf(Operation *op) {
  SmallVector<Flow> flows;
  auto add = [&](MutableArrayRef<OpOperand> operands, ValueRange values) {
    for (auto [operand, value] : llvm::zip(operands.take_back(values.size()), values))
      flows.push_back({&operand, value});
  };
  if (auto counted = dyn_cast<scf::ForOp>(op)) {
    for (Operation *source : {op, counted.getBody()->getTerminator()}) {
      add(source->getOpOperands(), counted.getRegionIterArgs());
      add(source->getOpOperands(), op->getResults());
    }
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    add(op->getOpOperands(), loop.getBeforeArguments());
    add(loop.getYieldOp()->getOpOperands(), loop.getBeforeArguments());
    add(loop.getConditionOp()->getOpOperands(), loop.getAfterArguments());
    add(loop.getConditionOp()->getOpOperands(), op->getResults());
  } else if (isa<scf::IfOp, scf::IndexSwitchOp>(op)) {
    for (Region &arm : op->getRegions())
      if (!arm.empty())
        add(arm.front().getTerminator()->getOpOperands(), op->getResults());
  }
  return flows;
}

bool isUniform(Value value) {
  SetVector<Value> slice;
  slice.insert(value);
  for (size_t next = 0; next < slice.size(); ++next) {
    std::optional<Values> inputs = inputsOf(slice[next]);
    if (!inputs)
      return false;
    slice.insert_range(*inputs);
  }
  return true;
}

bool isReachedUniformly(Operation *op) {
  Operation *parent = op->getParentOp();
  if (auto function = dyn_cast<gpu::GPUFuncOp>(parent))
    return function.isKernel();
  std::optional<Values> control = controlOf(parent);
  return control && llvm::all_of(*control, isUniform) && isReachedUniformly(parent);
}

int64_t alignmentOf(Value index) { return alignmentOf(index, /*depth=*/12); }

} // namespace spvrt::kernel

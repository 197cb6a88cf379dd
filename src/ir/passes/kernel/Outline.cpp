// Turns `gpu.launch` into a kernel. Upstream's pass would bring every GPU back end with it, and
// would make buffers of constants.

#include "ir/passes/kernel/Launches.h"
#include "ir/passes/kernel/Retype.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;

/// Whether the kernel can compute a value of the host's by itself, from the values that it
/// captures. Passing it instead would let a launch give it a value that the host never would.
bool canRecompute(Value value, const SetVector<Value> &captured) {
  Operation *op = value.getDefiningOp();
  if (auto use = dyn_cast_or_null<memref::GetGlobalOp>(op))
    return SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(op, use.getNameAttr())
        .getConstant();
  return op && op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return captured.contains(operand) || canRecompute(operand, captured);
         });
}

void recompute(Value value, IRMapping &mapping, OpBuilder &builder) {
  if (mapping.contains(value))
    return;
  for (Value operand : value.getDefiningOp()->getOperands())
    recompute(operand, mapping, builder);
  builder.clone(*value.getDefiningOp(), mapping);
}

template <typename Op>
void mapIds(gpu::KernelDim3 ids, IRMapping &mapping, ImplicitLocOpBuilder &builder) {
  for (auto [axis, id] : llvm::enumerate(std::array{ids.x, ids.y, ids.z}))
    if (!id.use_empty())
      mapping.map(id, Op::create(builder, static_cast<gpu::Dimension>(axis)));
}

/// A function in no module, whose parameters stand for `arguments`.
gpu::GPUFuncOp createKernel(gpu::LaunchOp launch, StringRef name, SmallVector<Value> &arguments) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(launch.getBody(), captured);
  arguments =
      llvm::filter_to_vector(captured, [&](Value each) { return !canRecompute(each, captured); });
  ImplicitLocOpBuilder builder(launch.getLoc(), launch.getContext());
  auto kernel = gpu::GPUFuncOp::create(
      builder, name, builder.getFunctionType(ValueRange(arguments).getTypes(), {}),
      ValueRange(launch.getWorkgroupAttributions()).getTypes(),
      ValueRange(launch.getPrivateAttributions()).getTypes());
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), builder.getUnitAttr());

  IRMapping mapping;
  mapping.map(arguments, kernel.getArguments());
  mapping.map(launch.getWorkgroupAttributions(), kernel.getWorkgroupAttributions());
  mapping.map(launch.getPrivateAttributions(), kernel.getPrivateAttributions());
  Block &entry = kernel.front();
  builder.setInsertionPointToEnd(&entry);
  mapIds<gpu::BlockIdOp>(launch.getBlockIds(), mapping, builder);
  mapIds<gpu::ThreadIdOp>(launch.getThreadIds(), mapping, builder);
  mapIds<gpu::GridDimOp>(launch.getGridSize(), mapping, builder);
  mapIds<gpu::BlockDimOp>(launch.getBlockSize(), mapping, builder);
  for (Value value : captured)
    recompute(value, mapping, builder);
  for (Value unused : launch.getBody().getArguments())
    if (unused.use_empty())
      mapping.map(unused, unused); // A mapped argument is not copied.

  launch.getBody().cloneInto(&kernel.getBody(), mapping);
  Block *first = entry.getNextNode();
  entry.getOperations().splice(entry.end(), first->getOperations());
  first->erase();
  for (auto end : collect<gpu::TerminatorOp>(kernel)) {
    builder.setInsertionPoint(end);
    gpu::ReturnOp::create(builder, end.getLoc());
    end.erase();
  }
  return kernel;
}

LogicalResult outline(gpu::LaunchOp launch) {
  if (launch.hasClusterSize())
    return launch.emitOpError("has clusters of workgroups, which SPIR-V lacks");
  auto parent = launch->getParentOfType<ModuleOp>();
  auto host = launch->getParentOfType<FunctionOpInterface>();
  std::string name = (host ? host.getName() : "main").str() + "_kernel";
  if (FlatSymbolRefAttr chosen = launch.getFunctionAttr())
    name = chosen.getValue();
  SmallVector<Value> arguments;
  gpu::GPUFuncOp kernel = createKernel(launch, name, arguments);

  // The symbols that the kernel needs are looked up beside the host, before it is moved.
  ImplicitLocOpBuilder builder(launch.getLoc(), launch.getContext());
  auto module = gpu::GPUModuleOp::create(builder, name);
  builder.setInsertionPointToEnd(module.getBody());
  parent.push_back(kernel);
  SetVector<Operation *> needed = symbolsNeededBy(kernel);
  for (Operation *symbol : llvm::drop_begin(needed))
    builder.clone(*symbol);
  kernel->remove();
  SymbolTable(module).insert(kernel);
  SymbolTable(parent).insert(module);
  if (spirv::TargetEnvAttr target = spirv::lookupTargetEnv(launch))
    module->setAttr(spirv::getTargetEnvAttrName(), target);
  parent->setAttr(gpu::GPUDialect::getContainerModuleAttrName(), builder.getUnitAttr());

  builder.setInsertionPoint(launch);
  Value token = launch.getAsyncToken();
  launch->replaceAllUsesWith(gpu::LaunchFuncOp::create(
      builder, kernel, launch.getGridSizeOperandValues(), launch.getBlockSizeOperandValues(),
      launch.getDynamicSharedMemorySize(), arguments, token ? token.getType() : nullptr,
      launch.getAsyncDependencies()));
  launch.erase();
  return success();
}

} // namespace

LogicalResult outlineLaunches(ModuleOp root) {
  return success(llvm::all_of(collect<gpu::LaunchOp>(root),
                              [](gpu::LaunchOp launch) { return succeeded(outline(launch)); }));
}

} // namespace spvrt::kernel

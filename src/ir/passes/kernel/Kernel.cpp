// The steps that lower kernels, bare functions and lifted modules.

#include "ir/passes/kernel/Branches.h"
#include "ir/passes/kernel/Convert.h"
#include "ir/passes/kernel/Environment.h"
#include "ir/passes/kernel/Launches.h"
#include "ir/passes/kernel/Library.h"
#include "ir/passes/kernel/Matrices.h"
#include "ir/passes/kernel/Memory.h"
#include "ir/passes/kernel/Poison.h"
#include "ir/passes/kernel/Subgroups.h"
#include "ir/passes/kernel/Tensors.h"
#include "ir/passes/scf/Form.h"
#include "spvrt/Mlir.h"
#include "support/StatedGrid.h"

#include "mlir/Conversion/MemRefToSPIRV/MemRefToSPIRV.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

namespace spvrt {
namespace {

using mlir::Operation;
namespace gpu = mlir::gpu;
namespace spirv = mlir::spirv;
using spirv::Capability;
using spirv::Extension;

/// What a kernel may use unless it names a target. The result asks only for what it does use.
spirv::TargetEnvAttr defaultTarget(mlir::MLIRContext *context) {
  using enum Capability;
  using enum Extension;
  return spirv::TargetEnvAttr::get(
      spirv::VerCapExtAttr::get(
          spirv::Version::V_1_6,
          {Shader, Float16, Float64, Int8, Int16, Int64, StorageBuffer8BitAccess,
           StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered,
           GroupNonUniformShuffle, GroupNonUniformShuffleRelative, CooperativeMatrixKHR},
          {SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage,
           SPV_KHR_cooperative_matrix},
          context),
      spirv::getDefaultResourceLimits(context));
}

mlir::MemRefType inStorageClass(mlir::MemRefType type, spirv::StorageClass storage) {
  return mlir::MemRefType::Builder(type).setMemorySpace(
      spirv::StorageClassAttr::get(type.getContext(), storage));
}

/// Upstream's patterns know memory only as allocations, and not as a function's attributions.
void allocateAttributions(gpu::GPUFuncOp function) {
  auto builder = mlir::OpBuilder::atBlockBegin(&function.front());
  for (mlir::Value shared : function.getWorkgroupAttributions())
    shared.replaceAllUsesWith(mlir::memref::AllocOp::create(
        builder, shared.getLoc(), mlir::cast<mlir::MemRefType>(shared.getType())));
  for (mlir::Value local : function.getPrivateAttributions())
    local.replaceAllUsesWith(mlir::memref::AllocaOp::create(
        builder, local.getLoc(), mlir::cast<mlir::MemRefType>(local.getType())));
  unsigned parameters = function.getFunctionType().getNumInputs();
  function.front().eraseArguments(parameters, function.front().getNumArguments() - parameters);
  function->removeAttr(gpu::GPUFuncOp::getNumWorkgroupAttributionsAttrName());
}

/// Supplies what upstream's patterns demand and a kernel need not spell out.
void completeKernel(gpu::GPUModuleOp module) {
  mlir::MLIRContext *context = module.getContext();
  spirv::TargetEnvAttr target = spirv::lookupTargetEnv(module);
  module->setAttr(spirv::getTargetEnvAttrName(), target ? target : defaultTarget(context));
  kernel::localizeTables(module);
  module.walk(allocateAttributions);
  module.walk([](mlir::memref::AllocaOp local) {
    if (!local.getType().getMemorySpace())
      local.getResult().setType(inStorageClass(local.getType(), spirv::StorageClass::Function));
  });
  mlir::AttrTypeReplacer replacer;
  bool isOpenCl = kernel::targetsOpenCl(module);
  replacer.addReplacement([&](mlir::MemRefType type) -> std::optional<mlir::Type> {
    std::optional<spirv::StorageClass> storage;
    if (auto space = mlir::dyn_cast_or_null<gpu::AddressSpaceAttr>(type.getMemorySpace()))
      storage = space.getValue() == gpu::AddressSpace::Workgroup ? spirv::StorageClass::Workgroup
                : space.getValue() == gpu::AddressSpace::Private ? spirv::StorageClass::Function
                : isOpenCl ? spirv::StorageClass::CrossWorkgroup
                           : spirv::StorageClass::StorageBuffer;
    else if (isOpenCl)
      storage = spirv::mapMemorySpaceToOpenCLStorageClass(type.getMemorySpace());
    else
      storage = spirv::mapMemorySpaceToVulkanStorageClass(type.getMemorySpace());
    return storage ? inStorageClass(type, *storage) : type;
  });
  replacer.recursivelyReplaceElementsIn(module, true, false, true);
}

mlir::LogicalResult stateLaunch(gpu::GPUFuncOp function, spirv::TargetEnvAttr named) {
  if (auto known = function.getKnownGridSize()) {
    Grid grid{};
    llvm::copy(*known, grid.begin());
    kernel::addStatement(function->getParentOp(), encodeGrid(grid, function.getName()));
  }
  mlir::FailureOr<binary::SubgroupSizes> sizes = kernel::findSubgroupSizes(function, named);
  if (mlir::succeeded(sizes) && *sizes != binary::SubgroupSizes())
    kernel::addStatement(function->getParentOp(), sizes->encode(function.getName()));
  return sizes;
}

mlir::LogicalResult lowerKernel(gpu::GPUModuleOp kernels) {
  spirv::TargetEnvAttr named = spirv::lookupTargetEnv(kernels);
  if (mlir::failed(kernel::structurizeBranches(kernels)) ||
      mlir::failed(kernel::replaceTensors(kernels)))
    return mlir::failure();
  completeKernel(kernels);
  spirv::TargetEnvAttr target = spirv::lookupTargetEnv(kernels);
  kernel::preservePoisonFlags(kernels, target.getTripleAttr());
  bool isLibrary = true;
  for (gpu::GPUFuncOp function : kernels.getOps<gpu::GPUFuncOp>()) {
    if (!function.isKernel())
      continue;
    isLibrary = false;
    kernel::formMatrices(function, named);
    if (mlir::failed(stateLaunch(function, named)))
      return mlir::failure();
  }
  kernel::expandSubgroupOps(kernels);
  kernel::packResults(kernels);

  mlir::Block *block = kernels->getBlock();
  Operation *next = kernels->getNextNode();
  if (mlir::failed(kernel::convertOps(kernels, target)))
    return mlir::failure();
  auto module = mlir::cast<spirv::ModuleOp>(next ? next->getPrevNode() : &block->back());
  if (isLibrary)
    kernel::addLinkage(module);
  return mlir::failure(mlir::failed(kernel::finishModule(module)) ||
                       mlir::failed(kernel::fitToTarget(module)));
}

mlir::LogicalResult lowerLifted(mlir::ModuleOp lifted) {
  mlir::OperationState state(lifted.getLoc(), spirv::ModuleOp::getOperationName());
  for (mlir::NamedAttribute attr : lifted->getAttrs())
    if (llvm::StringRef name = attr.getName(); name.consume_front(scf::kModulePrefix))
      state.addAttribute(name, attr.getValue());
  state.addRegion()->takeBody(lifted.getBodyRegion());
  auto module = mlir::cast<spirv::ModuleOp>(mlir::OpBuilder(lifted).create(state));
  lifted.erase();
  if (!module.getVceTripleAttr())
    return module.emitOpError("needs a version and capabilities");

  if (mlir::failed(kernel::structurizeBranches(module)))
    return mlir::failure();
  kernel::preservePoisonFlags(module, module.getVceTripleAttr());
  scf::lowerRaisedOps(module);
  // Passes on the SCF form may have brought in ops of other dialects.
  bool hasOthers = module
                       .walk([](Operation *op) {
                         return kernel::needsConversion(op) ? mlir::WalkResult::interrupt()
                                                            : mlir::WalkResult::advance();
                       })
                       .wasInterrupted();
  auto limits = spirv::getDefaultResourceLimits(module.getContext());
  if (hasOthers && mlir::failed(kernel::convertOps(
                       module, spirv::TargetEnvAttr::get(module.getVceTripleAttr(), limits))))
    return mlir::failure();
  return kernel::finishModule(module);
}

/// Functions beside kernels are the host's. They stay, and with them a copy of each module that
/// they launch a kernel from.
mlir::LogicalResult lowerKernelsOf(mlir::ModuleOp parent) {
  llvm::SmallVector<mlir::OwningOpRef<Operation *>> launched;
  for (gpu::GPUModuleOp kernels : parent.getOps<gpu::GPUModuleOp>())
    if (!mlir::SymbolTable::symbolKnownUseEmpty(kernels, parent))
      launched.emplace_back(kernels->clone());
  kernel::settleLaunches(parent);
  for (gpu::GPUModuleOp kernels : llvm::to_vector(parent.getOps<gpu::GPUModuleOp>()))
    if (mlir::failed(lowerKernel(kernels)))
      return mlir::failure();
  for (mlir::OwningOpRef<Operation *> &kernels : launched)
    parent.push_back(kernels.release());
  return mlir::success();
}

mlir::LogicalResult lowerAllOf(mlir::ModuleOp parent) {
  if (mlir::failed(kernel::gatherBareFunctions(parent)))
    return mlir::failure();
  for (mlir::ModuleOp inner : llvm::to_vector(parent.getOps<mlir::ModuleOp>()))
    if (mlir::failed(scf::isLifted(inner) ? lowerLifted(inner) : lowerAllOf(inner)))
      return mlir::failure();
  return lowerKernelsOf(parent);
}

} // namespace

mlir::LogicalResult lowerToSpirv(mlir::ModuleOp root) {
  mlir::DialectRegistry registry;
  registerKernelDialects(registry);
  for (llvm::StringRef name : registry.getDialectNames())
    root.getContext()->getOrLoadDialect(name);
  if (scf::isLifted(root))
    return root.emitOpError("is a lifted module, which can be lowered only within another module");
  if (mlir::failed(kernel::outlineLaunches(root)) || mlir::failed(lowerAllOf(root)))
    return mlir::failure();
  unprotect(root);
  return mlir::success();
}

} // namespace spvrt

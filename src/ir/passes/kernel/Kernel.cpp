// Lowers `gpu.module` kernels and lifted modules. Upstream's patterns convert the types and every
// op but SCF's, which are then lowered by our own code.

#include "ir/dialect/Attributes.h"
#include "ir/passes/kernel/Environment.h"
#include "ir/passes/kernel/Launches.h"
#include "ir/passes/kernel/Memory.h"
#include "ir/passes/kernel/MissingOps.h"
#include "ir/passes/kernel/Vectors.h"
#include "ir/passes/scf/Form.h"
#include "spvrt/Mlir.h"
#include "support/StatedGrid.h"

#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Conversion/FuncToSPIRV/FuncToSPIRV.h"
#include "mlir/Conversion/GPUToSPIRV/GPUToSPIRV.h"
#include "mlir/Conversion/IndexToSPIRV/IndexToSPIRV.h"
#include "mlir/Conversion/MathToSPIRV/MathToSPIRV.h"
#include "mlir/Conversion/MemRefToSPIRV/MemRefToSPIRV.h"
#include "mlir/Conversion/UBToSPIRV/UBToSPIRV.h"
#include "mlir/Conversion/VectorToSPIRV/VectorToSPIRV.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"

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
  replacer.addReplacement([](mlir::MemRefType type) -> std::optional<mlir::Type> {
    std::optional<spirv::StorageClass> storage;
    if (auto space = mlir::dyn_cast_or_null<gpu::AddressSpaceAttr>(type.getMemorySpace()))
      storage = space.getValue() == gpu::AddressSpace::Workgroup ? spirv::StorageClass::Workgroup
                : space.getValue() == gpu::AddressSpace::Private
                    ? spirv::StorageClass::Function
                    : spirv::StorageClass::StorageBuffer;
    else
      storage = spirv::mapMemorySpaceToVulkanStorageClass(type.getMemorySpace());
    return storage ? inStorageClass(type, *storage) : type;
  });
  replacer.recursivelyReplaceElementsIn(module, true, false, true);
}

bool isSpirv(Operation *op) { return op->getName().getDialectNamespace() == "spirv"; }

/// Whether an op is neither SPIR-V nor one that lowerControlFlow takes care of.
bool needsConversion(Operation *op) {
  // A lifted switch keeps the width of its selector.
  bool isSelector = mlir::isa<mlir::arith::IndexCastOp, mlir::arith::IndexCastUIOp>(op) &&
                    !op->use_empty() &&
                    llvm::all_of(op->getUsers(), llvm::IsaPred<mlir::scf::IndexSwitchOp>);
  return !isSpirv(op) && op->getName().getDialectNamespace() != "scf" && !isSelector;
}

/// Upstream keeps a float of 8 bits in an integer, and would then compute with that.
mlir::WalkResult refuseSmallFloats(Operation *op) {
  auto isSmall = [](mlir::Type type) {
    auto real = mlir::dyn_cast<mlir::FloatType>(mlir::getElementTypeOrSelf(type));
    return real && real.getWidth() < 16;
  };
  if (op->hasTrait<mlir::OpTrait::Elementwise>() &&
      !mlir::isa<mlir::arith::BitcastOp, mlir::arith::SelectOp>(op) &&
      (llvm::any_of(op->getOperandTypes(), isSmall) || llvm::any_of(op->getResultTypes(), isSmall)))
    return op->emitOpError("cannot compute with floats of fewer than 16 bits");
  return mlir::success();
}

mlir::LogicalResult convert(Operation *module, spirv::TargetEnvAttr environment) {
  mlir::MLIRContext *context = module->getContext();
  bool isKernel = mlir::isa<gpu::GPUModuleOp>(module);
  llvm::SmallVector<Operation *> foreign;
  module->getRegion(0).walk([&](Operation *op) {
    if (isKernel || needsConversion(op) || mlir::isa<mlir::scf::ExecuteRegionOp>(op))
      foreign.push_back(op);
  });
  kernel::expandMissingOps(context, foreign);
  if (module->walk(refuseSmallFloats).wasInterrupted())
    return mlir::failure();

  mlir::SPIRVConversionOptions options;
  options.emulateLT32BitScalarTypes = false; // That would change results without a word.
  mlir::SPIRVTypeConverter converter(environment, options);
  mlir::RewritePatternSet patterns(context);
  mlir::populateMMAToSPIRVCoopMatrixTypeConversion(converter);
  bool refused = false;
  kernel::populateWideVectorConversion(converter, patterns, refused);
  kernel::populateMissingOpConversion(converter, patterns);
  mlir::populateGPUToSPIRVPatterns(converter, patterns);
  mlir::populateGpuWMMAToSPIRVCoopMatrixKHRConversionPatterns(converter, patterns);
  mlir::arith::populateArithToSPIRVPatterns(converter, patterns);
  mlir::populateMathToSPIRVPatterns(converter, patterns);
  mlir::populateMemRefToSPIRVPatterns(converter, patterns);
  mlir::populateBuiltinFuncToSPIRVPatterns(converter, patterns);
  mlir::populateFuncToSPIRVPatterns(converter, patterns);
  mlir::populateVectorToSPIRVPatterns(converter, patterns);
  mlir::index::populateIndexToSPIRVPatterns(converter, patterns);
  mlir::ub::populateUBToSPIRVConversionPatterns(converter, patterns);

  // For a kernel, the target decides between the patterns for Vulkan and those for OpenCL.
  mlir::ConversionTarget anySpirv(*context);
  std::unique_ptr<mlir::ConversionTarget> allowed = mlir::SPIRVConversionTarget::get(environment);
  mlir::ConversionTarget &target = isKernel ? *allowed : anySpirv;
  target.markUnknownOpDynamicallyLegal(
      [](Operation *op) { return isSpirv(op) || mlir::isa<mlir::UnrealizedConversionCastOp>(op); });
  target.addDynamicallyLegalOp<mlir::arith::IndexCastOp, mlir::arith::IndexCastUIOp>(
      [&](Operation *op) { return !isKernel && !needsConversion(op); });
  mlir::scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns, target);
  target.addDynamicallyLegalOp<mlir::scf::ForOp>(
      [&](Operation *op) { return converter.isLegal(op); });
  return mlir::failure(mlir::applyFullConversion(module, target, std::move(patterns)).failed() ||
                       refused);
}

mlir::LogicalResult finish(spirv::ModuleOp module) {
  if (mlir::failed(scf::lowerControlFlow(module)))
    return mlir::failure();
  return mlir::failure(module
                           .walk([](Operation *op) -> mlir::WalkResult {
                             if (isSpirv(op))
                               return mlir::success();
                             return op->emitOpError("cannot be converted to SPIR-V");
                           })
                           .wasInterrupted());
}

llvm::SmallVector<std::string> gridsOf(gpu::GPUModuleOp kernels) {
  llvm::SmallVector<std::string> grids;
  for (gpu::GPUFuncOp function : kernels.getOps<gpu::GPUFuncOp>())
    if (auto known = function.getKnownGridSize(); known && function.isKernel()) {
      Grid grid{};
      llvm::copy(*known, grid.begin());
      grids.push_back(encodeGrid(grid, function.getName()));
    }
  return grids;
}

mlir::LogicalResult lowerKernel(gpu::GPUModuleOp kernels) {
  completeKernel(kernels);
  llvm::SmallVector<std::string> grids = gridsOf(kernels);
  mlir::Block *block = kernels->getBlock();
  Operation *next = kernels->getNextNode();
  if (mlir::failed(convert(kernels, spirv::lookupTargetEnv(kernels))))
    return mlir::failure();
  auto module = mlir::cast<spirv::ModuleOp>(next ? next->getPrevNode() : &block->back());
  if (mlir::failed(finish(module)) || mlir::failed(kernel::fitToVulkan(module)))
    return mlir::failure();

  auto builder = mlir::OpBuilder::atBlockBegin(module.getBody());
  for (const std::string &grid : grids)
    builder.create(module.getLoc(), builder.getStringAttr("spirv.x.SourceExtension"), {}, {},
                   builder.getNamedAttr(dialect::kArgsAttr, builder.getStrArrayAttr({grid})));
  return mlir::success();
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

  scf::lowerRaisedOps(module);
  // Passes on the SCF form may have brought in ops of other dialects.
  bool hasOthers = module
                       .walk([](Operation *op) {
                         return needsConversion(op) ? mlir::WalkResult::interrupt()
                                                    : mlir::WalkResult::advance();
                       })
                       .wasInterrupted();
  auto limits = spirv::getDefaultResourceLimits(module.getContext());
  if (hasOthers &&
      mlir::failed(convert(module, spirv::TargetEnvAttr::get(module.getVceTripleAttr(), limits))))
    return mlir::failure();
  return finish(module);
}

llvm::SmallVector<Operation *> findUnlowered(mlir::ModuleOp root) {
  llvm::SmallVector<Operation *> modules;
  root.walk<mlir::WalkOrder::PreOrder>([&](Operation *op) {
    if (op != root && (mlir::isa<gpu::GPUModuleOp>(op) || scf::isLifted(op)))
      modules.push_back(op);
    return mlir::isa<mlir::ModuleOp>(op) ? mlir::WalkResult::advance() : mlir::WalkResult::skip();
  });
  return modules;
}

} // namespace

mlir::LogicalResult lowerToSpirv(mlir::ModuleOp root) {
  if (findUnlowered(root).empty())
    return mlir::success();

  mlir::DialectRegistry registry;
  registerKernelDialects(registry);
  for (llvm::StringRef name : registry.getDialectNames())
    root.getContext()->getOrLoadDialect(name);
  root.walk<mlir::WalkOrder::PreOrder>([](Operation *op) {
    auto parent = mlir::dyn_cast<mlir::ModuleOp>(op);
    if (parent && !parent.getOps<gpu::GPUModuleOp>().empty())
      kernel::settleLaunches(parent);
    return parent ? mlir::WalkResult::advance() : mlir::WalkResult::skip();
  });
  for (Operation *op : findUnlowered(root)) {
    auto lifted = mlir::dyn_cast<mlir::ModuleOp>(op);
    auto kernels = mlir::dyn_cast<gpu::GPUModuleOp>(op);
    if ((lifted && mlir::failed(lowerLifted(lifted))) ||
        (kernels && mlir::failed(lowerKernel(kernels))))
      return mlir::failure();
  }
  unprotect(root);
  return mlir::success();
}

} // namespace spvrt

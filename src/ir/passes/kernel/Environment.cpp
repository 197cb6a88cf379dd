#include "ir/passes/kernel/Environment.h"

#include "ir/passes/kernel/Launches.h"
#include "ir/passes/kernel/Poison.h"
#include "ir/passes/kernel/Retype.h"

#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Dialect/SPIRV/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

namespace spvrt::kernel {
namespace {

using mlir::Operation;
namespace spirv = mlir::spirv;
using spirv::Capability;

/// Upstream says nothing of signs, so that a device would take all integers for unsigned ones.
void markSignedFactors(spirv::KHRCooperativeMatrixMulAddOp op) {
  using enum spirv::CooperativeMatrixOperandsKHR;
  auto isSigned = [](mlir::Value matrix) {
    return mlir::cast<spirv::CooperativeMatrixType>(matrix.getType())
        .getElementType()
        .isSignedInteger();
  };
  if (isSigned(op.getA()) || isSigned(op.getB()))
    op.setMatrixOperands((isSigned(op.getA()) ? ASigned : None) |
                         (isSigned(op.getB()) ? BSigned : None) | CSigned | ResultSigned);
}

/// Upstream emits atomics that order no kind of memory, which Vulkan rejects.
void adaptToVulkan(Operation *op) {
  using enum spirv::MemorySemantics;
  if (auto order = op->getAttrOfType<spirv::MemorySemanticsAttr>("semantics");
      order && order.getValue() == AcquireRelease)
    op->setAttr("semantics",
                spirv::MemorySemanticsAttr::get(op->getContext(),
                                                AcquireRelease | UniformMemory | WorkgroupMemory));
}

/// Adds a capability, which is in core from `version` on or has its extension listed already.
void require(spirv::ModuleOp module, Capability capability,
             spirv::Version version = spirv::Version::V_1_3) {
  spirv::VerCapExtAttr triple = module.getVceTripleAttr();
  auto capabilities = llvm::to_vector(triple.getCapabilities());
  if (!llvm::is_contained(capabilities, capability))
    capabilities.push_back(capability);
  module.setVceTripleAttr(
      spirv::VerCapExtAttr::get(std::max(triple.getVersion(), version), capabilities,
                                llvm::to_vector(triple.getExtensions()), module.getContext()));
}

/// The target has either the version or the extension, or there would be no such decoration.
void allowWrapDecorations(spirv::ModuleOp module) {
  spirv::VerCapExtAttr triple = module.getVceTripleAttr();
  spirv::Version version = triple.getVersion();
  llvm::SmallSetVector<spirv::Extension, 4> extensions(llvm::from_range, triple.getExtensions());
  if (spirv::lookupTargetEnv(module).getVersion() >= spirv::Version::V_1_4)
    version = std::max(version, spirv::Version::V_1_4);
  else
    extensions.insert(spirv::Extension::SPV_KHR_no_integer_wrap_decoration);
  module.setVceTripleAttr(spirv::VerCapExtAttr::get(version,
                                                    llvm::to_vector(triple.getCapabilities()),
                                                    extensions.getArrayRef(), module.getContext()));
}

/// Under the Vulkan memory model, a barrier orders only the accesses that ask for it.
void useVulkanMemoryModel(spirv::ModuleOp module) {
  using enum spirv::StorageClass;
  require(module, Capability::VulkanMemoryModel);
  module.setMemoryModel(spirv::MemoryModel::Vulkan);
  llvm::SmallVector<spirv::ControlBarrierOp> barriers = collect<spirv::ControlBarrierOp>(module);
  for (spirv::ControlBarrierOp barrier : barriers)
    barrier.setMemorySemantics(barrier.getMemorySemantics() |
                               spirv::MemorySemantics::MakeAvailable |
                               spirv::MemorySemantics::MakeVisible);
  module.walk([&](Operation *op) {
    if (auto scope = op->getAttrOfType<spirv::ScopeAttr>("memory_scope");
        scope && scope.getValue() == spirv::Scope::Device)
      require(module, Capability::VulkanMemoryModelDeviceScope);
    bool isPlain = mlir::isa<spirv::LoadOp, spirv::StoreOp>(op);
    if (barriers.empty() ||
        (!isPlain &&
         !mlir::isa<spirv::KHRCooperativeMatrixLoadOp, spirv::KHRCooperativeMatrixStoreOp>(op)) ||
        !llvm::is_contained(
            {StorageBuffer, Workgroup},
            mlir::cast<spirv::PointerType>(op->getOperand(0).getType()).getStorageClass()))
      return;
    llvm::StringRef name = isPlain ? "memory_access" : "memory_operand";
    auto given = op->getAttrOfType<spirv::MemoryAccessAttr>(name);
    op->setAttr(name, spirv::MemoryAccessAttr::get(
                          op->getContext(), (given ? given.getValue() : spirv::MemoryAccess::None) |
                                                spirv::MemoryAccess::NonPrivatePointer));
  });
}

/// A memref that is carried, selected or passed is a pointer that varies.
mlir::LogicalResult allowVarying(spirv::ModuleOp module, mlir::Value value, bool isParameter) {
  auto pointer = mlir::dyn_cast<spirv::PointerType>(value.getType());
  if (!pointer)
    return mlir::success();
  spirv::StorageClass storage = pointer.getStorageClass();
  bool isBuffer = storage == spirv::StorageClass::StorageBuffer;
  if (isBuffer || storage == spirv::StorageClass::Workgroup)
    require(module, isBuffer && isParameter ? Capability::VariablePointersStorageBuffer
                                            : Capability::VariablePointers);
  else if (!isParameter)
    return mlir::emitError(value.getLoc(),
                           "only memrefs of buffers and of workgroup memory can be carried");
  return mlir::success();
}

/// Upstream packs a buffer's vectors of three elements, which Vulkan aligns like those of four.
void alignTriples(spirv::ModuleOp module, spirv::GlobalVariableOp variable) {
  auto pointer = mlir::cast<spirv::PointerType>(variable.getType());
  auto block = mlir::dyn_cast<spirv::StructType>(pointer.getPointeeType());
  if (pointer.getStorageClass() != spirv::StorageClass::StorageBuffer ||
      !mlir::isa<spirv::ArrayType, spirv::RuntimeArrayType>(block.getElementType(0)))
    return;
  auto array = mlir::cast<spirv::CompositeType>(block.getElementType(0));
  auto element = mlir::dyn_cast<mlir::VectorType>(array.getElementType(0));
  if (!element || element.getNumElements() != 3)
    return;
  unsigned stride = 4 * element.getElementTypeBitWidth() / 8;
  mlir::Type aligned =
      array.hasCompileTimeKnownNumElements()
          ? mlir::Type(spirv::ArrayType::get(element, array.getNumElements(), stride))
          : spirv::RuntimeArrayType::get(element, stride);
  pointer = spirv::PointerType::get(spirv::StructType::get(aligned, 0), pointer.getStorageClass());
  variable.setType(pointer);
  module.walk([&](spirv::AddressOfOp address) {
    if (address.getVariable() == variable.getSymName())
      address.getResult().setType(pointer);
  });
}

/// Upstream deduces what ops and types need, but not what built-ins and varying pointers do.
mlir::LogicalResult completeRequirements(spirv::ModuleOp module, Operation *op) {
  if (auto variable = mlir::dyn_cast<spirv::GlobalVariableOp>(op);
      variable && variable.getBuiltIn().value_or("").contains("Subgroup"))
    require(module, Capability::GroupNonUniform);
  if (auto scope = op->getAttrOfType<spirv::ScopeAttr>("execution_scope");
      scope && scope.getValue() != spirv::Scope::Subgroup &&
      !mlir::isa<spirv::ControlBarrierOp>(op))
    return mlir::emitError(op->getLoc(), "Vulkan has collective operations only for subgroups");
  if (mlir::isa<spirv::SelectOp>(op))
    return allowVarying(module, op->getResult(0), false);
  for (mlir::Region &region : op->getRegions())
    for (mlir::Block &block : region)
      for (mlir::Value argument : block.getArguments())
        if (mlir::failed(allowVarying(module, argument, block.isEntryBlock())))
          return mlir::failure();
  return mlir::success();
}

/// Upstream lists an entry point's variables by the rules of the target's version, and may then
/// deduce one before 1.4, which allows only inputs and outputs there.
void trimInterfaces(spirv::ModuleOp module) {
  if (module.getVceTripleAttr().getVersion() >= spirv::Version::V_1_4)
    return;
  for (spirv::EntryPointOp entry : module.getOps<spirv::EntryPointOp>()) {
    auto kept = llvm::filter_to_vector(entry.getInterface(), [&](mlir::Attribute name) {
      auto variable =
          module.lookupSymbol<spirv::GlobalVariableOp>(mlir::cast<mlir::SymbolRefAttr>(name));
      return variable.storageClass() == spirv::StorageClass::Input ||
             variable.storageClass() == spirv::StorageClass::Output;
    });
    entry.setInterfaceAttr(mlir::ArrayAttr::get(module.getContext(), kept));
  }
}

} // namespace

mlir::LogicalResult fitToTarget(spirv::ModuleOp module) {
  bool isVulkan = !targetsOpenCl(module);
  if (isVulkan)
    module.walk(adaptToVulkan);
  module.walk(markSignedFactors);
  // Upstream marks the format of a printf so, though its storage class says as much.
  for (spirv::GlobalVariableOp variable : module.getOps<spirv::GlobalVariableOp>())
    variable->removeAttr("Constant");
  auto passes = mlir::PassManager::on<spirv::ModuleOp>(module.getContext());
  passes.addPass(spirv::createSPIRVLowerABIAttributesPass());
  passes.addPass(spirv::createSPIRVUpdateVCEPass());
  auto complete = [&](Operation *op) -> mlir::WalkResult {
    return completeRequirements(module, op);
  };
  if (mlir::failed(passes.run(module)) || (isVulkan && module.walk(complete).wasInterrupted()))
    return mlir::failure();
  if (llvm::any_of(collect(module), hasWrapDecoration))
    allowWrapDecorations(module);
  if (module.getOps<spirv::EntryPointOp>().empty() ||
      llvm::any_of(module.getOps<spirv::FuncOp>(),
                   [](spirv::FuncOp each) { return each.getLinkageAttributes().has_value(); }))
    require(module, Capability::Linkage, spirv::Version::V_1_0);
  // Cooperative matrices exist only under the Vulkan memory model, which upstream does not choose.
  if (isVulkan && llvm::is_contained(module.getVceTripleAttr().getCapabilities(),
                                     Capability::CooperativeMatrixKHR))
    useVulkanMemoryModel(module);
  for (spirv::GlobalVariableOp variable : module.getOps<spirv::GlobalVariableOp>())
    alignTriples(module, variable);
  trimInterfaces(module);
  return mlir::success();
}

} // namespace spvrt::kernel

#include "ir/passes/kernel/Environment.h"

#include "mlir/Dialect/SPIRV/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

namespace spvrt::kernel {
namespace {

using mlir::Operation;
namespace spirv = mlir::spirv;
using spirv::Capability;

/// Upstream emits two things that Vulkan rejects: wrap decorations without their extension, and
/// atomics that order no kind of memory.
void adaptToVulkan(Operation *op) {
  op->removeAttr("no_signed_wrap");
  op->removeAttr("no_unsigned_wrap");
  using enum spirv::MemorySemantics;
  if (auto order = op->getAttrOfType<spirv::MemorySemanticsAttr>("semantics");
      order && order.getValue() == AcquireRelease)
    op->setAttr("semantics",
                spirv::MemorySemanticsAttr::get(op->getContext(),
                                                AcquireRelease | UniformMemory | WorkgroupMemory));
}

/// Adds a capability, which is in core from SPIR-V 1.3 on or has its extension listed already.
void require(spirv::ModuleOp module, Capability capability) {
  spirv::VerCapExtAttr triple = module.getVceTripleAttr();
  auto capabilities = llvm::to_vector(triple.getCapabilities());
  if (!llvm::is_contained(capabilities, capability))
    capabilities.push_back(capability);
  module.setVceTripleAttr(
      spirv::VerCapExtAttr::get(std::max(triple.getVersion(), spirv::Version::V_1_3), capabilities,
                                llvm::to_vector(triple.getExtensions()), module.getContext()));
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

mlir::LogicalResult fitToVulkan(spirv::ModuleOp module) {
  module.walk(adaptToVulkan);
  auto passes = mlir::PassManager::on<spirv::ModuleOp>(module.getContext());
  passes.addPass(spirv::createSPIRVLowerABIAttributesPass());
  passes.addPass(spirv::createSPIRVUpdateVCEPass());
  auto complete = [&](Operation *op) -> mlir::WalkResult {
    return completeRequirements(module, op);
  };
  if (mlir::failed(passes.run(module)) || module.walk(complete).wasInterrupted())
    return mlir::failure();
  // Cooperative matrices exist only under the Vulkan memory model, which upstream does not choose.
  if (llvm::is_contained(module.getVceTripleAttr().getCapabilities(),
                         Capability::CooperativeMatrixKHR)) {
    require(module, Capability::VulkanMemoryModel);
    module.setMemoryModel(spirv::MemoryModel::Vulkan);
  }
  for (spirv::GlobalVariableOp variable : module.getOps<spirv::GlobalVariableOp>())
    alignTriples(module, variable);
  trimInterfaces(module);
  return mlir::success();
}

} // namespace spvrt::kernel

#include "ir/passes/kernel/Explain.h"

#include "ir/passes/kernel/Retype.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/Support/FormatVariadic.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;
using llvm::formatv;
using spirv::Capability;

/// Is shown each illegal op before the other patterns are, and converts none.
struct Observer : RewritePattern {
  Observer(MLIRContext *context, std::function<void(Operation *)> observe)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1000, context),
        observe(std::move(observe)) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter & /*rewriter*/) const override {
    observe(op);
    return failure();
  }

  std::function<void(Operation *)> observe;
};

/// Of requirements that each list their alternatives, the first that the target does not meet.
template <typename Requirements>
std::string findLacking(const Requirements &all, StringRef kind, const spirv::TargetEnv &target) {
  for (auto alternatives : all)
    if (!target.allows(alternatives)) {
      auto names = llvm::map_to_vector(alternatives, [](auto each) { return stringifyEnum(each); });
      return formatv("the {0} {1}, which the target lacks", kind, llvm::join(names, " or "));
    }
  return "";
}

std::string findLacking(Type type, std::optional<spirv::StorageClass> storage,
                        const spirv::TargetEnv &target) {
  auto own = dyn_cast<spirv::SPIRVType>(type);
  if (!own)
    return "";
  SmallVector<ArrayRef<Capability>> capabilities;
  SmallVector<ArrayRef<spirv::Extension>> extensions;
  own.getCapabilities(capabilities, storage);
  own.getExtensions(extensions, storage);
  std::string lacking = findLacking(capabilities, "capability", target);
  return lacking.empty() ? findLacking(extensions, "extension", target) : lacking;
}

std::string explainType(Type type, const TypeConverter &converter, const spirv::TargetEnv &target) {
  if (auto vector = dyn_cast<VectorType>(type); vector && vector.isScalable())
    return "SPIR-V has no scalable vectors";
  if (isa<TensorType>(type))
    return "tensors are lowered only in kernels and bare functions";
  if (auto tuple = dyn_cast<TupleType>(type))
    for (Type member : tuple)
      if (!converter.convertType(member))
        return explainType(member, converter, target);
  Type element = getElementTypeOrSelf(type);
  if (element != type && !converter.convertType(element))
    return explainType(element, converter, target);
  if (auto memory = dyn_cast<BaseMemRefType>(type)) {
    auto space = dyn_cast_or_null<spirv::StorageClassAttr>(memory.getMemorySpace());
    if (!space)
      return formatv("the memory space of {0} is no storage class", type);
    std::string lacking = findLacking(element, space.getValue(), target);
    return lacking.empty()
               ? formatv("{0} needs a constant layout, and elements that are numbers or vectors",
                         type)
                     .str()
               : formatv("memory of {0} needs {1}", element, lacking).str();
  }
  std::string lacking = findLacking(type, std::nullopt, target);
  return lacking.empty() ? formatv("SPIR-V has no type for {0}", type).str()
                         : formatv("{0} needs {1}", type, lacking).str();
}

/// The reason that holds for a kind of op, if its types are not at fault.
StringRef explainKind(Operation *op) {
  if (isa<gpu::GPUModuleOp>(op))
    return "the target has neither the capability Shader nor Kernel";
  if (isa<scf::ParallelOp, scf::ForallOp>(op))
    return "parallel loops must be mapped to invocations, or made sequential, first";
  if (isa<gpu::PrintfOp>(op))
    return "it needs an OpenCL target, with the capabilities Kernel and Int8";
  if (isa<gpu::AllReduceOp>(op))
    return "Vulkan has collective operations only for subgroups";
  if (isa<cf::AssertOp>(op))
    return "SPIR-V cannot abort a kernel";
  if (isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op))
    return "of the atomics, only the sums, extremes, 'andi' and 'ori' of integers are lowered, "
           "and for OpenCL only in workgroup memory";
  if (isa<memref::AllocOp, memref::AllocaOp, gpu::DynamicSharedMemoryOp>(op))
    return "only 'memref.alloc' in workgroup memory and 'memref.alloca' in private memory are "
           "lowered, with static sizes";
  if (isa<memref::GlobalOp, memref::GetGlobalOp>(op))
    return "a global must be a constant, or uninitialized workgroup memory";
  if (isa<memref::LoadOp, memref::StoreOp>(op))
    return "outside the arguments of a kernel, a memref needs constant strides and a constant "
           "offset";
  if (isa<memref::CopyOp>(op))
    return "a copy must be written as loads and stores first";
  if (isa<memref::DimOp>(op))
    return "the dimension must be a constant, and its size static or the outermost of a buffer";
  if (isa<ViewLikeOpInterface>(op))
    return "SPIR-V has no pointer into an array, so a view can be accessed, but not passed or "
           "carried, and must keep the type of its elements";
  if (isa_and_nonnull<math::MathDialect>(op->getDialect()) &&
      getElementTypeOrSelf(op->getOperand(0)).isF64())
    return "GLSL.std.450 has this function only for floats of up to 32 bits";
  return "";
}

} // namespace

LogicalResult convertOrExplain(Operation *root, const ConversionTarget &target,
                               RewritePatternSet patterns, Explain ofOriginal, Explain ofCreated) {
  DenseSet<Operation *> originals(llvm::from_range, collect(root));
  Operation *current = nullptr;
  std::string reason;
  patterns.add<Observer>(root->getContext(), [&](Operation *op) {
    if (originals.contains(op)) {
      current = op;
      reason.clear();
    } else if (reason.empty()) {
      reason = ofCreated(op);
    }
  });

  std::vector<Diagnostic> held;
  LogicalResult result = failure();
  {
    ScopedDiagnosticHandler handler(
        root->getContext(), [&](Diagnostic &diagnostic) { held.push_back(std::move(diagnostic)); });
    result = applyFullConversion(root, target, std::move(patterns));
  }
  // The driver's own error comes last, and the ops are as they were before it began.
  if (failed(result) && current && !held.empty() && held.back().getLocation() == current->getLoc())
    held.back() << ": " << (reason.empty() ? ofOriginal(current) : reason);
  for (Diagnostic &diagnostic : held)
    root->getContext()->getDiagEngine().emit(std::move(diagnostic));
  return result;
}

std::string explainRequirements(Operation *op, const spirv::TargetEnv &target) {
  std::string lacking;
  if (auto needs = dyn_cast<spirv::QueryCapabilityInterface>(op)) {
    auto all = needs.getCapabilities();
    // There are patterns for both Vulkan and OpenCL, and those for the other one say nothing.
    for (ArrayRef<Capability> alternatives : all)
      if (!target.allows(alternatives) && llvm::all_of(alternatives, [](Capability each) {
            return each == Capability::Kernel || each == Capability::Shader;
          }))
        return "";
    lacking = findLacking(all, "capability", target);
  }
  if (auto needs = dyn_cast<spirv::QueryExtensionInterface>(op); needs && lacking.empty())
    lacking = findLacking(needs.getExtensions(), "extension", target);
  if (auto needs = dyn_cast<spirv::QueryMinVersionInterface>(op);
      needs && lacking.empty() && needs.getMinVersion() > target.getVersion())
    lacking = formatv("SPIR-V {0}, which is newer than the target",
                      stringifyEnum(*needs.getMinVersion()));
  if (!lacking.empty())
    return formatv("'{0}' needs {1}", op->getName(), lacking);
  SmallVector<Type> types = typesOf(op);
  if (auto variable = dyn_cast<spirv::GlobalVariableOp>(op))
    types.push_back(variable.getType());
  for (Type type : types)
    if (lacking = findLacking(type, std::nullopt, target); !lacking.empty())
      return formatv("{0} needs {1}", type, lacking);
  return "";
}

std::string explainOp(Operation *op, const TypeConverter &converter,
                      const spirv::TargetEnv &target) {
  if (std::string needs = explainRequirements(op, target); !needs.empty())
    return needs;
  for (Type type : typesOf(op))
    if (!converter.convertType(type) && (!isa<MemRefType>(type) || explainKind(op).empty()))
      return explainType(type, converter, target);
  if (StringRef reason = explainKind(op); !reason.empty())
    return reason.str();
  return formatv("it has no lowering to SPIR-V for the types {0}",
                 FunctionType::get(op->getContext(), op->getOperandTypes(), op->getResultTypes()));
}

} // namespace spvrt::kernel

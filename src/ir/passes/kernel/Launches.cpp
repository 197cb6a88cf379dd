#include "ir/passes/kernel/Launches.h"

#include "ir/dialect/Attributes.h"
#include "ir/passes/kernel/Constants.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;

constexpr std::array<int32_t, 3> kDefaultBlock{64, 1, 1};

/// Null unless all three follow from constants.
DenseI32ArrayAttr constantsOf(gpu::KernelDim3 sizes) {
  SmallVector<int32_t, 3> numbers;
  for (Value size : {sizes.x, sizes.y, sizes.z}) {
    int64_t number = foldToInteger(size).value_or(0);
    if (number <= 0 || number > INT32_MAX)
      return nullptr;
    numbers.push_back(static_cast<int32_t>(number));
  }
  return DenseI32ArrayAttr::get(sizes.x.getContext(), numbers);
}

/// What the kernel says itself comes first, and then the first launch.
void adoptSizes(gpu::LaunchFuncOp launch) {
  auto kernel = SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(launch, launch.getKernel());
  if (!kernel)
    return;
  DenseI32ArrayAttr block = constantsOf(launch.getBlockSizeOperandValues());
  DenseI32ArrayAttr known = spirv::lookupLocalWorkGroupSize(kernel);
  known = known ? known : kernel.getKnownBlockSizeAttr();
  if (!known)
    kernel.setKnownBlockSizeAttr(known = block);
  if (known == block && !kernel.getKnownGridSizeAttr())
    kernel.setKnownGridSizeAttr(constantsOf(launch.getGridSizeOperandValues()));
}

void merge(gpu::GPUModuleOp from, gpu::GPUModuleOp into) {
  SymbolTable theirs(from), ours(into);
  for (Operation &op : *from.getBody()) {
    auto symbol = dyn_cast<SymbolOpInterface>(op);
    if (!symbol || !ours.lookup(symbol.getName()))
      continue;
    std::string stem = (isa<gpu::GPUFuncOp>(op) ? from.getName() : symbol.getName()).str();
    std::string name = stem;
    for (int number = 1; ours.lookup(name) || theirs.lookup(name); ++number)
      name = stem + "_" + std::to_string(number);
    (void)theirs.rename(&op, name); // It fails only for uses in ops that are not registered.
  }
  into.getBody()->getOperations().splice(into.getBody()->end(), from.getBody()->getOperations());
  from.erase();
}

void bind(gpu::GPUFuncOp kernel, unsigned argument, uint32_t set, uint32_t binding) {
  std::optional<spirv::StorageClass> storage;
  if (kernel.getArgumentTypes()[argument].isIntOrIndexOrFloat())
    storage = spirv::StorageClass::StorageBuffer;
  kernel.setArgAttr(argument, spirv::getInterfaceVarABIAttrName(),
                    spirv::getInterfaceVarABIAttr(set, binding, storage, kernel.getContext()));
}

/// Arguments without a binding follow the highest one of set 0.
void bindArguments(gpu::GPUFuncOp kernel) {
  auto bindingOf = [&](unsigned argument) {
    return kernel.getArgAttrOfType<spirv::InterfaceVarABIAttr>(argument,
                                                               spirv::getInterfaceVarABIAttrName());
  };
  uint32_t next = 0;
  for (unsigned argument = 0; argument < kernel.getNumArguments(); ++argument)
    if (auto given = bindingOf(argument); given && given.getDescriptorSet() == 0)
      next = std::max(next, given.getBinding() + 1);
  for (unsigned argument = 0; argument < kernel.getNumArguments(); ++argument)
    if (!bindingOf(argument))
      bind(kernel, argument, 0, next++);
}

void passLayout(gpu::GPUFuncOp kernel, BlockArgument argument) {
  auto type = dyn_cast<MemRefType>(argument.getType());
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!type || failed(type.getStridesAndOffset(strides, offset)))
    return;
  bool isDense = type.getLayout().isIdentity();
  bool hasConstantLayout = ShapedType::isStatic(offset) && ShapedType::isStaticShape(strides);
  if (hasConstantLayout && (isDense || type.hasStaticShape()))
    return;

  auto builder = ImplicitLocOpBuilder::atBlockBegin(argument.getLoc(), &kernel.front());
  auto pass = [&](int64_t number) -> OpFoldResult {
    if (ShapedType::isStatic(number))
      return builder.getIndexAttr(number);
    unsigned last = kernel.getNumArguments();
    (void)kernel.insertArgument(last, builder.getIndexType(), {}, argument.getLoc());
    return Value(kernel.front().getArgument(last));
  };
  SmallVector<OpFoldResult> sizes = llvm::map_to_vector(type.getShape(), pass), steps;
  for (auto [axis, stride] : llvm::enumerate(strides)) {
    if (!isDense || ShapedType::isStatic(stride)) {
      steps.push_back(pass(stride));
      continue;
    }
    Value product = arith::ConstantIndexOp::create(builder, 1);
    for (OpFoldResult size : ArrayRef(sizes).drop_front(axis + 1))
      product = builder.createOrFold<arith::MulIOp>(
          getValueOrCreateConstantIndexOp(builder, builder.getLoc(), size), product);
    steps.push_back(product);
  }
  auto view =
      memref::ReinterpretCastOp::create(builder, type, argument, pass(offset), sizes, steps);
  argument.replaceAllUsesExcept(view, view);
  argument.setType(MemRefType::get(ShapedType::kDynamic, type.getElementType(), AffineMap(),
                                   type.getMemorySpace()));
  kernel.setType(builder.getFunctionType(
      ValueRange(kernel.front().getArguments().take_front(kernel.getNumArguments())).getTypes(),
      {}));
}

void settle(gpu::GPUFuncOp kernel) {
  if (!spirv::lookupLocalWorkGroupSize(kernel)) {
    spirv::EntryPointABIAttr given = spirv::lookupEntryPointABI(kernel);
    kernel->setAttr(spirv::getEntryPointABIAttrName(),
                    spirv::getEntryPointABIAttr(kernel.getContext(),
                                                kernel.getKnownBlockSize().value_or(kDefaultBlock),
                                                given ? given.getSubgroupSize() : std::nullopt));
  }
  for (unsigned argument : llvm::seq(kernel.getNumArguments()))
    passLayout(kernel, kernel.front().getArgument(argument));
  if (!targetsOpenCl(kernel))
    bindArguments(kernel);
}

} // namespace

bool holdsKernel(ModuleOp root) {
  auto findKernel = [](Operation *op) {
    bool isEntryPoint = isa<func::FuncOp>(op) && op->hasAttr(spirv::getEntryPointABIAttrName());
    return isEntryPoint || isa<gpu::GPUModuleOp, gpu::LaunchOp>(op) ? WalkResult::interrupt()
                                                                    : WalkResult::advance();
  };
  return root.walk(findKernel).wasInterrupted() &&
         !root.walk([](spirv::ModuleOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

bool targetsOpenCl(Operation *op) {
  spirv::TargetEnvAttr target = spirv::lookupTargetEnv(op);
  return target && !spirv::needsInterfaceVarABIAttrs(target) &&
         llvm::is_contained(target.getCapabilities(), spirv::Capability::Kernel);
}

SetVector<Operation *> symbolsNeededBy(Operation *symbol) {
  SetVector<Operation *> needed;
  needed.insert(symbol);
  for (size_t next = 0; next < needed.size(); ++next)
    needed[next]->walk([&](Operation *op) {
      op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        if (Operation *named = SymbolTable::lookupSymbolIn(symbol->getParentOp(), name))
          needed.insert(named);
      });
    });
  return needed;
}

void addStatement(Operation *module, StringRef text) {
  auto builder = OpBuilder::atBlockBegin(&module->getRegion(0).front());
  builder.create(module->getLoc(), builder.getStringAttr("spirv.x.SourceExtension"), {}, {},
                 builder.getNamedAttr(dialect::kArgsAttr, builder.getStrArrayAttr({text})));
}

void settleLaunches(ModuleOp parent) {
  parent.walk(adoptSizes);
  DenseMap<Attribute, gpu::GPUModuleOp> byTarget;
  for (gpu::GPUModuleOp module : llvm::make_early_inc_range(parent.getOps<gpu::GPUModuleOp>())) {
    for (gpu::GPUFuncOp function : module.getOps<gpu::GPUFuncOp>())
      if (function.isKernel())
        settle(function);
    if (auto [first, isNew] = byTarget.try_emplace(spirv::lookupTargetEnv(module), module); !isNew)
      merge(module, first->second);
  }
}

} // namespace spvrt::kernel

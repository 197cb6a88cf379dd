// A kernel as a function that the runtime can call.

#include "Reference.h"
#include "ir/passes/cpu/RuntimeInterface.h"
#include "ir/passes/cpu/Scalars.h"
#include "ir/passes/kernel/Expansions.h"
#include "ir/passes/kernel/Launches.h"
#include "ir/passes/kernel/Library.h"
#include "ir/passes/kernel/MissingOps.h"
#include "ir/passes/kernel/Retype.h"
#include "ir/passes/kernel/Tensors.h"
#include "ir/passes/kernel/Uniformity.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace spvrt::cpu {
namespace {

using namespace mlir;

bool isShared(MemRefType type) {
  Attribute space = type.getMemorySpace();
  if (auto named = dyn_cast_or_null<gpu::AddressSpaceAttr>(space))
    return named.getValue() == gpu::AddressSpace::Workgroup;
  if (auto storage = dyn_cast_or_null<spirv::StorageClassAttr>(space))
    return storage.getValue() == spirv::StorageClass::Workgroup;
  return isa_and_nonnull<IntegerAttr>(space) && type.getMemorySpaceAsInt() == 3;
}

MemRefType withoutSpace(MemRefType type) { return MemRefType::Builder(type).setMemorySpace({}); }

/// Whether a device and LLVM lay out such elements differently.
bool isPacked(Type element) { return kernel::isCarried(element) || element.isInteger(1); }

LowerToLLVMOptions optionsFor(MLIRContext *context) {
  LowerToLLVMOptions options(context);
  options.overrideIndexBitwidth(kernel::kIndexWidth);
  return options;
}

class Extractor {
public:
  Extractor(ModuleOp root, gpu::GPUFuncOp kernel)
      : root(root), kernel(kernel), builder(root),
        converter(root.getContext(), optionsFor(root.getContext())),
        block(spirv::lookupLocalWorkGroupSize(kernel)) {}

  LogicalResult run() {
    func::FuncOp main = define("spvMain");
    main.getBody().takeBody(kernel.getBody());
    builder.setInsertionPointToStart(&main.front());
    for (BlockArgument argument : main.front().getArguments()) {
      builder.setLoc(argument.getLoc());
      auto type = dyn_cast<MemRefType>(argument.getType());
      if (kernel::isCarried(getElementTypeOrSelf(argument)))
        return builder.emitError("the CPU does not pack ") << getElementTypeOrSelf(argument);
      argument.replaceAllUsesWith(
          argument.getArgNumber() < kernel.getNumArguments() ? bind(argument) : allocate(type));
    }
    main.front().eraseArguments(0, main.front().getNumArguments());
    kernel.erase();
    if (root.walk([&](Operation *op) -> WalkResult { return replace(op); }).wasInterrupted())
      return failure();

    builder.setInsertionPointToEnd(define("spvSetUp").addEntryBlock());
    builder.call("spvDescribe", {},
                 {builder.i32(block[0]), builder.i32(block[1]), builder.i32(block[2]),
                  builder.i64(privateBytes), builder.i64(sharedBytes)});
    func::ReturnOp::create(builder);
    AttrTypeReplacer replacer;
    replacer.addReplacement(
        [](MemRefType type) -> std::optional<Type> { return withoutSpace(type); });
    replacer.recursivelyReplaceElementsIn(root, true, false, true);
    if (std::max(privateBytes, sharedBytes) > kMaxVariableBytes)
      return main.emitError("the kernel's variables are too large for the CPU");
    return success();
  }

private:
  func::FuncOp define(StringRef name) {
    builder.setInsertionPointToEnd(root.getBody());
    return func::FuncOp::create(builder, name, builder.getFunctionType({}, {}));
  }

  uint64_t bytesOf(MemRefType type, ArrayRef<int64_t> shape) {
    return llvm::PowerOf2Ceil(
               DataLayout().getTypeSize(converter.convertType(type.getElementType()))) *
           ShapedType::getNumElements(shape);
  }

  /// Only the outermost size may be dynamic, and is then what the buffer has room for.
  Value memrefAt(Value address, MemRefType type) {
    Location at = builder.getLoc();
    Value pointer =
        LLVM::IntToPtrOp::create(builder, builder.getType<LLVM::LLVMPointerType>(), address);
    auto descriptor =
        MemRefDescriptor::poison(builder, at, converter.convertType(withoutSpace(type)));
    descriptor.setAllocatedPtr(builder, at, pointer);
    descriptor.setAlignedPtr(builder, at, pointer);
    auto [strides, offset] = type.getStridesAndOffset();
    descriptor.setConstantOffset(builder, at, offset);
    for (auto [axis, size] : llvm::enumerate(type.getShape())) {
      descriptor.setConstantStride(builder, at, axis, strides[axis]);
      Value count = builder.i64(size);
      if (ShapedType::isDynamic(size))
        count =
            builder.make<arith::DivUIOp>(builder.call("spvBytesLeft", count.getType(), address),
                                         builder.i64(bytesOf(type, type.getShape().drop_front())));
      descriptor.setSize(builder, at, axis, builder.resize(count, kernel::kIndexWidth));
    }
    return UnrealizedConversionCastOp::create(builder, type, Value(descriptor)).getResult(0);
  }

  Value bind(BlockArgument argument) {
    auto place = kernel.getArgAttrOfType<spirv::InterfaceVarABIAttr>(
        argument.getArgNumber(), spirv::getInterfaceVarABIAttrName());
    Value address =
        builder.call("spvBuffer", builder.getI64Type(),
                     {builder.i32(place.getDescriptorSet()), builder.i32(place.getBinding())});
    if (auto type = dyn_cast<MemRefType>(argument.getType()))
      return memrefAt(address, type);
    return memref::LoadOp::create(
        builder, memrefAt(address, MemRefType::get({}, argument.getType())), ValueRange());
  }

  uint64_t reserve(MemRefType type) {
    uint64_t &used = isShared(type) ? sharedBytes : privateBytes;
    return portableAddress(isShared(type) ? kSharedObject : kPrivateObject,
                           std::exchange(used, used + bytesOf(type, type.getShape())));
  }

  Value allocate(MemRefType type) { return memrefAt(builder.i64(reserve(type)), type); }

  Value builtIn(std::string_view name, gpu::Dimension axis) {
    Value number = builder.call("spvBuiltIn", builder.getI32Type(),
                                {builder.i32(llvm::find(kBuiltIns, name) - kBuiltIns.begin()),
                                 builder.i32(static_cast<uint32_t>(axis))});
    return arith::IndexCastUIOp::create(builder, builder.getIndexType(), number);
  }

  /// Null for an op that stays.
  Value resultOf(Operation *op) {
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](gpu::ThreadIdOp id) { return builtIn("LocalInvocationId", id.getDimension()); })
        .Case([&](gpu::BlockIdOp id) { return builtIn("WorkgroupId", id.getDimension()); })
        .Case([&](gpu::GlobalIdOp id) { return builtIn("GlobalInvocationId", id.getDimension()); })
        .Case([&](gpu::GridDimOp size) { return builtIn("NumWorkgroups", size.getDimension()); })
        .Case([&](gpu::BlockDimOp size) {
          return arith::ConstantIndexOp::create(builder,
                                                block[static_cast<int>(size.getDimension())]);
        })
        .Case<memref::AllocOp, memref::AllocaOp>([&](auto memory) {
          MemRefType type = memory.getType();
          return type.hasStaticShape() && type.getLayout().isIdentity() ? allocate(type) : nullptr;
        })
        .Case([&](memref::GetGlobalOp use) -> Value {
          if (!isShared(use.getType()))
            return nullptr;
          if (!globals.contains(use.getName()))
            globals[use.getName()] = reserve(use.getType());
          return memrefAt(builder.i64(globals[use.getName()]), use.getType());
        })
        .Default(Value());
  }

  LogicalResult replace(Operation *op) {
    if (op == root)
      return success();
    builder.setInsertionPoint(op);
    builder.setLoc(op->getLoc());
    StringRef dialect = op->getName().getDialectNamespace();
    if (Value result = resultOf(op))
      op->getResult(0).replaceAllUsesWith(result);
    else if (isa<gpu::BarrierOp>(op))
      builder.call("spvBarrier", {});
    else if (isa<gpu::ReturnOp>(op))
      func::ReturnOp::create(builder);
    else if (dialect == "gpu" || dialect == "spirv")
      return op->emitOpError("has no counterpart on the CPU");
    else if (dialect == "vector" && llvm::any_of(op->getOperandTypes(), [](Type type) {
               return isa<MemRefType>(type) && isPacked(getElementTypeOrSelf(type));
             }))
      return op->emitOpError("would pack its elements on the CPU");
    else if (!isa<memref::DeallocOp>(op))
      return success();
    op->erase();
    return success();
  }

  ModuleOp root;
  gpu::GPUFuncOp kernel;
  ScalarBuilder builder;
  LLVMTypeConverter converter;
  ArrayRef<int32_t> block;
  uint64_t privateBytes = 0, sharedBytes = 0;
  llvm::StringMap<uint64_t> globals;
};

/// As cooperative matrices, the invocations' tiles are all read before any is written. Barriers
/// make the runtime choose that order, which is one that the kernel allows in any case.
void writeTilesTogether(gpu::GPUFuncOp function) {
  if (kernel::collect<vector::ContractionOp>(function).empty())
    return;
  for (auto write : kernel::collect<vector::TransferWriteOp>(function))
    if (kernel::isReachedUniformly(write)) {
      OpBuilder builder(write);
      gpu::BarrierOp::create(builder, write.getLoc());
      builder.setInsertionPointAfter(write);
      gpu::BarrierOp::create(builder, write.getLoc());
    }
}

/// Moves a kernel, and the symbols that it needs, to `root`, and erases all else.
void isolate(gpu::GPUFuncOp kernel, ModuleOp root) {
  SymbolTable symbols(kernel->getParentOp());
  SetVector<Operation *> needed = kernel::symbolsNeededBy(kernel);
  // Their names must not be those of the runtime or the C library.
  for (Operation *symbol : needed)
    (void)symbols.rename(symbol, ("kernel." + SymbolTable::getSymbolName(symbol).getValue()).str());
  for (Operation *symbol : needed)
    symbol->remove();
  root.getBody()->clear();
  for (Operation *symbol : needed)
    root.push_back(symbol);
  root->setDiscardableAttrs(ArrayRef<NamedAttribute>());
}

} // namespace

LogicalResult extractKernel(ModuleOp root, StringRef name) {
  root.getContext()->loadDialect<LLVM::LLVMDialect>();
  root.getContext()->loadAllAvailableDialects();
  auto gather = [](ModuleOp parent) -> WalkResult { return kernel::gatherBareFunctions(parent); };
  if (failed(kernel::outlineLaunches(root)) || root.walk(gather).wasInterrupted())
    return failure();
  root.walk<WalkOrder::PreOrder>(kernel::settleLaunches);
  gpu::GPUFuncOp found;
  root.walk([&](gpu::GPUFuncOp function) {
    if (!found && function.isKernel() && (name.empty() || name == function.getName()))
      found = function;
  });
  if (!found)
    return root.emitError("no kernel is called '") << name << "'";
  if (kernel::targetsOpenCl(found))
    return found.emitError("a kernel for OpenCL has no bindings");
  if (failed(kernel::replaceTensors(found->getParentOp())))
    return failure();
  writeTilesTogether(found);
  isolate(found, root);
  return Extractor(root, found).run();
}

} // namespace spvrt::cpu

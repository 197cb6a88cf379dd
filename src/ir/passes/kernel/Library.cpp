#include "ir/passes/kernel/Library.h"

#include "ir/passes/kernel/Retype.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;

bool hasTuple(Operation *op) { return llvm::any_of(typesOf(op), llvm::IsaPred<TupleType>); }

struct TuplePattern : OpConversionPattern<UnrealizedConversionCastOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult matchAndRewrite(UnrealizedConversionCastOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    if (op->getNumResults() == 1) {
      Type type = getTypeConverter()->convertType(op->getResult(0).getType());
      if (type)
        rewriter.replaceOpWithNewOp<spirv::CompositeConstructOp>(op, type, adaptor.getInputs());
      return success(type != nullptr);
    }
    SmallVector<Value> members;
    for (int32_t index = 0; std::cmp_less(index, op->getNumResults()); ++index)
      members.push_back(
          spirv::CompositeExtractOp::create(rewriter, op.getLoc(), adaptor.getInputs()[0], index));
    rewriter.replaceOp(op, members);
    return success();
  }
};

/// A function with the attribute of an entry point is a kernel, whose arguments need bindings.
void makeKernel(func::FuncOp function) {
  OpBuilder builder(function);
  auto kernel = gpu::GPUFuncOp::create(builder, function.getLoc(), function.getName(),
                                       function.getFunctionType());
  for (NamedAttribute attr : function->getDiscardableAttrs())
    kernel->setAttr(attr.getName(), attr.getValue());
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), builder.getUnitAttr());
  kernel.setArgAttrsAttr(function.getArgAttrsAttr());
  kernel.getBody().takeBody(function.getBody());
  function.erase();
  for (auto end : collect<func::ReturnOp>(kernel)) {
    builder.setInsertionPoint(end);
    gpu::ReturnOp::create(builder, end.getLoc());
    end.erase();
  }
}

} // namespace

LogicalResult gatherBareFunctions(ModuleOp parent) {
  if (!collect<gpu::GPUModuleOp>(parent).empty())
    return success();
  gpu::GPUModuleOp module;
  for (Operation &op : llvm::make_early_inc_range(*parent.getBody())) {
    if (isa<ModuleOp, spirv::ModuleOp>(op))
      continue;
    if (!isa<func::FuncOp, spirv::FuncOp, memref::GlobalOp, spirv::GlobalVariableOp>(op))
      return op.emitOpError("cannot be lowered to SPIR-V: it is no function, global or module");
    if (OpBuilder builder(&op); !module)
      module = gpu::GPUModuleOp::create(builder, op.getLoc(), "functions");
    op.moveBefore(module.getBody(), module.getBody()->end());
    if (auto function = dyn_cast<func::FuncOp>(op);
        function && spirv::lookupEntryPointABI(function) && !function.isExternal() &&
        function.getNumResults() == 0)
      makeKernel(function);
  }
  return success();
}

void addLinkage(spirv::ModuleOp module) {
  for (spirv::FuncOp function : module.getOps<spirv::FuncOp>()) {
    if (function.getLinkageAttributesAttr() || spirv::lookupEntryPointABI(function) ||
        (function.isPrivate() && !function.isExternal()))
      continue;
    function.setLinkageAttributesAttr(spirv::LinkageAttributesAttr::get(
        module.getContext(), function.getSymNameAttr(),
        spirv::LinkageTypeAttr::get(module.getContext(), function.isExternal()
                                                             ? spirv::LinkageType::Import
                                                             : spirv::LinkageType::Export)));
  }
}

void packResults(Operation *module) {
  for (Operation *op : collect(module)) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    if (auto function = dyn_cast<func::FuncOp>(op); function && function.getNumResults() > 1) {
      function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                               builder.getTupleType(function.getResultTypes())));
      function.removeResAttrsAttr();
    } else if (isa<func::ReturnOp>(op) && op->getNumOperands() > 1) {
      op->setOperands(UnrealizedConversionCastOp::create(
                          builder, builder.getTupleType(op->getOperandTypes()), op->getOperands())
                          .getResults());
    } else if (auto call = dyn_cast<func::CallOp>(op); call && call.getNumResults() > 1) {
      auto packed =
          func::CallOp::create(builder, call.getCallee(),
                               builder.getTupleType(call.getResultTypes()), call.getOperands());
      call->replaceAllUsesWith(
          UnrealizedConversionCastOp::create(builder, call.getResultTypes(), packed.getResults()));
      call.erase();
    }
  }
}

void populateTupleConversion(TypeConverter &converter, RewritePatternSet &patterns,
                             ConversionTarget &target) {
  converter.addConversion([&converter](TupleType type) -> Type {
    SmallVector<Type> members;
    if (type.size() == 0 || failed(converter.convertTypes(type.getTypes(), members)))
      return nullptr;
    return spirv::StructType::get(members);
  });
  patterns.add<TuplePattern>(converter, patterns.getContext());
  target.addDynamicallyLegalOp<UnrealizedConversionCastOp>(
      [](Operation *op) { return !hasTuple(op); });
}

} // namespace spvrt::kernel

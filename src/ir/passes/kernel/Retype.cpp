#include "ir/passes/kernel/Retype.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace spvrt::kernel {

using namespace mlir;

void retype(Operation *root, function_ref<Type(Type)> change) {
  root->walk([&](Operation *op) {
    for (Value result : op->getResults())
      result.setType(change(result.getType()));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          argument.setType(change(argument.getType()));
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      function.setType(
          function.cloneTypeWith(llvm::map_to_vector(function.getArgumentTypes(), change),
                                 llvm::map_to_vector(function.getResultTypes(), change)));
    else if (auto global = dyn_cast<memref::GlobalOp>(op))
      global.setType(cast<MemRefType>(change(global.getType())));
  });
  root->walk([](UnrealizedConversionCastOp cast) {
    if (llvm::equal(cast.getOperandTypes(), cast.getResultTypes())) {
      cast->replaceAllUsesWith(cast.getOperands());
      cast.erase();
    }
  });
}

Value castUntilRetyped(OpBuilder &builder, Value value, Type type) {
  return UnrealizedConversionCastOp::create(builder, value.getLoc(), type, value).getResult(0);
}

SmallVector<Type> typesOf(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(types, block.getArgumentTypes());
  if (auto function = dyn_cast<FunctionOpInterface>(op)) {
    llvm::append_range(types, function.getArgumentTypes());
    llvm::append_range(types, function.getResultTypes());
  }
  return types;
}

} // namespace spvrt::kernel

// Functions that no entry point calls, and which so have no runtime behind them.

#include "ir/passes/cpu/Scalarizer.h"
#include "ir/passes/scf/Equivalents.h"
#include "ir/passes/scf/Form.h"

#include "mlir/IR/TypeUtilities.h"

namespace spvrt::cpu {
namespace {

/// Whether upstream's conversion to LLVM makes one instruction of the op, also on vectors.
bool isOneInstruction(Operation *op) {
  using namespace spirv;
  return mlir::isa<IAddOp, ISubOp, IMulOp, FAddOp, FSubOp, FMulOp, FDivOp, FNegateOp, NotOp,
                   BitwiseAndOp, BitwiseOrOp, BitwiseXorOp, LogicalNotOp, LogicalAndOp, LogicalOrOp,
                   LogicalEqualOp, LogicalNotEqualOp, SelectOp, ConstantOp, UndefOp,
                   FunctionCallOp>(op);
}

Value castTo(ScalarBuilder &builder, Value value, Type type) {
  return value.getType() == type
             ? value
             : mlir::UnrealizedConversionCastOp::create(builder, type, value).getResult(0);
}

/// Upstream would give LLVM a mask of signed or unsigned integers, which it lacks.
void makeSignless(spirv::NotOp op, ScalarBuilder &builder) {
  Type given = op.getType(),
       signless = builder.getIntegerType(mlir::getElementTypeOrSelf(given).getIntOrFloatBitWidth());
  if (auto vector = mlir::dyn_cast<mlir::VectorType>(given))
    signless = vector.clone(signless);
  builder.setInsertionPoint(op);
  builder.setLoc(op.getLoc());
  Value flipped = spirv::NotOp::create(builder, castTo(builder, op.getOperand(), signless));
  op.replaceAllUsesWith(castTo(builder, flipped, given));
  op.erase();
}

/// Control never gets to these, so it may as well go on.
void eraseUnreachableExits(mlir::ModuleOp lifted) {
  lifted.walk([](Operation *op) {
    auto name = op->getAttrOfType<mlir::StringAttr>(scf::kExitNameAttr);
    if (dialect::hasName(op, dialect::kExitOp) && name &&
        (name == spirv::UnreachableOp::getOperationName() || name == scf::kUnreachableOp))
      op->erase();
  });
}

/// Zero will do for what SPIR-V leaves undefined.
void settleUndefined(mlir::ModuleOp output) {
  auto source = output.lookupSymbol<mlir::func::FuncOp>("spvUndefined");
  if (!source || output.lookupSymbol("spvMain"))
    return;
  mlir::ImplicitLocOpBuilder builder(source.getLoc(), source.getContext());
  builder.setInsertionPointToEnd(source.addEntryBlock());
  mlir::func::ReturnOp::create(builder, Value(arith::ConstantIntOp::create(builder, 0, 64)));
}

} // namespace

void Scalarizer::lowerFunctions() {
  builder.followsVulkan = false;
  eraseUnreachableExits(lifted);
  lifted.walk([&](Operation *op) {
    if (op->getParentOfType<spirv::FuncOp>() &&
        llvm::any_of(op->getOperandTypes(), llvm::IsaPred<spirv::PointerType>)) {
      current = op;
      refuse("uses memory, which is split into scalars only in a compute shader");
    }
  });
  for (spirv::FuncOp source : lifted.getOps<spirv::FuncOp>())
    if (!source.isExternal())
      functionFor(source);
  lowerPending();
  settleUndefined(output);
}

void Scalarizer::expandInstructions() {
  builder.followsVulkan = false;
  eraseUnreachableExits(lifted);
  lifted.walk([&](spirv::NotOp op) { makeSignless(op, builder); });
  lifted.walk([&](Operation *op) {
    if (op->getName().getDialectNamespace() != "spirv" || op->getNumResults() != 1 ||
        op->getNumOperands() == 0 || isOneInstruction(op) ||
        op->getName().getStringRef().starts_with("spirv.CL.") ||
        !scf::isPlain(op->getResult(0).getType()) ||
        !llvm::all_of(op->getOperandTypes(), scf::isPlain))
      return;
    current = op;
    builder.setLoc(op->getLoc());
    builder.setInsertionPoint(op);
    values.clear();
    for (Value operand : op->getOperands()) {
      auto vector = mlir::dyn_cast<mlir::VectorType>(operand.getType());
      Scalars scalars;
      for (auto [index, type] : llvm::enumerate(scalarTypes(shapeOf(operand.getType()))))
        scalars.push_back(castTo(builder,
                                 vector ? spirv::CompositeExtractOp::create(
                                              builder, operand, static_cast<int32_t>(index))
                                        : operand,
                                 type));
      values[operand] = scalars;
    }
    Type type = op->getResult(0).getType();
    Scalars results = compute(decode(op));
    for (Value &each : results)
      each = castTo(builder, each, mlir::getElementTypeOrSelf(type));
    Value result = results.front();
    if (mlir::isa<mlir::VectorType>(type)) {
      result = spirv::UndefOp::create(builder, type);
      for (auto [index, each] : llvm::enumerate(results))
        result =
            spirv::CompositeInsertOp::create(builder, each, result, static_cast<int32_t>(index));
    }
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  });
  settleUndefined(output);
}

} // namespace spvrt::cpu

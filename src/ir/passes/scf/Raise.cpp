// Replaces the SPIR-V ops of a lifted module by those of arith, math and vector that mean the same.
//
// Those dialects take only signless integers. A signed value is cast where it meets a SPIR-V op
// that stays, and is signless everywhere else, also where SCF ops carry it.

#include "ir/dialect/UpstreamOps.h"
#include "ir/passes/scf/Equivalents.h"
#include "ir/passes/scf/Form.h"
#include "ir/passes/scf/Invariance.h"
#include "spvrt/Mlir.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace spvrt {
namespace scf {
namespace {

namespace arith = mlir::arith;
namespace spirv = mlir::spirv;
namespace vector = mlir::vector;
using mlir::Operation;
using mlir::Type;
using mlir::Value;

Type signless(Type type) {
  auto integer = mlir::dyn_cast<mlir::IntegerType>(mlir::getElementTypeOrSelf(type));
  if (!integer || !isPlain(type))
    return type;
  Type element = mlir::IntegerType::get(type.getContext(), integer.getWidth());
  auto shaped = mlir::dyn_cast<mlir::VectorType>(type);
  return shaped ? shaped.clone(element) : element;
}

class Raiser {
public:
  explicit Raiser(mlir::ModuleOp module) : module(module), builder(module.getContext()) {
    auto triple = module->getAttrOfType<spirv::VerCapExtAttr>((kModulePrefix + "vce_triple").str());
    if (triple)
      capabilities = llvm::to_vector(triple.getCapabilities());
  }

  void run() {
    llvm::SmallVector<Operation *> ops;
    for (spirv::FuncOp function : module.getOps<spirv::FuncOp>())
      function.getBody().walk<mlir::WalkOrder::PreOrder>([&](Operation *op) {
        ops.push_back(op);
        // What is in a region of SPIR-V's, as in a function that could not be lifted, stays.
        return isScf(op) ? mlir::WalkResult::advance() : mlir::WalkResult::skip();
      });
    for (Operation *op : ops)
      hoistIfReadOnly(op);
    for (Operation *op : ops) {
      builder.setInsertionPoint(op);
      if (isScf(op))
        makeSignless(op);
      else if (Value raised = canRaise(op) ? raise(op) : nullptr)
        replace(op, raised);
    }
    for (Operation *op : llvm::reverse(spare))
      if (op->use_empty())
        op->erase();
  }

private:
  static bool isScf(Operation *op) { return op->getName().getDialectNamespace() == "scf"; }

  /// No pass can hoist a `spirv.Load`, since none can tell that it is free of effects.
  void hoistIfReadOnly(Operation *op) {
    Operation *outermost = nullptr;
    for (Operation *each = op->getParentOp(); isScf(each); each = each->getParentOp())
      if (mlir::isa<mlir::scf::ForOp, mlir::scf::WhileOp>(each))
        outermost = each;
    if (outermost && invariance.isSafeToHoist(op))
      hoistWithOperands(op->getResult(0), outermost);
  }

  /// Folds assume IEEE's defaults, and may compute in any type that they find, even if the module
  /// can only load and store it.
  bool isComputable(Type type) const {
    using enum spirv::Capability;
    auto has = [&](spirv::Capability each) { return llvm::is_contained(capabilities, each); };
    Type element = mlir::getElementTypeOrSelf(type);
    if (!isPlain(type))
      return false;
    if (element.isInteger())
      return (!element.isInteger(8) || has(Int8)) && (!element.isInteger(16) || has(Int16));
    return (!element.isF16() || has(Float16)) && !has(DenormFlushToZero) && !has(RoundingModeRTZ);
  }

  /// A decoration, such as NoContraction or RelaxedPrecision, would not survive a rewrite.
  bool canRaise(Operation *op) const {
    auto computable = [&](Type type) { return isComputable(type); };
    return op->getNumResults() == 1 && op->getDiscardableAttrDictionary().empty() &&
           llvm::all_of(op->getOperandTypes(), computable) &&
           computable(op->getResultTypes().front()) &&
           llvm::none_of(op->getUsers(), [](Operation *user) {
             return dialect::hasName(user, dialect::kAnnotateOp);
           });
  }

  /// Null, with nothing made, if the op has no equivalent.
  Value raise(Operation *op) {
    dialect::GrammarOp instruction = dialect::instructionOf(op);
    if (!instruction)
      return {};
    std::string name =
        dialect::extensionOpName(instruction).substr(dialect::kExtensionPrefix.size());
    mlir::Location location = op->getLoc();
    Type type = signless(op->getResult(0).getType());
    auto operands = [&] {
      return llvm::map_to_vector(op->getOperands(), [&](Value each) { return operand(each); });
    };
    for (const Equivalent &row : equivalents()) {
      if (row.instruction != name || !row.fits(op))
        continue;
      mlir::OperationState state(location, row.op, operands(), type);
      if (row.predicate)
        state.addAttribute("predicate", builder.getI64IntegerAttr(*row.predicate));
      return builder.create(state)->getResult(0);
    }

    auto filled = [&](int64_t value) -> Value {
      Type element = mlir::getElementTypeOrSelf(type);
      return mlir::createScalarOrSplatConstant(
          builder, location, type, llvm::APInt(element.getIntOrFloatBitWidth(), value, true));
    };
    if (name == "Not" || name == "LogicalNot")
      return arith::XOrIOp::create(builder, location, operands()[0], filled(-1));
    if (name == "SNegate")
      return arith::SubIOp::create(builder, location, filled(0), operands()[0]);
    if (name == "Select")
      return arith::SelectOp::create(builder, location, operands());
    if (name == "Bitcast" && signless(op->getOperand(0).getType()) == type)
      return operands()[0];
    return raiseVectorOp(op, type, operands);
  }

  Value raiseVectorOp(Operation *op, Type type,
                      llvm::function_ref<llvm::SmallVector<Value>()> operands) {
    mlir::Location location = op->getLoc();
    auto numbers = [](mlir::ArrayAttr list) {
      return llvm::map_to_vector(list.getAsValueRange<mlir::IntegerAttr>(),
                                 [](const llvm::APInt &each) { return each.getSExtValue(); });
    };
    if (auto extract = mlir::dyn_cast<spirv::CompositeExtractOp>(op))
      return vector::ExtractOp::create(builder, location, operands()[0],
                                       numbers(extract.getIndices()));
    if (auto insert = mlir::dyn_cast<spirv::CompositeInsertOp>(op)) {
      llvm::SmallVector<Value> values = operands();
      return vector::InsertOp::create(builder, location, values[0], values[1],
                                      numbers(insert.getIndices()));
    }
    if (mlir::isa<spirv::CompositeConstructOp>(op) &&
        llvm::none_of(op->getOperandTypes(), llvm::IsaPred<mlir::VectorType>))
      return vector::FromElementsOp::create(builder, location, type, operands());
    if (auto shuffle = mlir::dyn_cast<spirv::VectorShuffleOp>(op);
        shuffle && !llvm::is_contained(numbers(shuffle.getComponents()), -1)) {
      llvm::SmallVector<Value> values = operands();
      return vector::ShuffleOp::create(builder, location, values[0], values[1],
                                       numbers(shuffle.getComponents()));
    }
    if (mlir::isa<spirv::VectorTimesScalarOp>(op)) {
      llvm::SmallVector<Value> values = operands();
      return arith::MulFOp::create(builder, location, values[0],
                                   vector::BroadcastOp::create(builder, location, type, values[1]));
    }
    return {};
  }

  /// A value as the raised ops take it. SPIR-V's own ops keep their `spirv.Constant`, which many of
  /// them demand.
  Value operand(Value value) {
    Type type = signless(value.getType());
    if (auto constant = value.getDefiningOp<spirv::ConstantOp>(); constant && isPlain(type)) {
      Value &raised = constants[constant];
      if (!raised) {
        auto bits = mlir::cast<mlir::TypedAttr>(constant.getValue());
        if (auto integer = mlir::dyn_cast<mlir::IntegerAttr>(bits))
          bits = builder.getIntegerAttr(type, integer.getValue());
        else if (auto dense = mlir::dyn_cast<mlir::DenseElementsAttr>(bits))
          bits = dense.bitcast(mlir::getElementTypeOrSelf(type))
                     .reshape(mlir::cast<mlir::ShapedType>(type));
        mlir::OpBuilder beside(constant);
        raised = arith::ConstantOp::create(beside, constant.getLoc(), bits);
        spare.push_back(constant);
      }
      return raised;
    }
    if (Value source = uncast.lookup(value))
      return source;
    return value.getType() == type ? value
                                   : spirv::BitcastOp::create(builder, value.getLoc(), type, value);
  }

  /// A value that was signless, as the SPIR-V ops that stay take it.
  Value castBack(Value value, Type type) {
    if (value.getType() == type)
      return value;
    auto cast = spirv::BitcastOp::create(builder, value.getLoc(), type, value);
    uncast[cast] = value;
    spare.push_back(cast);
    return cast;
  }

  void replace(Operation *op, Value raised) {
    op->getResult(0).replaceAllUsesWith(castBack(raised, op->getResult(0).getType()));
    op->erase();
  }

  void makeSignless(Operation *op) {
    for (mlir::OpOperand &use : op->getOpOperands())
      if (isComputable(use.get().getType()))
        use.set(operand(use.get()));
    llvm::SmallVector<Value> defined(op->getResults());
    for (mlir::Region &region : op->getRegions())
      llvm::append_range(defined, region.getArguments());
    for (Value value : defined) {
      Type type = value.getType();
      if (!isComputable(type) || signless(type) == type)
        continue;
      value.setType(signless(type));
      builder.setInsertionPointAfterValue(value);
      Value cast = castBack(value, type);
      value.replaceAllUsesExcept(cast, cast.getDefiningOp());
    }
  }

  mlir::ModuleOp module;
  mlir::OpBuilder builder;
  Invariance invariance;
  llvm::SmallVector<spirv::Capability> capabilities;
  /// The `arith.constant` of each `spirv.Constant`, and the operand of each cast that was made
  /// here.
  llvm::DenseMap<Value, Value> constants, uncast;
  /// What may have no use left in the end.
  llvm::SmallVector<Operation *> spare;
};

} // namespace
} // namespace scf

void raiseOps(mlir::ModuleOp root) {
  root.getContext()
      ->loadDialect<mlir::arith::ArithDialect, mlir::math::MathDialect,
                    mlir::vector::VectorDialect>();
  root.walk<mlir::WalkOrder::PreOrder>([](mlir::ModuleOp module) {
    if (!scf::isLifted(module))
      return mlir::WalkResult::advance();
    scf::Raiser(module).run();
    return mlir::WalkResult::skip();
  });
}

} // namespace spvrt

// The way back from raising: each op becomes the instruction that means the same.

#include "ir/dialect/UpstreamOps.h"
#include "ir/passes/kernel/Poison.h"
#include "ir/passes/scf/Equivalents.h"
#include "ir/passes/scf/Form.h"

#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace spvrt::scf {
namespace {

namespace arith = mlir::arith;
namespace spirv = mlir::spirv;
namespace vector = mlir::vector;
using mlir::Operation;
using mlir::Type;
using mlir::Value;

bool isBoolean(Value value) { return mlir::getElementTypeOrSelf(value).isInteger(1); }

/// Each method gives null, and makes nothing, for an op that is not of its kind.
class OpLowering {
public:
  explicit OpLowering(Operation *op)
      : op(op), builder(op), location(op->getLoc()), type(op->getResult(0).getType()) {}

  Value run() {
    if (auto select = mlir::dyn_cast<arith::SelectOp>(op))
      return lowerSelect(select);
    if (!isPlain(type) || !llvm::all_of(op->getOperandTypes(), isPlain))
      return {};
    if (auto constant = mlir::dyn_cast<arith::ConstantOp>(op))
      return spirv::ConstantOp::create(builder, location, type, constant.getValue());
    if (mlir::isa<mlir::ub::PoisonOp>(op))
      return spirv::UndefOp::create(builder, location, type);
    if (Value lowered = lowerIdiom())
      return lowered;
    return mlir::isa<vector::VectorDialect>(op->getDialect()) ? lowerVectorOp() : lowerByTable();
  }

private:
  /// What raising spells with a constant, and what `canonicalize` makes of a choice between 1 and
  /// 0.
  Value lowerIdiom() {
    llvm::APInt bits;
    if (mlir::isa<arith::XOrIOp>(op) &&
        mlir::matchPattern(op->getOperand(1), mlir::m_ConstantInt(&bits)) && bits.isAllOnes())
      return create(isBoolean(op->getResult(0)) ? "LogicalNot" : "Not", op->getOperand(0));
    if (mlir::isa<arith::SubIOp>(op) && !isBoolean(op->getResult(0)) &&
        !kernel::hasWrapDecoration(op) && mlir::matchPattern(op->getOperand(0), mlir::m_Zero()))
      return create("SNegate", op->getOperand(1));
    if (mlir::isa<arith::ExtUIOp, arith::UIToFPOp>(op) && isBoolean(op->getOperand(0)))
      return create("Select",
                    {op->getOperand(0), spirv::ConstantOp::getOne(type, location, builder),
                     spirv::ConstantOp::getZero(type, location, builder)});
    return {};
  }

  Value lowerByTable() {
    auto predicate = op->getAttrOfType<mlir::IntegerAttr>("predicate");
    // OpenCL has other extended instructions.
    bool hasGlsl =
        op->getParentOfType<spirv::ModuleOp>().getMemoryModel() != spirv::MemoryModel::OpenCL;
    for (const Equivalent &row : equivalents())
      if (dialect::hasName(op, row.op) && row.fits(op) &&
          (!row.predicate || *row.predicate == predicate.getInt()) &&
          (hasGlsl || !row.instruction.starts_with("GL.")))
        return create(row.instruction, op->getOperands());
    return {};
  }

  /// `canonicalize` makes a select of any `scf.if` that only chooses, whatever the type. Before
  /// SPIR-V 1.4, Select takes no composite but a vector, and needs a condition for each element.
  Value lowerSelect(arith::SelectOp select) {
    Value condition = select.getCondition();
    if (isPlain(type)) {
      if (auto shape = mlir::dyn_cast<mlir::VectorType>(type);
          shape && condition.getType().isInteger())
        condition = splat(condition, shape.clone(condition.getType()));
      return create("Select", {condition, select.getTrueValue(), select.getFalseValue()});
    }
    if (!condition.getType().isInteger() || type.isIndex())
      return {};
    auto choice = mlir::scf::IfOp::create(builder, location, type, condition, true);
    for (auto [region, value] :
         llvm::zip(choice->getRegions(), select->getOperands().drop_front())) {
      builder.setInsertionPointToEnd(&region.front());
      mlir::scf::YieldOp::create(builder, location, value);
    }
    return choice.getResult(0);
  }

  Value lowerVectorOp() {
    auto literals = [](llvm::ArrayRef<int64_t> list) { return llvm::to_vector_of<int32_t>(list); };
    // A position of -1 is poison, and a dynamic one has an operand of the type `index`.
    if (auto extract = mlir::dyn_cast<vector::ExtractOp>(op);
        extract && llvm::hasSingleElement(extract.getStaticPosition()) &&
        extract.getStaticPosition()[0] >= 0)
      return spirv::CompositeExtractOp::create(builder, location, extract.getSource(),
                                               literals(extract.getStaticPosition()));
    if (auto insert = mlir::dyn_cast<vector::InsertOp>(op);
        insert && llvm::hasSingleElement(insert.getStaticPosition()) &&
        insert.getStaticPosition()[0] >= 0)
      return spirv::CompositeInsertOp::create(builder, location, insert.getValueToStore(),
                                              insert.getDest(),
                                              literals(insert.getStaticPosition()));
    if (mlir::isa<vector::FromElementsOp>(op))
      return create("CompositeConstruct", op->getOperands());
    if (mlir::isa<vector::BroadcastOp>(op) && op->getOperand(0).getType().isIntOrFloat())
      return splat(op->getOperand(0), mlir::cast<mlir::VectorType>(type));
    if (auto shuffle = mlir::dyn_cast<vector::ShuffleOp>(op))
      return spirv::VectorShuffleOp::create(builder, location, type, shuffle.getV1(),
                                            shuffle.getV2(),
                                            builder.getI32ArrayAttr(literals(shuffle.getMask())));
    return {};
  }

  Value splat(Value element, mlir::VectorType shape) {
    return spirv::CompositeConstructOp::create(
        builder, location, shape, llvm::SmallVector<Value>(shape.getNumElements(), element));
  }

  Value create(llvm::StringRef instruction, mlir::ValueRange operands) {
    std::string name = (dialect::kExtensionPrefix + instruction).str();
    if (const dialect::UpstreamOp *upstream =
            dialect::findUpstreamOp(*dialect::findExtensionOp(name).spec))
      name = upstream->name;
    return builder.create(location, builder.getStringAttr(name), operands, type)->getResult(0);
  }

  Operation *op;
  mlir::OpBuilder builder;
  mlir::Location location;
  Type type;
};

} // namespace

void lowerRaisedOps(spirv::ModuleOp module) {
  module.walk([](Operation *op) {
    llvm::StringRef dialect = op->getName().getDialectNamespace();
    if (op->getNumResults() != 1 || dialect == "spirv" || dialect == "scf")
      return;
    if (Value lowered = OpLowering(op).run()) {
      kernel::copyWrapDecorations(op, lowered.getDefiningOp());
      op->getResult(0).replaceAllUsesWith(lowered);
      op->erase();
    }
  });
}

} // namespace spvrt::scf

#include "ir/dialect/ExtensionOps.h"
#include "ir/passes/scf/Form.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

namespace spvrt::scf {
namespace {

namespace spirv = mlir::spirv;
using mlir::Operation;
using mlir::Value;
using mlir::scf::WhileOp;

void tidyBlock(mlir::Block &block);

Operation *dropResults(Operation *op, const llvm::BitVector &unused) {
  return unused.any() ? mlir::IRRewriter(op).eraseOpResults(op, unused) : op;
}

void tidySelection(Operation *op) {
  llvm::BitVector unused;
  for (Value result : op->getResults())
    unused.push_back(result.use_empty());
  op = dropResults(op, unused);
  for (mlir::Region &region : op->getRegions()) {
    region.front().getTerminator()->eraseOperands(unused);
    tidyBlock(region.front());
  }

  auto isEmpty = [](mlir::Region &region) { return llvm::hasSingleElement(region.front()); };
  if (op->getNumResults() != 0)
    return;
  if (llvm::all_of(op->getRegions(), isEmpty))
    op->erase();
  else if (mlir::isa<mlir::scf::IfOp>(op) && isEmpty(op->getRegion(1)))
    op->getRegion(1).front().erase();
}

/// Whether an op gives the same result whenever its operands are the same.
bool isInvariant(Operation *op) {
  auto load = mlir::dyn_cast<spirv::LoadOp>(op);
  if (!load)
    return mlir::isa<spirv::AccessChainOp, spirv::BitcastOp, spirv::IAddOp, spirv::ISubOp,
                     spirv::IMulOp>(op);
  Value base = load.getPtr();
  while (auto chain = base.getDefiningOp<spirv::AccessChainOp>())
    base = chain.getBasePtr();
  auto pointer = mlir::cast<spirv::PointerType>(base.getType());
  auto block = mlir::dyn_cast<spirv::StructType>(pointer.getPointeeType());
  return !load.getMemoryAccess() &&
         (pointer.getStorageClass() == spirv::StorageClass::PushConstant ||
          (pointer.getStorageClass() == spirv::StorageClass::Uniform && block &&
           block.hasDecoration(spirv::Decoration::Block)));
}

/// A loop of the form `for (i = ...; i < bound; i += step)` whose counter cannot wrap around.
struct Counter {
  /// Among the carried values.
  unsigned index;
  Operation *comparison;
  Operation *increment;
  llvm::APInt step;
  /// Set if the bound is a constant. It is exclusive.
  std::optional<llvm::APInt> limit;
  bool isUnsigned;
};

std::optional<Counter> findCounter(WhileOp loop) {
  mlir::scf::ConditionOp condition = loop.getConditionOp();
  Operation *comparison = condition.getCondition().getDefiningOp();
  bool inclusive =
      mlir::isa_and_nonnull<spirv::SLessThanEqualOp, spirv::ULessThanEqualOp>(comparison);
  if (!llvm::hasNItems(*loop.getBeforeBody(), 2) || comparison != &loop.getBeforeBody()->front() ||
      !(inclusive || mlir::isa<spirv::SLessThanOp, spirv::ULessThanOp>(comparison)) ||
      !llvm::all_of(condition.getArgs(), llvm::IsaPred<mlir::BlockArgument>))
    return std::nullopt;
  auto counter = mlir::dyn_cast<mlir::BlockArgument>(comparison->getOperand(0));
  Value bound = comparison->getOperand(1);
  if (!counter || counter.getOwner() != loop.getBeforeBody() ||
      bound.getParentBlock() == loop.getBeforeBody())
    return std::nullopt;

  Counter result{counter.getArgNumber(), comparison,
                 loop.getYieldOp().getOperand(counter.getArgNumber()).getDefiningOp(),
                 llvm::APInt()};
  result.isUnsigned = mlir::isa<spirv::ULessThanOp, spirv::ULessThanEqualOp>(comparison);
  // glslang adds a signed 1 to an unsigned counter, which upstream's op cannot.
  if (!mlir::isa_and_nonnull<spirv::IAddOp>(result.increment) &&
      !dialect::hasName(result.increment, "spirv.x.IAdd"))
    return std::nullopt;
  auto current = mlir::dyn_cast<mlir::BlockArgument>(result.increment->getOperand(0));
  if (!current || current.getOwner() != loop.getAfterBody() ||
      condition.getArgs()[current.getArgNumber()] != counter ||
      !mlir::matchPattern(result.increment->getOperand(1), mlir::m_ConstantInt(&result.step)) ||
      !result.step.isStrictlyPositive())
    return std::nullopt;

  llvm::APInt limit;
  if (!mlir::matchPattern(bound, mlir::m_ConstantInt(&limit)))
    return result.step.isOne() && !inclusive ? std::optional(result) : std::nullopt;
  bool wraps = false;
  (void)(result.isUnsigned ? limit.uadd_ov(result.step, wraps) : limit.sadd_ov(result.step, wraps));
  result.limit = limit + inclusive;
  return wraps ? std::nullopt : std::optional(result);
}

void raiseToFor(WhileOp loop, const Counter &counter) {
  mlir::OpBuilder builder(loop);
  mlir::Location location = loop.getLoc();
  mlir::Type original = loop.getInits()[counter.index].getType();
  mlir::Type type = builder.getIntegerType(original.getIntOrFloatBitWidth());
  auto constant = [&](const llvm::APInt &value) -> Value {
    return spirv::ConstantOp::create(builder, location, type, builder.getIntegerAttr(type, value));
  };
  // scf.for counts in signless integers.
  auto convert = [&](Value value, mlir::Type to) -> Value {
    if (llvm::APInt bits;
        value.getType() != to && mlir::matchPattern(value, mlir::m_ConstantInt(&bits)))
      return constant(bits);
    return value.getType() == to ? value : spirv::BitcastOp::create(builder, location, to, value);
  };

  // The counter is also carried if its last value is wanted.
  mlir::ValueRange forwarded = loop.getConditionOp().getArgs();
  auto indexOf = [](Value argument) {
    return mlir::cast<mlir::BlockArgument>(argument).getArgNumber();
  };
  bool carriesCounter = llvm::any_of(loop.getResults(), [&](mlir::OpResult result) {
    return indexOf(forwarded[result.getResultNumber()]) == counter.index && !result.use_empty();
  });
  llvm::SmallVector<Value> inits(loop.getInits());
  Value start = convert(inits[counter.index], type);
  Value bound =
      counter.limit ? constant(*counter.limit) : convert(counter.comparison->getOperand(1), type);
  Operation *yield = loop.getYieldOp();
  if (!carriesCounter) {
    inits.erase(inits.begin() + counter.index);
    yield->eraseOperand(counter.index);
  }
  auto counted = mlir::scf::ForOp::create(
      builder, location, start, bound, constant(counter.step), inits,
      [](mlir::OpBuilder &, mlir::Location, Value, mlir::ValueRange) {}, counter.isUnsigned);
  counted->setDiscardableAttrs(loop->getDiscardableAttrDictionary());

  builder.setInsertionPointToStart(counted.getBody());
  for (auto [value, argument, result] :
       llvm::zip(forwarded, loop.getAfterArguments(), loop.getResults())) {
    unsigned index = indexOf(value);
    unsigned position = index - (!carriesCounter && index > counter.index);
    argument.replaceAllUsesWith(index == counter.index
                                    ? convert(counted.getInductionVar(), original)
                                    : counted.getRegionIterArg(position));
    if (!result.use_empty())
      result.replaceAllUsesWith(counted.getResult(position));
  }
  counted.getBody()->getOperations().splice(counted.getBody()->end(),
                                            loop.getAfterBody()->getOperations());
  if (counter.increment->use_empty())
    counter.increment->erase();
  loop.erase();
}

void tidyLoop(WhileOp loop) {
  tidyBlock(*loop.getAfterBody());
  llvm::BitVector unused;
  for (auto [result, argument] : llvm::zip(loop.getResults(), loop.getAfterArguments()))
    unused.push_back(result.use_empty() && argument.use_empty());
  loop.getAfterBody()->eraseArguments(unused);
  llvm::BitVector operands(1); // The condition comes first.
  for (unsigned index = 0; index < unused.size(); ++index)
    operands.push_back(unused[index]);
  loop.getConditionOp()->eraseOperands(operands);
  loop = mlir::cast<WhileOp>(dropResults(loop, unused));
  tidyBlock(*loop.getBeforeBody());

  // What starts the `before` region runs at least once, so a bound can be computed ahead.
  mlir::Block *before = loop.getBeforeBody();
  while (isInvariant(&before->front()) &&
         llvm::none_of(before->front().getOperands(),
                       [&](Value operand) { return operand.getParentBlock() == before; }))
    before->front().moveBefore(loop);
  if (std::optional<Counter> counter = findCounter(loop))
    raiseToFor(loop, *counter);
}

/// Goes backwards, so that an op is seen after all that might have used it.
void tidyBlock(mlir::Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (auto loop = mlir::dyn_cast<WhileOp>(op))
      tidyLoop(loop);
    else if (mlir::isa<mlir::scf::IfOp, mlir::scf::IndexSwitchOp>(op))
      tidySelection(&op);
    else if (op.use_empty() &&
             (mlir::isa<spirv::LogicalNotOp, spirv::ConstantOp, spirv::UndefOp>(op) ||
              dialect::hasName(&op, "arith.index_castui")))
      op.erase();
  }
}

} // namespace

void tidy(spirv::FuncOp function) { tidyBlock(function.getBody().front()); }

} // namespace spvrt::scf

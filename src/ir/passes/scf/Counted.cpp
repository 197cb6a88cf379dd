// Turns an `scf.while` whose only exit tests a counter into an `scf.for`.
//
// Lowering gives a loop that does what the original did whenever that ends. A pass that counts the
// trips of an `scf.for` also assumes that the counter does not wrap around, which is checked where
// the bound and the step are constants.

#include "ir/dialect/UpstreamOps.h"
#include "ir/passes/scf/Form.h"
#include "ir/passes/scf/Invariance.h"
#include "ir/passes/scf/Lifter.h"
#include "spirv/binary/Module.h"

namespace spvrt::scf {
namespace {

using llvm::APInt;
using mlir::Operation;
using mlir::Value;
using mlir::scf::WhileOp;

spv::Op opcodeOf(Operation *op) {
  dialect::GrammarOp instruction = op ? dialect::instructionOf(op) : dialect::GrammarOp();
  return instruction && !instruction.isExtended() ? static_cast<spv::Op>(instruction.spec->opcode)
                                                  : spv::Op::OpNop;
}

/// How the counter stands to the bound while the loop goes on.
struct Test {
  enum class Side : uint8_t { Below, Above, Either };
  Side side;
  bool isInclusive, isUnsigned;
};

std::optional<Test> testOf(Operation *comparison, bool isSwapped) {
  using enum spv::Op;
  spv::Op opcode = opcodeOf(comparison);
  if (opcode == OpINotEqual)
    return Test{Test::Side::Either, false, true};
  auto isAmong = [&](std::initializer_list<spv::Op> list) {
    return llvm::is_contained(list, opcode);
  };
  bool isLess = isAmong({OpULessThan, OpSLessThan, OpULessThanEqual, OpSLessThanEqual});
  if (!isLess &&
      !isAmong({OpUGreaterThan, OpSGreaterThan, OpUGreaterThanEqual, OpSGreaterThanEqual}))
    return std::nullopt;
  return Test{
      isLess != isSwapped ? Test::Side::Below : Test::Side::Above,
      isAmong({OpULessThanEqual, OpSLessThanEqual, OpUGreaterThanEqual, OpSGreaterThanEqual}),
      isAmong({OpULessThan, OpULessThanEqual, OpUGreaterThan, OpUGreaterThanEqual})};
}

class CountedLoop {
public:
  CountedLoop(WhileOp loop, Invariance &invariance)
      : loop(loop), invariance(invariance), builder(loop), location(loop.getLoc()) {}

  void raise() {
    if (findCounter() && (countUp() || countDown() || countBits()))
      replaceLoop();
  }

private:
  bool findCounter() {
    mlir::Block *before = loop.getBeforeBody();
    mlir::scf::ConditionOp condition = loop.getConditionOp();
    Operation *comparison = condition.getCondition().getDefiningOp();
    if (!llvm::hasNItems(*before, 2) || comparison != &before->front() ||
        comparison->getNumOperands() != 2 ||
        llvm::is_contained(condition.getArgs(), condition.getCondition()) ||
        !llvm::all_of(condition.getArgs(), [&](Value each) { return isInside(each, loop); }))
      return false;
    bool isSwapped = isInside(comparison->getOperand(1), loop);
    Value counter = comparison->getOperand(isSwapped ? 1 : 0);
    bound = comparison->getOperand(isSwapped ? 0 : 1);
    std::optional<Test> found = testOf(comparison, isSwapped);
    if (!found || !isInside(counter, loop) || isInside(bound, loop))
      return false;
    test = *found;
    index = mlir::cast<mlir::BlockArgument>(counter).getArgNumber();
    start = loop.getInits()[index];
    type = builder.getIntegerType(start.getType().getIntOrFloatBitWidth());

    update = loop.getYieldOp().getOperand(index).getDefiningOp();
    if (!update || update->getNumOperands() != 2)
      return false;
    auto isCounter = [&](Value value) {
      auto argument = mlir::dyn_cast<mlir::BlockArgument>(value);
      return argument && argument.getOwner() == loop.getAfterBody() &&
             condition.getArgs()[argument.getArgNumber()] == counter;
    };
    operation = opcodeOf(update);
    bool commutes = operation == spv::Op::OpIAdd || operation == spv::Op::OpIMul;
    bool isFirst = isCounter(update->getOperand(0));
    amount = update->getOperand(isFirst ? 1 : 0);
    return isFirst || (commutes && isCounter(update->getOperand(1)));
  }

  /// What each trip adds to the counter, if that is a constant.
  std::optional<APInt> constantStep() const {
    std::optional<APInt> bits = constantOf(amount);
    if (!bits || (operation != spv::Op::OpIAdd && operation != spv::Op::OpISub))
      return std::nullopt;
    return operation == spv::Op::OpIAdd ? *bits : -*bits;
  }

  /// Whether a counter that passes the test can leave its type's range by one more step.
  bool canWrap(const APInt &limit, const APInt &step) const {
    bool isUp = step.isStrictlyPositive(), wraps = false;
    APInt beyond = test.isInclusive ? step.abs() : step.abs() - 1;
    if (test.isUnsigned)
      (void)(isUp ? limit.uadd_ov(beyond, wraps) : limit.usub_ov(beyond, wraps));
    else
      (void)(isUp ? limit.sadd_ov(beyond, wraps) : limit.ssub_ov(beyond, wraps));
    return wraps;
  }

  /// A test that never fails makes a loop endless, unless something in it ends the invocation.
  bool onlyItsTestEndsIt() {
    return !loop.walk([](Operation *op) {
                  return dialect::hasName(op, dialect::kExitOp) ||
                                 mlir::isa<spirv::FunctionCallOp>(op) ||
                                 opcodeOf(op) == spv::Op::OpFunctionCall
                             ? mlir::WalkResult::interrupt()
                             : mlir::WalkResult::advance();
                })
                .wasInterrupted();
  }

  /// `i < n` or `i <= n`, with `i += step`.
  bool countUp() {
    std::optional<APInt> stride = constantStep(), limit = constantOf(bound);
    if (test.side != Test::Side::Below ||
        !(stride ? stride->isStrictlyPositive()
                 : operation == spv::Op::OpIAdd && invariance.isSizeOfDispatch(amount)))
      return false;
    if (limit && canWrap(*limit, stride.value_or(APInt(type.getWidth(), 1))))
      return false;
    if (!limit && test.isInclusive && !onlyItsTestEndsIt())
      return false;
    if (!stride)
      hoistWithOperands(amount, loop);
    lower = signless(start);
    upper = test.isInclusive ? plus(signless(bound), 1) : signless(bound);
    step = stride ? constant(*stride) : signless(amount);
    // Upstream's unrolling miscounts a loop whose upper bound is below its lower one.
    if (std::optional<APInt> first = constantOf(lower);
        !first || !(limit || (first->isZero() && (test.isUnsigned || (stride && stride->isOne())))))
      upper = spirv::SelectOp::create(builder, location, isLess(lower, upper), upper, lower);
    isUnsigned = test.isUnsigned;
    counterOf = [](Value induction) { return induction; };
    return true;
  }

  /// `i > n` or `i >= n` with `i -= step`, and `i != n` in steps of one. The induction variable is
  /// the distance from the start.
  bool countDown() {
    std::optional<APInt> stride = constantStep(), limit = constantOf(bound);
    if (!stride || stride->isMinSignedValue())
      return false;
    bool isUp = stride->isStrictlyPositive(), isUnit = stride->abs().isOne();
    if (test.side == Test::Side::Either
            ? !isUnit
            : test.side != Test::Side::Above || !stride->isNegative() ||
                  (limit ? canWrap(*limit, *stride)
                         : !isUnit || (test.isInclusive && !onlyItsTestEndsIt())))
      return false;
    Value first = signless(start);
    Value last = test.isInclusive ? plus(signless(bound), -1) : signless(bound);
    lower = number(0);
    upper = fold<spirv::ISubOp>(isUp ? last : first, isUp ? first : last);
    if (test.side == Test::Side::Above)
      upper = fold<spirv::SelectOp>(isLess(last, first), upper, lower);
    step = constant(stride->abs());
    counterOf = [=, this](Value distance) {
      return isUp ? fold<spirv::IAddOp>(first, distance) : fold<spirv::ISubOp>(first, distance);
    };
    return true;
  }

  /// A counter that is halved down to a power of two, or doubled up from one. It stays a carried
  /// value, and the induction variable is the position of its highest bit, or mirrors that.
  bool countBits() {
    using enum spv::Op;
    std::optional<APInt> factor = constantOf(amount), first = constantOf(start),
                         limit = constantOf(bound);
    auto module = loop->getParentOfType<spirv::ModuleOp>();
    if (!factor || type.getWidth() != 32 || module.getMemoryModel() == spirv::MemoryModel::OpenCL)
      return false;
    bool halves = (*factor == 1 && operation == OpShiftRightLogical) ||
                  (*factor == 2 && operation == OpUDiv) ||
                  (!test.isUnsigned && ((*factor == 1 && operation == OpShiftRightArithmetic) ||
                                        (*factor == 2 && operation == OpSDiv)));
    bool doubles =
        (*factor == 1 && operation == OpShiftLeftLogical) || (*factor == 2 && operation == OpIMul);
    if (halves && limit && !limit->isNegative() &&
        (test.side == Test::Side::Above || (test.side == Test::Side::Either && limit->isZero()))) {
      APInt least = *limit + (test.isInclusive ? 0 : 1);
      if (!least.isPowerOf2() || least.isNegative())
        return false;
      return countBitsBetween(least, signless(start));
    }
    // A counter that doubles past its type's range becomes 0, and the loop endless.
    return doubles && test.side == Test::Side::Below && first && first->isPowerOf2() &&
           !first->isNegative() && (limit ? limit->ult(1U << 30) : onlyItsTestEndsIt()) &&
           countBitsBetween(*first, signless(bound), !test.isInclusive);
  }

  /// One trip for each power of two from `least` up to `most`, or up to but without it.
  bool countBitsBetween(const APInt &least, Value most, bool isExclusive = false) {
    Value isEntered = isLess(constant(least - (isExclusive ? 0 : 1)), most);
    Value highest = isExclusive ? plus(most, -1) : most;
    std::optional<APInt> known = constantOf(highest);
    Value bits = known ? number(known->getActiveBits())
                       : plus(spirv::GLFindUMsbOp::create(builder, location, highest), 1);
    lower = number(least.logBase2());
    upper = fold<spirv::SelectOp>(isEntered, bits, lower);
    step = number(1);
    return true;
  }

  void replaceLoop() {
    mlir::ValueRange forwarded = loop.getConditionOp().getArgs();
    auto indexOf = [](Value argument) {
      return mlir::cast<mlir::BlockArgument>(argument).getArgNumber();
    };
    // The counter is also carried if its last value is wanted.
    bool carriesCounter = !counterOf || llvm::any_of(loop.getResults(), [&](mlir::OpResult result) {
      return indexOf(forwarded[result.getResultNumber()]) == index && !result.use_empty();
    });
    llvm::SmallVector<Value> inits(loop.getInits());
    if (!carriesCounter) {
      inits.erase(inits.begin() + index);
      loop.getYieldOp()->eraseOperand(index);
    }
    auto counted = mlir::scf::ForOp::create(
        builder, location, lower, upper, step, inits,
        [](mlir::OpBuilder &, mlir::Location, Value, mlir::ValueRange) {}, isUnsigned);
    counted->setDiscardableAttrs(loop->getDiscardableAttrDictionary());

    builder.setInsertionPointToStart(counted.getBody());
    for (auto [value, argument, result] :
         llvm::zip(forwarded, loop.getAfterArguments(), loop.getResults())) {
      unsigned own = indexOf(value);
      unsigned position = own - (!carriesCounter && own > index);
      argument.replaceAllUsesWith(
          own == index && counterOf ? convert(counterOf(counted.getInductionVar()), start.getType())
                                    : counted.getRegionIterArg(position));
      if (!result.use_empty())
        result.replaceAllUsesWith(counted.getResult(position));
    }
    counted.getBody()->getOperations().splice(counted.getBody()->end(),
                                              loop.getAfterBody()->getOperations());
    if (update->use_empty())
      update->erase();
    loop.erase();
  }

  // `scf.for` counts in signless integers. These make such values, as constants where they can.

  Value constant(const APInt &bits) {
    return spirv::ConstantOp::create(builder, location, type, builder.getIntegerAttr(type, bits));
  }
  Value number(int64_t value) { return constant(APInt(type.getWidth(), value, true)); }
  Value convert(Value value, mlir::Type to) {
    return value.getType() == to ? value : spirv::BitcastOp::create(builder, location, to, value);
  }
  Value signless(Value value) {
    std::optional<APInt> bits = constantOf(value);
    return bits && value.getType() != type ? constant(*bits) : convert(value, type);
  }
  template <typename Op, typename... Operands>
  Value fold(Operands... operands) {
    return builder.createOrFold<Op>(location, operands...);
  }
  Value plus(Value value, int64_t addend) { return fold<spirv::IAddOp>(value, number(addend)); }
  Value isLess(Value left, Value right) {
    return test.isUnsigned ? fold<spirv::ULessThanOp>(left, right)
                           : fold<spirv::SLessThanOp>(left, right);
  }

  WhileOp loop;
  Invariance &invariance;
  mlir::OpBuilder builder;
  mlir::Location location;

  // The loop as it is: `for (i = start; i test bound; i = i operation amount)`.
  /// The counter's place among the carried values.
  unsigned index = 0;
  Value start, bound, amount;
  Test test{};
  Operation *update = nullptr;
  spv::Op operation{};
  mlir::IntegerType type;

  // The `scf.for`.
  Value lower, upper, step;
  bool isUnsigned = true;
  /// The counter, from the induction variable. Not set if the counter is carried.
  std::function<Value(Value)> counterOf;
};

} // namespace

void raiseToFor(WhileOp loop, Invariance &invariance) { CountedLoop(loop, invariance).raise(); }

} // namespace spvrt::scf

// func, arith and scf to EmitC. The IR is changed in place: integer types become unsigned, so that
// C++ wraps them, and an op that is signed casts its operands. Ops of EmitC keep their types.

#include "ir/passes/cpu/Passes.h"

#include "ir/passes/cpu/Simplify.h"
#include "ir/passes/kernel/Expansions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

namespace spvrt {
namespace {

using namespace mlir;

Type withSign(Type type, bool isSigned) {
  if (!type.isIntOrIndex() || type.isInteger(1))
    return type;
  unsigned width = type.isIndex() ? cpu::kIndexWidth : type.getIntOrFloatBitWidth();
  return IntegerType::get(type.getContext(),
                          kernel::isCarried(type) ? kernel::carrierWidth(width) : width,
                          isSigned ? IntegerType::Signed : IntegerType::Unsigned);
}

bool isOfCpp(Type type) {
  return emitc::isSupportedIntegerType(type) || emitc::isSupportedFloatType(type);
}

bool isEmitC(Operation *op) { return isa_and_nonnull<emitc::EmitCDialect>(op->getDialect()); }

/// Gives the values of other dialects unsigned types, with casts where they meet ops of EmitC.
void makeUnsigned(ModuleOp root) {
  auto convert = [](Type type) { return withSign(type, false); };
  SmallVector<Value> values;
  root.walk([&](Operation *op) {
    llvm::append_range(values, op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::append_range(values, block.getArguments());
    if (auto function = dyn_cast<func::FuncOp>(op))
      function.setType(FunctionType::get(root.getContext(),
                                         llvm::map_to_vector(function.getArgumentTypes(), convert),
                                         llvm::map_to_vector(function.getResultTypes(), convert)));
  });
  for (Value value : values) {
    Type given = value.getType(), wanted = convert(given);
    Operation *owner = value.getDefiningOp();
    bool isKept = isEmitC(owner ? owner : value.getParentBlock()->getParentOp());
    if (!isKept)
      value.setType(wanted);
    for (OpOperand *use : llvm::to_vector(llvm::make_pointer_range(value.getUses())))
      if (given != wanted && isEmitC(use->getOwner()) != isKept) {
        OpBuilder builder(use->getOwner());
        use->set(emitc::CastOp::create(builder, value.getLoc(), isKept ? wanted : given, value));
      }
  }
}

/// Replaces one op.
class Emitter {
public:
  explicit Emitter(Operation *op) : op(op), builder(op->getLoc(), op) {}

  LogicalResult run() {
    std::optional<SmallVector<Value>> results =
        TypeSwitch<Operation *, std::optional<SmallVector<Value>>>(op)
            .Case<scf::IfOp, scf::IndexSwitchOp>([&](auto) { return emitChoice(); })
            .Case([&](scf::ForOp loop) { return emitFor(loop); })
            .Case([&](scf::WhileOp loop) { return emitWhile(loop); })
            .Case([&](func::CallOp call) {
              return SmallVector<Value>(emitc::CallOpaqueOp::create(builder, call.getResultTypes(),
                                                                    call.getCallee(),
                                                                    call.getOperands())
                                            .getResults());
            })
            .Default([&](Operation *) -> std::optional<SmallVector<Value>> {
              if (Value value = op->getNumResults() == 1 && isOfCpp(op->getResult(0).getType()) &&
                                        llvm::all_of(op->getOperandTypes(), isOfCpp)
                                    ? emitArithmetic()
                                    : nullptr)
                return SmallVector<Value>{value};
              return std::nullopt;
            });
    if (!results)
      return op->emitOpError("cannot be converted to EmitC");
    op->replaceAllUsesWith(*results);
    op->erase();
    return success();
  }

private:
  Value cast(Value value, Type type) {
    return value.getType() == type ? value : emitc::CastOp::create(builder, type, value);
  }

  Value asSigned(Value value) {
    if (value.getType().isInteger(1)) // As a signed number, true is -1.
      return emitc::UnaryMinusOp::create(builder, builder.getIntegerType(32, true),
                                         cast(value, builder.getIntegerType(32, true)));
    return cast(value, withSign(value.getType(), true));
  }

  /// C++ would promote a narrow unsigned type to int, which can overflow.
  template <typename Op>
  Value binary(bool isSigned = false) {
    Type type = op->getResult(0).getType(), wide = withSign(type, isSigned);
    if (type.isInteger() && type.getIntOrFloatBitWidth() < 32)
      wide = builder.getIntegerType(32, isSigned);
    auto operand = [&](unsigned i) {
      return cast(isSigned ? asSigned(op->getOperand(i)) : op->getOperand(i), wide);
    };
    Value left = operand(0), right = operand(1);
    return narrow(Op::create(builder, wide, left, right), type);
  }

  /// A cast to bool would test all bits, not keep the lowest.
  Value narrow(Value value, Type type) {
    if (type.isInteger(1) && !value.getType().isInteger(1))
      value = emitc::BitwiseAndOp::create(builder, value.getType(), value,
                                          constant(value.getType(), 1));
    return cast(value, type);
  }

  Value constant(Type type, uint64_t value) {
    return emitc::ConstantOp::create(
        builder, type,
        builder.getIntegerAttr(type, APInt(64, value).trunc(type.getIntOrFloatBitWidth())));
  }

  /// MLIR makes a shift by the width or more poison, and C++ undefined behaviour.
  template <typename Op>
  Value shift(bool isSigned) {
    Value amount = op->getOperand(1);
    op->setOperand(1,
                   emitc::BitwiseAndOp::create(
                       builder, amount.getType(), amount,
                       constant(amount.getType(), amount.getType().getIntOrFloatBitWidth() - 1)));
    return binary<Op>(isSigned);
  }

  Value compare(emitc::CmpPredicate how, Value left, Value right) {
    return emitc::CmpOp::create(builder, builder.getI1Type(), how, left, right);
  }

  static emitc::CmpPredicate predicateOf(StringRef name) {
    return *emitc::symbolizeCmpPredicate(name.take_back(2));
  }

  /// C++'s comparisons are ordered, except for `!=`.
  Value compareFloats(StringRef name, Value left, Value right) {
    if (name == "true" || name == "false")
      return constant(builder.getI1Type(), name == "true");
    if (name == "une" || (name.front() == 'o' && name != "one" && name != "ord"))
      return compare(predicateOf(name), left, right);
    if (name == "one" || name == "ord") {
      Value less = compare(emitc::CmpPredicate::lt, left, right);
      return emitc::LogicalOrOp::create(
          builder, builder.getI1Type(), less,
          compare(predicateOf(name == "one" ? "gt" : "ge"), left, right));
    }
    StringRef opposite = StringSwitch<StringRef>(name)
                             .Case("ueq", "one")
                             .Case("uno", "ord")
                             .Case("ult", "oge")
                             .Case("ule", "ogt")
                             .Case("ugt", "ole")
                             .Default("olt");
    return emitc::LogicalNotOp::create(builder, builder.getI1Type(),
                                       compareFloats(opposite, left, right));
  }

  Value emitArithmetic() {
    Type type = op->getResult(0).getType();
    Value first = op->getNumOperands() != 0 ? op->getOperand(0) : nullptr;
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](arith::ConstantOp plain) -> Value {
          if (auto integer = dyn_cast<IntegerAttr>(plain.getValue()))
            return constant(type, integer.getValue().getZExtValue());
          // Neither a NaN's payload nor a half has a literal.
          APFloat real = mlir::cast<FloatAttr>(plain.getValue()).getValue();
          if (real.isFinite() && !type.isF16())
            return emitc::ConstantOp::create(builder, type, plain.getValue());
          return bitcast(constant(builder.getIntegerType(type.getIntOrFloatBitWidth(), false),
                                  real.bitcastToAPInt().getZExtValue()),
                         type);
        })
        .Case<arith::AddIOp, arith::AddFOp>([&](auto) { return binary<emitc::AddOp>(); })
        .Case<arith::SubIOp, arith::SubFOp>([&](auto) { return binary<emitc::SubOp>(); })
        .Case<arith::MulIOp, arith::MulFOp>([&](auto) { return binary<emitc::MulOp>(); })
        .Case<arith::DivUIOp, arith::DivSIOp, arith::DivFOp>(
            [&](auto) { return binary<emitc::DivOp>(isa<arith::DivSIOp>(op)); })
        .Case<arith::RemUIOp, arith::RemSIOp>(
            [&](auto) { return binary<emitc::RemOp>(isa<arith::RemSIOp>(op)); })
        .Case([&](arith::AndIOp) { return bitwise<emitc::BitwiseAndOp>(); })
        .Case([&](arith::OrIOp) { return bitwise<emitc::BitwiseOrOp>(); })
        .Case([&](arith::XOrIOp) { return bitwise<emitc::BitwiseXorOp>(); })
        .Case([&](arith::ShLIOp) { return shift<emitc::BitwiseLeftShiftOp>(false); })
        .Case<arith::ShRUIOp, arith::ShRSIOp>(
            [&](auto) { return shift<emitc::BitwiseRightShiftOp>(isa<arith::ShRSIOp>(op)); })
        .Case([&](arith::NegFOp) { return emitc::UnaryMinusOp::create(builder, type, first); })
        .Case([&](arith::SelectOp) {
          return emitc::ConditionalOp::create(builder, type, first, op->getOperand(1),
                                              op->getOperand(2));
        })
        .Case([&](arith::CmpIOp comparison) {
          StringRef name = arith::stringifyCmpIPredicate(comparison.getPredicate());
          Value left = name.front() == 's' ? asSigned(first) : first;
          return compare(predicateOf(name), left,
                         name.front() == 's' ? asSigned(op->getOperand(1)) : op->getOperand(1));
        })
        .Case([&](arith::CmpFOp comparison) {
          return compareFloats(arith::stringifyCmpFPredicate(comparison.getPredicate()), first,
                               op->getOperand(1));
        })
        .Case<arith::ExtUIOp, arith::IndexCastUIOp, arith::UIToFPOp, arith::FPToUIOp, arith::ExtFOp,
              arith::TruncFOp>([&](auto) { return cast(first, type); })
        .Case<arith::ExtSIOp, arith::IndexCastOp, arith::SIToFPOp>(
            [&](auto) { return cast(asSigned(first), type); })
        .Case([&](arith::FPToSIOp) { return cast(cast(first, withSign(type, true)), type); })
        .Case([&](arith::TruncIOp) { return narrow(first, type); })
        .Case([&](arith::BitcastOp) { return bitcast(first, type); })
        .Default(Value());
  }

  template <typename Op>
  Value bitwise() {
    return Op::create(builder, op->getResult(0).getType(), op->getOperand(0), op->getOperand(1));
  }

  Value bitcast(Value value, Type type) {
    if (value.getType() == type)
      return value;
    return emitc::CallOpaqueOp::create(builder, type, "std::bit_cast", value, ArrayAttr(),
                                       builder.getTypeArrayAttr(type))
        .getResult(0);
  }

  SmallVector<Value> declare(TypeRange types) {
    return llvm::map_to_vector(types, [&](Type type) -> Value {
      return emitc::VariableOp::create(builder, emitc::LValueType::get(type),
                                       builder.getAttr<emitc::OpaqueAttr>("{}"));
    });
  }

  /// The values are copies, so the variables change as if at once.
  void assign(ValueRange variables, ValueRange values) {
    for (auto [variable, value] : llvm::zip(variables, values))
      emitc::AssignOp::create(builder, variable, value);
  }

  SmallVector<Value> read(ValueRange variables) {
    return llvm::map_to_vector(variables, [&](Value variable) -> Value {
      return emitc::LoadOp::create(
          builder, mlir::cast<emitc::LValueType>(variable.getType()).getValueType(), variable);
    });
  }

  /// Moves a region's ops to the builder's place, and returns the operands of its terminator.
  SmallVector<Value> inlineBody(Region &region, ValueRange arguments) {
    Block &body = region.front();
    for (auto [argument, value] : llvm::zip(body.getArguments(), arguments))
      argument.replaceAllUsesWith(value);
    builder.getBlock()->getOperations().splice(builder.getInsertionPoint(), body.getOperations(),
                                               body.begin(), std::prev(body.end()));
    return body.getTerminator()->getOperands();
  }

  /// Fills a region of an EmitC op. The builder returns to where it was.
  void fill(Region &region, function_ref<void()> emit) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(region.empty() ? &region.emplaceBlock() : &region.front());
    if (!region.front().empty())
      region.front().back().erase();
    emit();
    emitc::YieldOp::create(builder, Value());
  }

  SmallVector<Value> emitChoice() {
    SmallVector<Value> results = declare(op->getResultTypes());
    Operation *choice = nullptr;
    if (auto cases = dyn_cast<scf::IndexSwitchOp>(op))
      choice = emitc::SwitchOp::create(builder, asSigned(op->getOperand(0)), cases.getCases(),
                                       cases.getNumCases());
    else
      choice = emitc::IfOp::create(builder, op->getOperand(0), false, false);
    for (auto [from, to] : llvm::zip(op->getRegions(), choice->getRegions()))
      if (!from.empty())
        fill(to, [&] { assign(results, inlineBody(from, {})); });
    return read(results);
  }

  SmallVector<Value> emitFor(scf::ForOp loop) {
    SmallVector<Value> carried = declare(op->getResultTypes());
    assign(carried, op->getOperands().drop_front(3));
    auto bounds = llvm::map_to_vector(op->getOperands().take_front(3), [&](Value each) {
      return loop.getUnsignedCmp() ? each : asSigned(each);
    });
    auto counted = emitc::ForOp::create(builder, bounds[0], bounds[1], bounds[2]);
    fill(counted.getRegion(), [&] {
      SmallVector<Value> arguments{cast(counted.getInductionVar(), op->getOperand(0).getType())};
      arguments.append(read(carried));
      assign(carried, inlineBody(loop.getRegion(), arguments));
    });
    return read(carried);
  }

  /// `do { before; if (more) { after; } } while (more);` runs each region exactly when SCF does.
  SmallVector<Value> emitWhile(scf::WhileOp loop) {
    SmallVector<Value> carried = declare(op->getOperandTypes());
    SmallVector<Value> results = declare(op->getResultTypes());
    SmallVector<Value> more = declare(builder.getI1Type());
    assign(carried, op->getOperands());
    auto repeat = emitc::DoOp::create(builder);
    fill(repeat.getBodyRegion(), [&] {
      SmallVector<Value> tested = inlineBody(loop.getBefore(), read(carried));
      ValueRange forwarded = ValueRange(tested).drop_front();
      assign(more, tested.front());
      assign(results, forwarded);
      fill(emitc::IfOp::create(builder, tested.front(), false, false).getThenRegion(),
           [&] { assign(carried, inlineBody(loop.getAfter(), forwarded)); });
    });
    repeat.getBodyRegion().front().back().erase(); // This region takes no terminator.

    {
      OpBuilder::InsertionGuard guard(builder);
      builder.createBlock(&repeat.getConditionRegion());
      auto test = emitc::ExpressionOp::create(builder, builder.getI1Type(), more, false);
      emitc::YieldOp::create(builder, test);
      builder.setInsertionPointToEnd(&test.createBody());
      emitc::YieldOp::create(builder, read(test.getRegion().getArguments()).front());
    }
    return read(results);
  }

  Operation *op;
  ImplicitLocOpBuilder builder;
};

} // namespace

LogicalResult lowerToEmitC(ModuleOp root, bool isStandalone) {
  if (failed(scalarize(root, {.bare = ScalarizeOptions::Bare::Scalarized})))
    return failure();
  cpu::simplifyForCpp(root);
  root.getContext()->loadDialect<emitc::EmitCDialect>();
  makeUnsigned(root);
  SmallVector<Operation *> ops;
  root.walk([&](Operation *op) {
    if (!isEmitC(op) &&
        !isa<ModuleOp, func::FuncOp, func::ReturnOp, scf::YieldOp, scf::ConditionOp>(op))
      ops.push_back(op);
  });
  for (Operation *op : ops)
    if (failed(Emitter(op).run()))
      return failure();
  addCppPrologue(root, isStandalone);
  return success();
}

} // namespace spvrt

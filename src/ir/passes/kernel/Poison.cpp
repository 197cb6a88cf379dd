#include "ir/passes/kernel/Poison.h"

#include "ir/passes/kernel/Conversion.h"
#include "ir/passes/kernel/Expansions.h"
#include "ir/passes/kernel/MissingOps.h"
#include "ir/passes/kernel/Retype.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;
using namespace mlir::arith;

constexpr StringLiteral kNoSignedWrap = "no_signed_wrap", kNoUnsignedWrap = "no_unsigned_wrap";
constexpr StringLiteral kExact = "isExact";

struct Flags {
  explicit Flags(Operation *op) {
    if (auto flagged = dyn_cast<ArithIntegerOverflowFlagsInterface>(op)) {
      noSignedWrap = flagged.hasNoSignedWrap();
      noUnsignedWrap = flagged.hasNoUnsignedWrap();
    }
    isExact = isa<DivSIOp, DivUIOp, ShRSIOp, ShRUIOp>(op) && op->getAttr(kExact);
  }
  bool any() const { return noSignedWrap || noUnsignedWrap || isExact; }

  bool noSignedWrap = false, noUnsignedWrap = false, isExact = false;
};

Term operandOf(Operation *op, unsigned index, ImplicitLocOpBuilder &builder) {
  Term operand(builder, op->getOperand(index));
  return getElementTypeOrSelf(operand.type()).isIndex()
             ? operand.apply("arith.index_cast", builder.getIntegerType(kIndexWidth))
             : operand;
}

Term wraps(Operation *op, bool isSigned, ImplicitLocOpBuilder &builder) {
  Term x = operandOf(op, 0, builder);
  if (auto narrowing = dyn_cast<TruncIOp>(op))
    return x.resize(Term(builder, narrowing).width()).resize(x.width(), isSigned) != x;
  Term y = operandOf(op, 1, builder);
  if (isa<ShLIOp>(op))
    return (x << y).apply(isSigned ? "arith.shrsi" : "arith.shrui", y) != x;
  if (isa<AddIOp>(op))
    return isSigned ? (~(x ^ y) & (x ^ (x + y))).isNegative() : x + y < x;
  if (isa<SubIOp>(op))
    return isSigned ? ((x ^ y) & (x ^ (x - y))).isNegative() : x < y;
  Term upper(builder, MulUIExtendedOp::create(builder, x, y).getHigh());
  if (!isSigned)
    return upper != 0;
  return upper - select(x.isNegative(), y, 0) - select(y.isNegative(), x, 0) !=
         (x * y).apply("arith.shrsi", x.width() - 1);
}

Term isInexact(Operation *op, ImplicitLocOpBuilder &builder) {
  Term x = operandOf(op, 0, builder), y = operandOf(op, 1, builder);
  Term result = x.apply(op->getName().getStringRef(), y);
  return (isa<DivSIOp, DivUIOp>(op) ? result * y : result << y) != x;
}

/// Whether the op becomes one instruction that takes the decorations.
bool canDecorate(Operation *op) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  return (isa<AddIOp, SubIOp, MulIOp>(op) || (isa<ShLIOp>(op) && !type.isIndex())) &&
         !type.isInteger(1) && !isCarried(type, op);
}

template <typename Op, typename Instruction>
void addDecorated(const TypeConverter &converter, RewritePatternSet &patterns) {
  addConversion<Op>(converter, patterns, [](Op op, auto x, Type type, auto &builder) -> Value {
    if (!hasWrapDecoration(op))
      return nullptr;
    auto converted = Instruction::create(builder, op.getLoc(), type, x[0], x[1]);
    copyWrapDecorations(op, converted);
    return converted;
  });
}

} // namespace

void dropPoisonFlags(Operation *op) {
  if (!Flags(op).any())
    return;
  if (auto flagged = dyn_cast<ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                IntegerOverflowFlagsAttr::get(op->getContext(), {}));
  else
    op->setInherentAttr(StringAttr::get(op->getContext(), kExact), nullptr);
}

std::optional<Term> takePoisonFlags(Operation *op, ImplicitLocOpBuilder &builder) {
  Flags flags(op);
  if (!flags.any())
    return std::nullopt;
  dropPoisonFlags(op);
  builder.setInsertionPoint(op);
  if (flags.isExact)
    return isInexact(op, builder);
  Term isPoison = wraps(op, flags.noSignedWrap, builder);
  return flags.noSignedWrap && flags.noUnsignedWrap ? isPoison | wraps(op, false, builder)
                                                    : isPoison;
}

void preservePoisonFlags(Operation *root, spirv::VerCapExtAttr target) {
  bool hasDecorations = target.getVersion() >= spirv::Version::V_1_4 ||
                        llvm::is_contained(target.getExtensions(),
                                           spirv::Extension::SPV_KHR_no_integer_wrap_decoration);
  for (Operation *op : collect(root)) {
    Flags flags(op);
    if (!flags.any() || isa<TensorType>(op->getResult(0).getType()))
      continue;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    if (hasDecorations && canDecorate(op)) {
      if (flags.noSignedWrap)
        op->setAttr(kNoSignedWrap, builder.getUnitAttr());
      if (flags.noUnsignedWrap)
        op->setAttr(kNoUnsignedWrap, builder.getUnitAttr());
      dropPoisonFlags(op);
      continue;
    }
    Term isPoison = *takePoisonFlags(op, builder);
    builder.setInsertionPointAfter(op);
    Value result = op->getResult(0);
    // A selection of `ub.poison` would be folded to its other value.
    auto choice = SelectOp::create(builder, isPoison,
                                   spirv::UndefOp::create(builder, result.getType()), result);
    result.replaceAllUsesExcept(choice, choice);
  }
}

bool hasWrapDecoration(Operation *op) {
  return op->hasAttr(kNoSignedWrap) || op->hasAttr(kNoUnsignedWrap);
}

void copyWrapDecorations(Operation *from, Operation *to) {
  for (StringRef name : {kNoSignedWrap, kNoUnsignedWrap})
    if (Attribute decoration = from->getAttr(name))
      to->setAttr(name, decoration);
}

void populateWrapConversion(const TypeConverter &converter, RewritePatternSet &patterns) {
  addConversion<spirv::UndefOp>(converter, patterns,
                                [](auto op, auto, Type type, auto &builder) -> Value {
                                  if (type == op.getType())
                                    return nullptr;
                                  return spirv::UndefOp::create(builder, op.getLoc(), type);
                                });
  addDecorated<AddIOp, spirv::IAddOp>(converter, patterns);
  addDecorated<SubIOp, spirv::ISubOp>(converter, patterns);
  addDecorated<MulIOp, spirv::IMulOp>(converter, patterns);
  addDecorated<ShLIOp, spirv::ShiftLeftLogicalOp>(converter, patterns);
}

} // namespace spvrt::kernel

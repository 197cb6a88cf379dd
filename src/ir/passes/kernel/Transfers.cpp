#include "ir/passes/kernel/Transfers.h"

#include "ir/passes/kernel/Expansions.h"
#include "ir/passes/kernel/Vectors.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;

/// What all loads and stores of vectors have in common. Most parts may be null.
struct Access {
  Value memory;
  ValueRange start;
  VectorType type;
  Value mask;
  /// What a store writes, or what a load gives for the elements that it does not read.
  Value values;
  /// For each element, what is added to the last index.
  Value offsets;
  /// The elements that the mask selects lie side by side in memory.
  bool isPacked = false;
};

Access describe(Operation *op) {
  using namespace vector;
  return TypeSwitch<Operation *, Access>(op)
      .Case([](LoadOp op) { return Access{op.getBase(), op.getIndices(), op.getType()}; })
      .Case([](StoreOp op) {
        return Access{op.getBase(), op.getIndices(), op.getVectorType(), {}, op.getValueToStore()};
      })
      .Case([](TransferReadOp op) {
        return Access{op.getBase(), op.getIndices(), op.getType(), op.getMask(), op.getPadding()};
      })
      .Case<TransferWriteOp, MaskedStoreOp, CompressStoreOp>([](auto op) {
        return Access{op.getBase(),
                      op.getIndices(),
                      op.getVectorType(),
                      op.getMask(),
                      op.getValueToStore(),
                      {},
                      isa<CompressStoreOp>(*op)};
      })
      .Case<MaskedLoadOp, ExpandLoadOp>([](auto op) {
        return Access{op.getBase(),          op.getIndices(),  op.getVectorType(),
                      op.getMask(),          op.getPassThru(), {},
                      isa<ExpandLoadOp>(*op)};
      })
      .Case([](GatherOp op) {
        return Access{op.getBase(), op.getOffsets(),  op.getVectorType(),
                      op.getMask(), op.getPassThru(), op.getIndices()};
      })
      .Case([](ScatterOp op) {
        return Access{op.getBase(), op.getOffsets(),      op.getVectorType(),
                      op.getMask(), op.getValueToStore(), op.getIndices()};
      })
      .Default(Access());
}

struct Address {
  SmallVector<Value> indices;
  /// Whether the element is accessed. Nothing if it always is.
  std::optional<Term> condition;

  void require(Term more) { condition = condition ? *condition & more : more; }
};

/// Where each element of the vector is.
SmallVector<Address> addressesOf(Operation *op, const Access &access,
                                 ImplicitLocOpBuilder &builder) {
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  unsigned rank = access.start.size();
  AffineMap map = transfer         ? transfer.getPermutationMap()
                  : access.offsets ? AffineMap::get(rank, 0, op->getContext())
                                   : AffineMap::getMinorIdentityMap(rank, access.type.getRank(),
                                                                    op->getContext());
  Terms mask = access.mask ? Term(builder, access.mask).elements() : Terms();
  Terms offsets = access.offsets ? Term(builder, access.offsets).elements() : Terms();
  auto asIndex = [&](Term number, StringRef cast) {
    return number.type().isIndex() ? number : number.apply(cast, builder.getIndexType());
  };

  SmallVector<Address> all;
  for (const SmallVector<int64_t> &position : positionsIn(access.type.getShape())) {
    size_t number = all.size(), inMask = 0;
    Address address{access.start};
    // A transfer's mask has the axes of the memory, and none for those that are broadcast.
    for (unsigned dimension = 0; dimension < rank; ++dimension) {
      std::optional<unsigned> axis = map.getResultPosition(builder.getAffineDimExpr(dimension));
      if (!axis || access.isPacked)
        continue;
      inMask = inMask * access.type.getDimSize(*axis) + position[*axis];
      Term index = Term(builder, access.start[dimension]) + position[*axis];
      address.indices[dimension] = index;
      if (transfer && !transfer.isDimInBounds(*axis))
        address.require(index <
                        Term(builder, memref::DimOp::create(builder, access.memory, dimension)));
    }
    if (access.offsets)
      address.indices.back() =
          asIndex(offsets[number], "arith.index_cast") + Term(builder, access.start.back());
    if (access.isPacked && number != 0)
      address.indices.back() = asIndex(mask[number - 1], "arith.index_castui") +
                               Term(builder, all.back().indices.back());
    if (access.mask)
      address.require(mask[transfer ? inMask : number]);
    all.push_back(std::move(address));
  }
  return all;
}

Term load(Value memory, const Address &address, Value otherwise, ImplicitLocOpBuilder &builder) {
  if (!address.condition)
    return {builder, memref::LoadOp::create(builder, memory, address.indices)};
  auto choice = scf::IfOp::create(builder, otherwise.getType(), *address.condition, true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(builder, Value(memref::LoadOp::create(builder, memory, address.indices)));
  builder.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(builder, otherwise);
  return {builder, choice.getResult(0)};
}

void store(Value memory, const Address &address, Value element, ImplicitLocOpBuilder &builder) {
  OpBuilder::InsertionGuard guard(builder);
  if (address.condition)
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, *address.condition, false).thenBlock());
  memref::StoreOp::create(builder, element, memory, address.indices);
}

struct AccessPattern : RewritePattern {
  explicit AccessPattern(MLIRContext *context) : RewritePattern(MatchAnyOpTypeTag(), 1, context) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    Access access = describe(op);
    if (!access.memory || !isa<MemRefType>(access.memory.getType()) || access.type.isScalable() ||
        getElementTypeOrSelf(access.memory) != access.type.getElementType() ||
        isa<vector::MaskOp>(op->getParentOp()))
      return failure();
    ImplicitLocOpBuilder builder(op->getLoc(), rewriter);
    SmallVector<Address> addresses = addressesOf(op, access, builder);
    SmallVector<Value> values(addresses.size(), access.values);
    if (access.values && access.values.getType() == access.type)
      llvm::copy(Term(builder, access.values).elements(), values.begin());

    Terms loaded;
    for (auto [address, value] : llvm::zip(addresses, values))
      if (op->getNumResults() == 0)
        store(access.memory, address, value, builder);
      else
        loaded.push_back(load(access.memory, address, value, builder));
    if (loaded.empty())
      rewriter.eraseOp(op);
    else
      rewriter.replaceOp(op, Value(vectorOf(access.type, loaded)));
    return success();
  }
};

struct ElementwisePattern : OpTraitRewritePattern<OpTrait::Elementwise> {
  using OpTraitRewritePattern::OpTraitRewritePattern;

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    auto type =
        op->getNumResults() == 0 ? nullptr : dyn_cast<VectorType>(op->getResult(0).getType());
    // Upstream makes a vector of one element a scalar, which some of its patterns then refuse.
    if (!type || type.isScalable() || (!isWide(type) && type.getNumElements() != 1))
      return failure();
    ImplicitLocOpBuilder builder(op->getLoc(), rewriter);
    if (isa<vector::FMAOp>(op)) // It takes no scalars.
      rewriter.replaceOp(
          op, Value(Term(builder, op->getOperand(0))
                        .apply("math.fma",
                               {Term(builder, op->getOperand(1)), Term(builder, op->getOperand(2))},
                               {})));
    else
      rewriter.replaceOp(op, SmallVector<Value>(ArrayRef<Term>(unroll(op, builder))));
    return success();
  }
};

LogicalResult expandCreateMask(vector::CreateMaskOp op, PatternRewriter &rewriter) {
  if (op.getType().isScalable())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Terms elements;
  for (SmallVector<int64_t> position : positionsIn(op.getType().getShape())) {
    position.resize(op.getNumOperands()); // A vector of no dimensions has one bound.
    Address place;
    for (auto [index, bound] : llvm::zip(position, op.getOperands()))
      place.require({builder, arith::CmpIOp::create(builder, arith::CmpIPredicate::sgt, bound,
                                                    Term(builder, bound).like(index))});
    elements.push_back(*place.condition);
  }
  rewriter.replaceOp(op, Value(vectorOf(op.getType(), elements)));
  return success();
}

LogicalResult expandConstantMask(vector::ConstantMaskOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<vector::CreateMaskOp>(
      op, op.getType(), llvm::map_to_vector(op.getMaskDimSizes(), [&](int64_t bound) -> Value {
        return arith::ConstantIndexOp::create(rewriter, op.getLoc(), bound);
      }));
  return success();
}

/// In order, as floats need.
LogicalResult expandReduction(vector::ReductionOp op, PatternRewriter &rewriter) {
  if (op.getSourceVectorType().isScalable())
    return failure();
  auto masking = dyn_cast<vector::MaskOp>(op->getParentOp());
  Operation *whole = masking ? masking : op.getOperation();
  rewriter.setInsertionPoint(whole);
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Terms elements = Term(builder, op.getVector()).elements();
  Terms mask = masking ? Term(builder, masking.getMask()).elements() : Terms();
  Value total = op.getAcc();
  for (auto [index, given] : llvm::enumerate(elements)) {
    Value element = masking ? select(mask[index], given, neutralOf(op.getKind(), given)) : given;
    total = total ? vector::makeArithReduction(builder, op.getLoc(), op.getKind(), total, element)
                  : element;
  }
  rewriter.replaceOp(whole, total);
  return success();
}

/// The first element has the lowest bits.
LogicalResult expandBitcast(vector::BitCastOp op, PatternRewriter &rewriter) {
  VectorType source = op.getSourceVectorType(), result = op.getResultVectorType();
  auto isNative = [&](VectorType type) {
    return !isWide(type) && !isCarried(type, op) && !type.getElementType().isInteger(1) &&
           !(type.getElementType().isF16() && carriesHalves(op));
  };
  if ((isNative(source) && isNative(result)) || source.isScalable() ||
      source.getElementType().isIndex() || result.getElementType().isIndex())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Terms from = Term(builder, op.getSource()).elements(), elements;
  uint64_t given = source.getElementTypeBitWidth(), wanted = result.getElementTypeBitWidth();
  for (uint64_t start = 0; start < from.size() * given; start += wanted) {
    Term bits = from[start / given].bits();
    bits = (start % given != 0 ? bits >> start % given : bits).resize(wanted);
    for (uint64_t next = start / given + 1; next * given < start + wanted; ++next)
      bits = bits | from[next].bits().resize(wanted) << (next * given - start);
    elements.push_back(bits.as(result.getElementType()));
  }
  rewriter.replaceOp(op, Value(vectorOf(result, elements)));
  return success();
}

} // namespace

Term neutralOf(vector::CombiningKind kind, Term model) {
  using enum vector::CombiningKind;
  // The top bit of a narrow integer is also that of an index, which has 32.
  uint64_t sign = uint64_t{1} << (model.type().isIndex() ? 31 : model.width() - 1);
  switch (kind) {
  case ADD:
    return model.isFloat() ? model.like(-0.0) : model.like(0);
  case OR:
  case XOR:
  case MAXUI:
    return model.like(0);
  case MUL:
    return model.like(1);
  case AND:
  case MINUI:
    return model.like(-1);
  case MINSI:
    return model.like(sign - 1);
  case MAXSI:
    return model.like(-sign);
  case MINIMUMF:
    return model.like(HUGE_VAL);
  case MAXIMUMF:
    return model.like(-HUGE_VAL);
  case MINNUMF:
  case MAXNUMF:
    break;
  }
  return model.like(std::numeric_limits<double>::quiet_NaN());
}

LogicalResult extendContraction(vector::ContractionOp op, PatternRewriter &rewriter) {
  Type wanted = getElementTypeOrSelf(op.getType());
  auto isNarrower = [&](Value factor) {
    Type type = getElementTypeOrSelf(factor);
    return type.isIntOrFloat() && wanted.isIntOrFloat() && type.isInteger() == wanted.isInteger() &&
           type.getIntOrFloatBitWidth() < wanted.getIntOrFloatBitWidth();
  };
  if (!isNarrower(op.getLhs()) && !isNarrower(op.getRhs()))
    return failure();
  if (isa<vector::MaskOp>(op->getParentOp()))
    rewriter.setInsertionPoint(op->getParentOp());
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  rewriter.modifyOpInPlace(op, [&] {
    for (OpOperand &operand : op->getOpOperands().take_front(2))
      if (Term factor(builder, operand.get()); isNarrower(factor))
        operand.set(factor.isFloat() ? factor.convert(wanted)
                                     : factor.resize(wanted.getIntOrFloatBitWidth(), true));
  });
  return success();
}

void populateTransferExpansions(RewritePatternSet &patterns) {
  patterns.add<AccessPattern, ElementwisePattern>(patterns.getContext());
  patterns.add(expandCreateMask).add(expandConstantMask).add(expandReduction).add(expandBitcast);
  patterns.add(extendContraction);
}

} // namespace spvrt::kernel

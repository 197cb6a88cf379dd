#include "ir/passes/kernel/Subgroups.h"

#include "ir/passes/kernel/Constants.h"
#include "ir/passes/kernel/Expansions.h"
#include "ir/passes/kernel/Launches.h"
#include "ir/passes/kernel/Retype.h"
#include "ir/passes/kernel/Transfers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;
using gpu::ShuffleMode;

bool observesSubgroups(Operation *op) {
  return isa<gpu::ShuffleOp, gpu::RotateOp, gpu::SubgroupBroadcastOp, gpu::SubgroupReduceOp,
             gpu::LaneIdOp, gpu::SubgroupIdOp, gpu::SubgroupSizeOp, gpu::NumSubgroupsOp>(op) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<gpu::MMAMatrixType>);
}

/// What a value is in `kernel`, if that follows from constants and the workgroup's size, or else 0.
/// A function's argument counts as the largest value that it is given.
int64_t constantOf(Value value, gpu::GPUFuncOp kernel, unsigned depth = 0) {
  constexpr unsigned kMostCalls = 8;
  auto assume = [&](Value each) -> std::optional<int64_t> {
    if (auto size = each.getDefiningOp<gpu::BlockDimOp>())
      return spirv::lookupLocalWorkGroupSize(kernel)[static_cast<int>(size.getDimension())];
    auto argument = dyn_cast<BlockArgument>(each);
    auto function =
        argument ? dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp()) : nullptr;
    if (!function || depth == kMostCalls)
      return std::nullopt;
    int64_t largest = 0;
    function->getParentOp()->walk([&](CallOpInterface call) {
      if (call.resolveCallable() == function)
        largest = std::max(
            largest, constantOf(call.getArgOperands()[argument.getArgNumber()], kernel, depth + 1));
    });
    return largest == 0 ? std::nullopt : std::optional(largest);
  };
  return foldToInteger(value, assume).value_or(0);
}

/// The width of an op in which only that many lanes of a subgroup take part, or 0.
int64_t widthOf(Operation *op, gpu::GPUFuncOp kernel) {
  if (auto rotation = dyn_cast<gpu::RotateOp>(op))
    return rotation.getWidth();
  auto shuffle = dyn_cast<gpu::ShuffleOp>(op);
  return shuffle ? constantOf(shuffle.getWidth(), kernel) : 0;
}

bool readsSubgroupSize(gpu::GPUFuncOp kernel) {
  return llvm::any_of(symbolsNeededBy(kernel), [](Operation *function) {
    return !collect<gpu::SubgroupSizeOp>(function).empty();
  });
}

/// The lanes that a subgroup must have for an op, as far as constants tell.
int64_t lanesOf(Operation *op, gpu::GPUFuncOp kernel) {
  if (auto reduction = dyn_cast<gpu::SubgroupReduceOp>(op))
    return int64_t{reduction.getClusterSize().value_or(0)} * reduction.getClusterStride();
  if (auto broadcast = dyn_cast<gpu::SubgroupBroadcastOp>(op); broadcast && broadcast.getLane())
    return constantOf(broadcast.getLane(), kernel) + 1;
  int64_t width = widthOf(op, kernel);
  // A width that only a launch gives still has to reach the lane that the shuffle reads, unless
  // the kernel adapts to the subgroup's size.
  if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op);
      shuffle && width == 0 && !readsSubgroupSize(kernel))
    return constantOf(shuffle.getOffset(), kernel) + 1;
  return width;
}

Term laneId(ImplicitLocOpBuilder &builder) {
  return Term(builder, gpu::LaneIdOp::create(builder, /*upper_bound=*/nullptr))
      .apply("arith.index_cast", builder.getI32Type());
}

Term eachElement(Term value, function_ref<Term(Term)> change) {
  return isa<VectorType>(value.type())
             ? vectorOf(value.type(), llvm::map_to_vector(value.elements(), change))
             : change(value);
}

Term shuffle(Term value, Value offset, ShuffleMode mode) {
  ImplicitLocOpBuilder &builder = value.getBuilder();
  return eachElement(value, [&](Term each) {
    // The conversion takes no notice of the width.
    return Term(builder,
                gpu::ShuffleOp::create(builder, each, offset, offset, mode).getShuffleResult());
  });
}

SmallVector<Value> expand(gpu::ShuffleOp op, ImplicitLocOpBuilder &builder) {
  Term lane = laneId(builder), offset(builder, op.getOffset()), width(builder, op.getWidth());
  ShuffleMode mode = op.getMode();
  Term source = mode == ShuffleMode::XOR    ? lane ^ offset
                : mode == ShuffleMode::UP   ? lane - offset
                : mode == ShuffleMode::DOWN ? lane + offset
                                            : offset;
  return {shuffle({builder, op.getValue()}, offset, mode), (lane < width) & (source < width)};
}

SmallVector<Value> expand(gpu::RotateOp op, ImplicitLocOpBuilder &builder) {
  Term lane = laneId(builder);
  uint32_t mask = op.getWidth() - 1;
  Term source = ((lane + op.getOffset()) & mask) | (lane & ~mask);
  return {shuffle({builder, op.getValue()}, source, ShuffleMode::IDX), lane < op.getWidth()};
}

Term reduce(Term value, gpu::AllReduceOperation kind, std::optional<uint32_t> cluster) {
  ImplicitLocOpBuilder &builder = value.getBuilder();
  return {builder, gpu::SubgroupReduceOp::create(builder, value, kind, false, cluster)};
}

SmallVector<Value> expand(gpu::SubgroupBroadcastOp op, ImplicitLocOpBuilder &builder) {
  Value lane = op.getLane();
  if (!lane)
    lane = reduce(laneId(builder), gpu::AllReduceOperation::MINUI, std::nullopt);
  return {shuffle({builder, op.getSrc()}, lane, ShuffleMode::IDX)};
}

/// SPIR-V's clusters are adjacent lanes. Each of the clusters that interleave is therefore reduced
/// in turn, while the others give a neutral value. Unlike shuffles, that allows inactive lanes.
Term reduceStrided(Term value, gpu::SubgroupReduceOp op) {
  uint32_t stride = op.getClusterStride();
  if (stride == 1)
    return reduce(value, op.getOp(), op.getClusterSize());
  Term own = laneId(value.getBuilder()) % stride, result = value;
  Term neutral = neutralOf(*vector::symbolizeCombiningKind(gpu::stringifyEnum(op.getOp())), value);
  for (uint32_t turn = 0; turn < stride; ++turn) {
    Term isOwn = own == turn;
    result = select(
        isOwn, reduce(select(isOwn, value, neutral), op.getOp(), *op.getClusterSize() * stride),
        result);
  }
  return result;
}

SmallVector<Value> expand(gpu::SubgroupReduceOp op, ImplicitLocOpBuilder &builder) {
  using enum gpu::AllReduceOperation;
  return {eachElement({builder, op.getValue()}, [&](Term each) {
    if (each.type().isF16() && carriesHalves(op))
      return reduceStrided(each.convert(builder.getF32Type()), op).convert(each.type());
    if (!each.type().isInteger(1) && !isCarried(each.type(), op))
      return reduceStrided(each, op);
    bool isSigned = op.getOp() == MINSI || op.getOp() == MAXSI;
    return reduceStrided(each.resize(carrierWidth(each.width()), isSigned), op)
        .resize(each.width());
  })};
}

template <typename Op>
void expandAll(Operation *module) {
  for (Op op : collect<Op>(module)) {
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    op->replaceAllUsesWith(expand(op, builder));
    op.erase();
  }
}

struct ShufflePattern : OpConversionPattern<gpu::ShuffleOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult matchAndRewrite(gpu::ShuffleOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    auto create = [&]<typename Instruction>() -> Value {
      return Instruction::create(rewriter, op.getLoc(), spirv::Scope::Subgroup, adaptor.getValue(),
                                 adaptor.getOffset());
    };
    ShuffleMode mode = op.getMode();
    Value result =
        mode == ShuffleMode::XOR    ? create.operator()<spirv::GroupNonUniformShuffleXorOp>()
        : mode == ShuffleMode::UP   ? create.operator()<spirv::GroupNonUniformShuffleUpOp>()
        : mode == ShuffleMode::DOWN ? create.operator()<spirv::GroupNonUniformShuffleDownOp>()
                                    : create.operator()<spirv::GroupNonUniformShuffleOp>();
    rewriter.replaceOp(op, {result, Value()});
    return success();
  }
};

} // namespace

std::optional<uint32_t> namedSubgroupSize(gpu::GPUFuncOp kernel, spirv::TargetEnvAttr target) {
  if (std::optional<int> size = spirv::lookupEntryPointABI(kernel).getSubgroupSize())
    return *size;
  if (target)
    return target.getResourceLimits().getSubgroupSize();
  return std::nullopt;
}

FailureOr<binary::SubgroupSizes> findSubgroupSizes(gpu::GPUFuncOp kernel,
                                                   spirv::TargetEnvAttr target) {
  SmallVector<Operation *> ops;
  for (Operation *function : symbolsNeededBy(kernel))
    llvm::append_range(ops, llvm::make_filter_range(collect(function), observesSubgroups));
  if (ops.empty())
    return binary::SubgroupSizes();

  std::optional<uint32_t> named = namedSubgroupSize(kernel, target);
  int64_t lanes = 1, width = 0, most = named.value_or(binary::SubgroupSizes().most);
  for (Operation *op : ops) {
    if (lanesOf(op, kernel) > most)
      return op->emitOpError("needs ")
             << lanesOf(op, kernel) << " lanes, but subgroups have " << (named ? "" : "at most ")
             << most << (named ? " by the 'subgroup_size' of the kernel or its target" : "");
    lanes = std::max(lanes, lanesOf(op, kernel));
    width = std::max(width, widthOf(op, kernel));
  }
  if (named)
    return binary::SubgroupSizes{*named, *named};
  binary::SubgroupSizes sizes{.least = static_cast<uint32_t>(llvm::PowerOf2Ceil(lanes))};
  // In a larger subgroup, the lanes beyond the width would be left without a result.
  int64_t invocations = llvm::product_of(spirv::lookupLocalWorkGroupSize(kernel).asArrayRef());
  if (width != 0 && invocations > sizes.least)
    sizes.most = sizes.least;
  return sizes;
}

void expandSubgroupOps(Operation *module) {
  expandAll<gpu::ShuffleOp>(module);
  expandAll<gpu::RotateOp>(module);
  expandAll<gpu::SubgroupBroadcastOp>(module);
  expandAll<gpu::SubgroupReduceOp>(module);
}

void populateShuffleConversion(const TypeConverter &converter, RewritePatternSet &patterns) {
  patterns.add<ShufflePattern>(converter, patterns.getContext(), /*benefit=*/10);
}

} // namespace spvrt::kernel

#include "ir/passes/kernel/Matrices.h"

#include "ir/passes/kernel/Retype.h"
#include "ir/passes/kernel/Subgroups.h"
#include "ir/passes/kernel/Tiles.h"
#include "ir/passes/kernel/Uniformity.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;

/// What a vector is to a multiplication.
struct Role {
  /// As `gpu.mma_matrix` spells it.
  StringRef operand;
  bool isTransposed = false;
  bool operator==(const Role &) const = default;
};

/// Those of a contraction's three operands. Nothing unless it is a sum of products of matrices.
std::optional<std::array<Role, 3>> rolesOf(vector::ContractionOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (op.getKind() != vector::CombiningKind::ADD || op.getIteratorTypes().size() != 3 ||
      llvm::any_of(maps, [](AffineMap map) { return map.getNumResults() != 2; }))
    return std::nullopt;
  AffineExpr row = maps[2].getResult(0), column = maps[2].getResult(1);
  std::optional<unsigned> ofRow = maps[0].getResultPosition(row);
  std::optional<unsigned> ofColumn = maps[1].getResultPosition(column);
  if (!ofRow || !ofColumn || maps[0].getResult(1 - *ofRow) != maps[1].getResult(1 - *ofColumn))
    return std::nullopt;
  return std::array<Role, 3>{{{"AOp", *ofRow == 1}, {"BOp", *ofColumn == 0}, {"COp"}}};
}

/// A contraction extends narrow integers with their sign.
Type scalarOf(Value vector) {
  Type type = getElementTypeOrSelf(vector);
  return type.isSignlessInteger(8) ? IntegerType::get(type.getContext(), 8, IntegerType::Signed)
                                   : type;
}

bool isListed(vector::ContractionOp op, Value left, Value right, spirv::TargetEnvAttr target) {
  std::optional<std::array<Role, 3>> roles = rolesOf(op);
  if (!roles)
    return false;
  auto matches = [](Type listed, Value vector) {
    return listed == getElementTypeOrSelf(vector) ||
           (listed.isSignedInteger() &&
            getElementTypeOrSelf(vector).isSignlessInteger(listed.getIntOrFloatBitWidth()));
  };
  auto result = cast<VectorType>(op.getType());
  int64_t depth = op.getLhsType().getDimSize((*roles)[0].isTransposed ? 0 : 1);
  return llvm::any_of(
      target.getResourceLimits().getCooperativeMatrixPropertiesKhr(), [&](Attribute each) {
        auto listed = dyn_cast<spirv::CooperativeMatrixPropertiesKHRAttr>(each);
        return listed && listed.getScope().getValue() == spirv::Scope::Subgroup &&
               !listed.getAccSat() && listed.getMSize() == result.getDimSize(0) &&
               listed.getNSize() == result.getDimSize(1) && listed.getKSize() == depth &&
               matches(listed.getAType(), left) && matches(listed.getBType(), right) &&
               matches(listed.getCType(), op) && matches(listed.getResultType(), op);
      });
}

/// A product of extended operands is one of the narrow ones, if the target lists that.
void foldExtensions(vector::ContractionOp op, spirv::TargetEnvAttr target) {
  Operation *left = op.getLhs().getDefiningOp(), *right = op.getRhs().getDefiningOp();
  if (!isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp>(left) ||
      !isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp>(right) ||
      !isListed(op, left->getOperand(0), right->getOperand(0), target))
    return;
  op.getLhsMutable().assign(left->getOperand(0));
  op.getRhsMutable().assign(right->getOperand(0));
  for (Operation *extension :
       llvm::SmallSetVector<Operation *, 2>(llvm::from_range, std::array{left, right}))
    if (extension->use_empty())
      extension->erase();
}

std::optional<gpu::MMAElementwiseOp> elementwiseKindOf(Operation *op) {
  using enum gpu::MMAElementwiseOp;
  return TypeSwitch<Operation *, std::optional<gpu::MMAElementwiseOp>>(op)
      .Case([](arith::AddFOp) { return ADDF; })
      .Case([](arith::SubFOp) { return SUBF; })
      .Case([](arith::MulFOp) { return MULF; })
      .Case([](arith::DivFOp) { return DIVF; })
      .Case([](arith::NegFOp) { return NEGATEF; })
      .Default(std::nullopt);
}

/// The vectors that must become matrices together with those of one contraction.
class Web {
public:
  explicit Web(spirv::TargetEnvAttr target) : target(target) {}

  /// Whether all of them can.
  bool grow(vector::ContractionOp seed) {
    if (!addOp(seed, {}))
      return false;
    for (size_t next = 0; next < roles.size(); ++next) {
      auto [value, role] = roles.begin()[next];
      if (!gpu::MMAMatrixType::isValidElementType(scalarOf(value)) || !addSources(value, role) ||
          !llvm::all_of(value.getUses(), [&](OpOperand &use) { return addUse(use, role); }))
        return false;
    }
    return true;
  }

  void convert() {
    for (auto [operand, role] : splats)
      operand->set(createSplat(*operand, role));
    for (auto [value, role] : roles)
      value.setType(matrixType(value, role));
    for (Operation *op : ops) {
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      op->replaceAllUsesWith(create(op, builder));
      op->erase();
    }
  }

  bool contains(Operation *op) const { return ops.contains(op); }

private:
  bool addValue(Value value, Role role) {
    return roles.try_emplace(value, role).first->second == role;
  }

  /// A vector of equal elements is made again for each use, so it may have other uses.
  bool addOperand(OpOperand &operand, Role role) {
    SplatElementsAttr constant;
    auto broadcast = operand.get().getDefiningOp<vector::BroadcastOp>();
    if (!matchPattern(operand.get(), m_Constant(&constant)) &&
        !(broadcast && broadcast.getSourceType().isIntOrFloat()))
      return addValue(operand.get(), role);
    splats[&operand] = role;
    return !scalarOf(operand.get()).isSignedInteger() &&
           (constant || isUniform(broadcast.getSource()));
  }

  bool addSources(Value value, Role role) {
    SmallVector<Flow> flows = flowsOf(ownerOf(value));
    if (flows.empty())
      return value.getDefiningOp() && addOp(value.getDefiningOp(), role);
    // Lanes that take different arms would end up with parts of different matrices.
    return isReachedUniformly(ownerOf(value)->getRegion(0).front().getTerminator()) &&
           llvm::all_of(flows, [&](const Flow &flow) {
             return flow.to != value || addOperand(*flow.from, role);
           });
  }

  bool addUse(OpOperand &use, Role role) {
    Operation *user = use.getOwner();
    SmallVector<Flow> flows =
        flowsOf(user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user);
    if (flows.empty())
      return addOp(user, role);
    return llvm::all_of(
        flows, [&](const Flow &flow) { return flow.from != &use || addValue(flow.to, role); });
  }

  bool addOp(Operation *op, Role role) {
    if (!ops.insert(op))
      return true;
    if (!isReachedUniformly(op))
      return false;
    if (auto product = dyn_cast<vector::ContractionOp>(op)) {
      if (!isListed(product, product.getLhs(), product.getRhs(), target))
        return false;
      std::array<Role, 3> own = *rolesOf(product);
      return addValue(product, own[2]) && llvm::all_of(op->getOpOperands(), [&](OpOperand &each) {
               return addOperand(each, own[each.getOperandNumber()]);
             });
    }
    if (auto transfer = dyn_cast<VectorTransferOpInterface>(op)) {
      std::optional<Tile> tile = Tile::of(transfer, role.isTransposed);
      return tile && tiles.try_emplace(op, *tile).second;
    }
    return elementwiseKindOf(op) && addValue(op->getResult(0), role) &&
           llvm::all_of(op->getOpOperands(),
                        [&](OpOperand &each) { return addOperand(each, role); });
  }

  static Type matrixType(Value vector, Role role) {
    SmallVector<int64_t> shape(cast<VectorType>(vector.getType()).getShape());
    if (role.isTransposed)
      std::swap(shape[0], shape[1]);
    return gpu::MMAMatrixType::get(shape, scalarOf(vector), role.operand);
  }

  static Value createSplat(OpOperand &operand, Role role) {
    ImplicitLocOpBuilder builder(operand.get().getLoc(), operand.getOwner());
    SplatElementsAttr constant;
    Value scalar = matchPattern(operand.get(), m_Constant(&constant))
                       ? arith::ConstantOp::create(builder, constant.getSplatValue<TypedAttr>())
                       : operand.get().getDefiningOp()->getOperand(0);
    return gpu::SubgroupMmaConstantMatrixOp::create(builder, matrixType(operand.get(), role),
                                                    scalar);
  }

  /// The op's operands and results have the types of matrices already.
  Operation *create(Operation *op, ImplicitLocOpBuilder &builder) {
    if (isa<vector::ContractionOp>(op))
      return gpu::SubgroupMmaComputeOp::create(builder, op->getResultTypes(), op->getOperands());
    if (std::optional<gpu::MMAElementwiseOp> kind = elementwiseKindOf(op))
      return gpu::SubgroupMmaElementwiseOp::create(builder, op->getResult(0).getType(),
                                                   op->getOperands(), *kind);
    const Tile &tile = tiles.at(op);
    auto synchronize = [&] {
      using enum spirv::MemorySemantics;
      if (tile.needsBarriers)
        spirv::ControlBarrierOp::create(builder, spirv::Scope::Subgroup, spirv::Scope::Subgroup,
                                        AcquireRelease | UniformMemory | WorkgroupMemory);
    };
    auto transfer = cast<VectorTransferOpInterface>(op);
    IntegerAttr stride = builder.getIndexAttr(tile.stride);
    UnitAttr transpose = tile.isColumnMajor ? builder.getUnitAttr() : nullptr;
    synchronize();
    Operation *access =
        op->getNumResults() == 0
            ? gpu::SubgroupMmaStoreMatrixOp::create(builder, op->getOperand(0), transfer.getBase(),
                                                    transfer.getIndices(), stride, transpose)
                  .getOperation()
            : gpu::SubgroupMmaLoadMatrixOp::create(builder, op->getResult(0).getType(),
                                                   transfer.getBase(), transfer.getIndices(),
                                                   stride, transpose);
    synchronize();
    return access;
  }

  spirv::TargetEnvAttr target;
  llvm::MapVector<Value, Role> roles;
  llvm::MapVector<OpOperand *, Role> splats;
  SetVector<Operation *> ops;
  DenseMap<Operation *, Tile> tiles;
};

/// The analyses know loops and indices only as ops of scf and arith.
void lowerAffineOps(Operation *kernel) {
  RewritePatternSet patterns(kernel->getContext());
  populateAffineToStdConversionPatterns(patterns);
  SmallVector<Operation *> ops = llvm::filter_to_vector(collect(kernel), [](Operation *op) {
    return isa_and_nonnull<affine::AffineDialect>(op->getDialect());
  });
  (void)applyOpPatternsGreedily(ops, std::move(patterns),
                                GreedyRewriteConfig()
                                    .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps)
                                    .enableFolding(false)
                                    .enableConstantCSE(false));
}

} // namespace

void formMatrices(gpu::GPUFuncOp kernel, spirv::TargetEnvAttr target) {
  if (!target || !target.getResourceLimits().getCooperativeMatrixPropertiesKhr() ||
      !spirv::TargetEnv(target).allows(spirv::Capability::CooperativeMatrixKHR))
    return;
  uint32_t lanes = *namedSubgroupSize(kernel, target);
  if (lanes == 0 || spirv::lookupLocalWorkGroupSize(kernel)[0] % lanes != 0)
    return;
  lowerAffineOps(kernel);
  SmallVector<vector::ContractionOp> products = collect<vector::ContractionOp>(kernel);
  for (vector::ContractionOp product : products)
    foldExtensions(product, target);
  while (!products.empty())
    if (Web web(target); web.grow(products.pop_back_val())) {
      llvm::erase_if(products, [&](Operation *each) { return web.contains(each); });
      web.convert();
    }
}

} // namespace spvrt::kernel

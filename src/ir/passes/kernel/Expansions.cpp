#include "ir/passes/kernel/Expansions.h"

#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/IR/TypeUtilities.h"

namespace spvrt::kernel {

using namespace mlir;

Terms unroll(Operation *op, ImplicitLocOpBuilder &builder) {
  SmallVector<Terms> operands, results(op->getNumResults());
  int64_t count = cast<VectorType>(op->getResult(0).getType()).getNumElements();
  for (Value operand : op->getOperands())
    operands.push_back(isa<VectorType>(operand.getType()) ? Term(builder, operand).elements()
                                                          : Terms(count, {builder, operand}));
  for (int64_t i = 0; i < count; ++i) {
    Operation *scalar = op->clone();
    for (auto [operand, elements] : llvm::zip(scalar->getOpOperands(), operands))
      operand.set(elements[i]);
    for (auto [result, elements] : llvm::zip(scalar->getResults(), results)) {
      result.setType(getElementTypeOrSelf(result));
      elements.emplace_back(builder, result);
    }
    builder.insert(scalar);
  }
  Terms vectors;
  for (auto [type, elements] : llvm::zip(op->getResultTypes(), results))
    vectors.push_back(vectorOf(type, elements));
  return vectors;
}

Term Site::redo(ArrayRef<Term> others, Type result) const {
  Term done = others.front().apply(op->getName().getStringRef(),
                                   SmallVector<Operand>(others.drop_front()), result);
  if (Attribute predicate = op->getAttr("predicate"))
    Value(done).getDefiningOp()->setAttr("predicate", predicate);
  return done;
}

LogicalResult Expansions::matchAndRewrite(Operation *op, PatternRewriter &rewriter) const {
  auto found = rules.find(op->getName().getStringRef());
  if (found == rules.end())
    return failure();
  Type type = op->getResult(0).getType();
  auto vector = dyn_cast<VectorType>(type);
  if (vector ? vector.isScalable() : !type.isIntOrIndexOrFloat())
    return failure();
  const Rule *rule = llvm::find_if(
      found->second, [&](const Rule &each) { return !each.applies || each.applies(op); });
  if (rule == found->second.end())
    return failure();

  ImplicitLocOpBuilder builder(op->getLoc(), rewriter);
  Type whole = builder.getIntegerType(indexWidth);
  Site site{op, {}, type.isIndex() ? whole : type};
  for (Value value : op->getOperands()) {
    Term operand(builder, value);
    site.operands.push_back(value.getType().isIndex() ? operand.apply("arith.index_cast", whole)
                                                      : operand);
  }
  Terms results = vector ? unroll(op, builder) : rule->expand(site);
  for (auto [result, wanted] : llvm::zip(results, op->getResultTypes()))
    if (wanted.isIndex())
      result = result.apply("arith.index_cast", wanted);
  rewriter.replaceOp(op, SmallVector<Value>(ArrayRef(results)));
  return success();
}

bool isCarried(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  auto integer = dyn_cast<IntegerType>(vector ? vector.getElementType() : type);
  return integer && integer.getWidth() < 64 &&
         !llvm::is_contained({0U, 1U, 8U, 16U, 32U}, integer.getWidth());
}

static bool lacks(Operation *user, spirv::Capability capability) {
  spirv::TargetEnvAttr target = spirv::lookupTargetEnv(user);
  return target && !llvm::is_contained(target.getCapabilities(), capability);
}

bool isCarried(Type type, Operation *user) {
  auto vector = dyn_cast<VectorType>(type);
  Type scalar = vector ? vector.getElementType() : type;
  return isCarried(type) || (scalar.isSignlessInteger(8) && lacks(user, spirv::Capability::Int8)) ||
         (scalar.isSignlessInteger(16) && lacks(user, spirv::Capability::Int16));
}

bool carriesHalves(Operation *user) { return lacks(user, spirv::Capability::Float16); }

Terms viaSingle(const Site &site) {
  Type single = Float32Type::get(site.op->getContext());
  Terms wide(llvm::map_range(site.operands, [&](Term each) { return each.convert(single); }));
  return {site.redo(wide, single).convert(site.type)};
}

bool isOfHalves(Operation *op) { return getElementTypeOrSelf(op->getResult(0)).isF16(); }

} // namespace spvrt::kernel

// The `spirv.x.*` ops as registered ops. There are over a thousand, so three C++ classes serve all
// of them under different names.

#include "ir/dialect/ExtensionOps.h"
#include "spvrt/Mlir.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace spvrt {
namespace {

template <typename Self, template <typename> class... Traits>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): MLIR constructs ops by these.
struct ExtensionOp : mlir::Op<Self, mlir::OpTrait::ZeroRegions, Traits...> {
  using mlir::Op<Self, mlir::OpTrait::ZeroRegions, Traits...>::Op;
  static llvm::StringRef getOperationName() { return dialect::kExtensionPrefix; }
  /// MLIR's own casts to `Self` would compare type IDs, and each name has an ID of its own.
  static bool classof(mlir::Operation *op) {
    return op->getName().getStringRef().starts_with(dialect::kExtensionPrefix);
  }

  mlir::LogicalResult verify() {
    mlir::Operation *op = this->getOperation();
    dialect::GrammarOp instruction = dialect::findExtensionOp(op->getName().getStringRef());
    if (instruction && op->getNumResults() > (instruction.spec->hasType ? 1 : 0))
      return op->emitOpError("has more results than its instruction");
    return mlir::success();
  }
};

/// An op about whose effects nothing is known.
struct OpaqueOp : ExtensionOp<OpaqueOp, mlir::OpTrait::ZeroSuccessors> {
  using ExtensionOp::ExtensionOp;
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OpaqueOp)
};

struct PureOp
    : ExtensionOp<PureOp, mlir::OpTrait::ZeroSuccessors, mlir::MemoryEffectOpInterface::Trait> {
  using ExtensionOp::ExtensionOp;
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PureOp)
  void getEffects(llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance> &) {}
};

struct TerminatorOp : ExtensionOp<TerminatorOp, mlir::OpTrait::IsTerminator> {
  using ExtensionOp::ExtensionOp;
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TerminatorOp)
};

template <typename Op>
struct NamedModel : mlir::RegisteredOperationName::Model<Op> {
  NamedModel(mlir::Dialect *dialect, llvm::StringRef opName)
      : mlir::RegisteredOperationName::Model<Op>(dialect) {
    this->name = mlir::StringAttr::get(dialect->getContext(), opName);
    this->typeID = identity.getTypeID();
  }
  mlir::SelfOwningTypeID identity;
};

template <typename Op>
void add(mlir::Dialect *dialect, llvm::StringRef name) {
  mlir::RegisteredOperationName::insert(std::make_unique<NamedModel<Op>>(dialect, name), {});
}

void addSet(mlir::Dialect *spirv, const binary::InstructionSet &set) {
  for (const binary::InstructionSpec &spec : set.instructions) {
    std::string name = dialect::extensionOpName({&set, &spec});
    if (spec.role == binary::Role::Terminator)
      add<TerminatorOp>(spirv, name);
    else if (spec.isPure)
      add<PureOp>(spirv, name);
    else
      add<OpaqueOp>(spirv, name);
  }
}

} // namespace

void registerExtensionOps(mlir::DialectRegistry &registry) {
  registry.addExtension(+[](mlir::MLIRContext *, mlir::spirv::SPIRVDialect *spirv) {
    using namespace dialect;
    addSet(spirv, binary::coreSet());
    for (const binary::InstructionSet &set : binary::extendedSets())
      addSet(spirv, set);
    for (llvm::StringRef name : {kDeclareOp, kAnnotateOp, kPhiOp, kLabelOp, kContinueOp, kAnchorOp,
                                 kRecallOp, kDeadOp, kExitOp})
      add<OpaqueOp>(spirv, name);
    add<PureOp>(spirv, kRefOp);
    add<TerminatorOp>(spirv, kKeepAliveOp);
  });
}

} // namespace spvrt

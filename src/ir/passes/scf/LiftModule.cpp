// Lifts each function of a module, as far as its images allow.

#include "ir/passes/scf/Form.h"
#include "ir/passes/scf/Invariance.h"
#include "ir/passes/scf/Lifter.h"
#include "spirv/repair/Repair.h"
#include "spvrt/Mlir.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace spvrt {
namespace scf {
namespace {

using mlir::Operation;

class ModuleLifter {
public:
  explicit ModuleLifter(spirv::ModuleOp module) {
    for (Operation &op : *module.getBody())
      if (auto standIn = op.getAttrOfType<mlir::TypeAttr>(dialect::kTypeAttr);
          standIn &&
          llvm::is_contained({"spirv.x.TypeImage", "spirv.x.TypeSampler",
                              "spirv.x.TypeSampledImage", "spirv.x.TypeAccelerationStructureKHR"},
                             op.getName().getStringRef()))
        handleTypes.insert(standIn.getValue());
  }

  /// An image that a call returns cannot be made again where it is needed. If it would have to be
  /// the result of an `scf.if`, returns become exits; if that does not help, the function stays.
  mlir::LogicalResult lift(spirv::FuncOp function) {
    bool keepsReturns = !llvm::all_of(function.getResultTypes(), [](mlir::Type type) {
      return isData(type) || mlir::isa<spirv::PointerType>(type);
    });
    if (!givesHandle<spirv::FunctionCallOp>(function))
      return liftOnce(function, keepsReturns);
    mlir::OwningOpRef<spirv::FuncOp> original = function.clone();
    for (bool attempt : {keepsReturns, true}) {
      if (mlir::failed(liftOnce(function, attempt)))
        return mlir::failure();
      if (!givesHandle<mlir::scf::IfOp, mlir::scf::IndexSwitchOp>(function))
        break;
      mlir::OwningOpRef<spirv::FuncOp> copy = original->clone();
      function.getBody().takeBody(copy->getBody());
    }
    return mlir::success();
  }

private:
  mlir::LogicalResult liftOnce(spirv::FuncOp function, bool keepsReturns) {
    Result<flow::FlatFunction> flat = flow::flatten(function);
    if (!flat)
      return function.emitOpError("cannot be lifted: ") << flat.error().message;
    if (mlir::failed(Lifter(function, *flat, keepsReturns).run()))
      return mlir::failure();
    tidy(function, invariance);
    return mlir::success();
  }

  /// Whether an op of these kinds has a result that no phi can hold.
  template <typename... Ops>
  bool givesHandle(spirv::FuncOp function) const {
    auto isHandle = [&](mlir::Type type) {
      return mlir::isa<spirv::ImageType, spirv::SampledImageType>(type) ||
             handleTypes.contains(type);
    };
    return function
        .walk([&](Operation *op) {
          return mlir::isa<Ops...>(op) && llvm::any_of(op->getResultTypes(), isHandle)
                     ? mlir::WalkResult::interrupt()
                     : mlir::WalkResult::advance();
        })
        .wasInterrupted();
  }

  Invariance invariance;
  /// The stand-ins for such types.
  llvm::DenseSet<mlir::Type> handleTypes;
};

/// An OpenCL kernel may have any control flow, and gets that of a shader first.
mlir::LogicalResult structurizeKernel(spirv::ModuleOp &module) {
  if (module.getMemoryModel() != spirv::MemoryModel::OpenCL || !module.getVceTriple())
    return mlir::success();
  auto fail = [&](const Error &error) {
    return module.emitOpError("cannot be lifted: ") << error.message;
  };
  Result<Words> words = serialize(module);
  Result<Repaired> repaired = words ? repairControlFlow(*words, {"the kernel"}) : words.error();
  if (!repaired)
    return fail(repaired.error());
  if (repaired->changes.empty())
    return mlir::success();
  Result<mlir::OwningOpRef<spirv::ModuleOp>> structured =
      deserialize(repaired->words, *module.getContext());
  if (!structured)
    return fail(structured.error());
  mlir::OpBuilder(module).insert(**structured);
  (*structured)->setSymNameAttr(module.getSymNameAttr());
  std::exchange(module, structured->release()).erase();
  return mlir::success();
}

} // namespace
} // namespace scf

mlir::LogicalResult liftToScf(mlir::ModuleOp root) {
  namespace spirv = mlir::spirv;
  root.getContext()->loadDialect<mlir::scf::SCFDialect, mlir::arith::ArithDialect>();
  unprotect(root);
  llvm::SmallVector<spirv::ModuleOp> modules;
  root.walk([&](spirv::ModuleOp module) { modules.push_back(module); });
  for (spirv::ModuleOp module : modules) {
    if (mlir::failed(scf::structurizeKernel(module)))
      return mlir::failure();
    scf::ModuleLifter lifter(module);
    for (spirv::FuncOp function : module.getOps<spirv::FuncOp>())
      if (!function.isExternal() && mlir::failed(lifter.lift(function)))
        return mlir::failure();

    mlir::OpBuilder builder(module);
    auto lifted = mlir::ModuleOp::create(builder, module.getLoc());
    for (mlir::NamedAttribute attr : module->getAttrs())
      lifted->setAttr((scf::kModulePrefix + attr.getName().getValue()).str(), attr.getValue());
    lifted.getBodyRegion().takeBody(module.getRegion());
    module.erase();
  }
  return mlir::success();
}

} // namespace spvrt

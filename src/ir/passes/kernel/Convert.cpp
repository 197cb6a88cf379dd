// Upstream's patterns convert the types and every op but SCF's, which our own code then lowers.

#include "ir/passes/kernel/Convert.h"

#include "ir/passes/kernel/Expansions.h"
#include "ir/passes/kernel/Explain.h"
#include "ir/passes/kernel/Launches.h"
#include "ir/passes/kernel/Library.h"
#include "ir/passes/kernel/Memory.h"
#include "ir/passes/kernel/MissingOps.h"
#include "ir/passes/kernel/Narrow.h"
#include "ir/passes/kernel/Poison.h"
#include "ir/passes/kernel/Subgroups.h"
#include "ir/passes/kernel/Vectors.h"
#include "ir/passes/scf/Form.h"

#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Conversion/FuncToSPIRV/FuncToSPIRV.h"
#include "mlir/Conversion/GPUToSPIRV/GPUToSPIRV.h"
#include "mlir/Conversion/IndexToSPIRV/IndexToSPIRV.h"
#include "mlir/Conversion/MathToSPIRV/MathToSPIRV.h"
#include "mlir/Conversion/MemRefToSPIRV/MemRefToSPIRV.h"
#include "mlir/Conversion/UBToSPIRV/UBToSPIRV.h"
#include "mlir/Conversion/VectorToSPIRV/VectorToSPIRV.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"

namespace spvrt::kernel {
namespace {

using mlir::Operation;
namespace gpu = mlir::gpu;
namespace spirv = mlir::spirv;

bool isSpirv(Operation *op) { return op->getName().getDialectNamespace() == "spirv"; }

/// Upstream keeps a float of 8 bits in an integer, and would then compute with that.
mlir::WalkResult refuseSmallFloats(Operation *op) {
  auto isSmall = [](mlir::Type type) {
    auto real = mlir::dyn_cast<mlir::FloatType>(mlir::getElementTypeOrSelf(type));
    return real && real.getWidth() < 16;
  };
  if (op->hasTrait<mlir::OpTrait::Elementwise>() &&
      !mlir::isa<mlir::arith::BitcastOp, mlir::arith::SelectOp>(op) &&
      (llvm::any_of(op->getOperandTypes(), isSmall) || llvm::any_of(op->getResultTypes(), isSmall)))
    return op->emitOpError("cannot compute with floats of fewer than 16 bits");
  return mlir::success();
}

} // namespace

bool needsConversion(Operation *op) {
  // A lifted switch keeps the width of its selector.
  bool isSelector = mlir::isa<mlir::arith::IndexCastOp, mlir::arith::IndexCastUIOp>(op) &&
                    !op->use_empty() &&
                    llvm::all_of(op->getUsers(), llvm::IsaPred<mlir::scf::IndexSwitchOp>);
  return !isSpirv(op) && op->getName().getDialectNamespace() != "scf" && !isSelector;
}

mlir::LogicalResult convertOps(Operation *module, spirv::TargetEnvAttr environment) {
  mlir::MLIRContext *context = module->getContext();
  bool isKernel = mlir::isa<gpu::GPUModuleOp>(module);
  llvm::SmallVector<Operation *> foreign;
  module->getRegion(0).walk([&](Operation *op) {
    if (isKernel || needsConversion(op) || mlir::isa<mlir::scf::ExecuteRegionOp>(op))
      foreign.push_back(op);
  });
  expandMissingOps(context, foreign);
  module->walk(dropPoisonFlags);
  orderBuffers(module);
  if (module->walk(refuseSmallFloats).wasInterrupted())
    return mlir::failure();

  mlir::SPIRVConversionOptions options;
  options.emulateLT32BitScalarTypes = false; // That would change results without a word.
  mlir::SPIRVTypeConverter converter(environment, options);
  mlir::RewritePatternSet patterns(context);
  mlir::populateMMAToSPIRVCoopMatrixTypeConversion(converter);
  bool refused = false;
  populateWideVectorConversion(converter, patterns, refused);
  populateMissingOpConversion(module, converter, patterns);
  populateShuffleConversion(converter, patterns);
  populateWrapConversion(converter, patterns);
  mlir::populateGPUToSPIRVPatterns(converter, patterns);
  mlir::populateGpuWMMAToSPIRVCoopMatrixKHRConversionPatterns(converter, patterns);
  mlir::arith::populateArithToSPIRVPatterns(converter, patterns);
  mlir::populateMathToSPIRVPatterns(converter, patterns);
  mlir::populateMemRefToSPIRVPatterns(converter, patterns);
  mlir::populateBuiltinFuncToSPIRVPatterns(converter, patterns);
  mlir::populateFuncToSPIRVPatterns(converter, patterns);
  mlir::populateVectorToSPIRVPatterns(converter, patterns);
  mlir::index::populateIndexToSPIRVPatterns(converter, patterns);
  mlir::ub::populateUBToSPIRVConversionPatterns(converter, patterns);

  if (isKernel && mlir::failed(accessThroughWords(module, converter)))
    return mlir::failure();

  // For a kernel, the target decides between the patterns for Vulkan and those for OpenCL.
  mlir::ConversionTarget anySpirv(*context);
  std::unique_ptr<mlir::ConversionTarget> allowed = mlir::SPIRVConversionTarget::get(environment);
  mlir::ConversionTarget &target = isKernel ? *allowed : anySpirv;
  target.markUnknownOpDynamicallyLegal(
      [](Operation *op) { return isSpirv(op) || mlir::isa<mlir::UnrealizedConversionCastOp>(op); });
  target.addDynamicallyLegalOp<mlir::arith::IndexCastOp, mlir::arith::IndexCastUIOp>(
      [&](Operation *op) { return !isKernel && !needsConversion(op); });
  mlir::scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns, target);
  target.addDynamicallyLegalOp<mlir::scf::ForOp>(
      [&](Operation *op) { return converter.isLegal(op); });
  target.addDynamicallyLegalOp<spirv::UndefOp>([](spirv::UndefOp op) {
    return mlir::isa<spirv::SPIRVType>(op.getType()) && !isCarried(op.getType(), op) &&
           !isWide(op.getType());
  });
  // Upstream would make these of doubles too, which GLSL.std.450 does not allow.
  target.addDynamicallyLegalOp<spirv::GLSinOp, spirv::GLCosOp, spirv::GLTanOp, spirv::GLAsinOp,
                               spirv::GLAcosOp, spirv::GLAtanOp, spirv::GLSinhOp, spirv::GLCoshOp,
                               spirv::GLTanhOp, spirv::GLExpOp, spirv::GLLogOp, spirv::GLLog2Op,
                               spirv::GLPowOp>([](Operation *op) {
    return !mlir::getElementTypeOrSelf(op->getResult(0)).isF64() && !targetsOpenCl(op);
  });
  populateTupleConversion(converter, patterns, target);
  spirv::TargetEnv limits(environment);
  mlir::LogicalResult converted = convertOrExplain(
      module, target, std::move(patterns),
      [&](Operation *op) { return explainOp(op, converter, limits); },
      [&](Operation *op) {
        return isSpirv(op) ? explainRequirements(op, limits) : explainOp(op, converter, limits);
      });
  return mlir::failure(converted.failed() || refused);
}

mlir::LogicalResult finishModule(spirv::ModuleOp module) {
  if (mlir::failed(scf::lowerControlFlow(module)))
    return mlir::failure();
  return mlir::failure(
      module
          .walk([](Operation *op) -> mlir::WalkResult {
            if (isSpirv(op))
              return mlir::success();
            return op->emitOpError("is left after the conversion to SPIR-V, with the types ")
                   << mlir::FunctionType::get(op->getContext(), op->getOperandTypes(),
                                              op->getResultTypes());
          })
          .wasInterrupted());
}

} // namespace spvrt::kernel

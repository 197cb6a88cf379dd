#include "Commands.h"
#include "Reference.h"
#include "ir/passes/kernel/Launches.h"
#include "ir/translate/Text.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Target/Cpp/CppEmitter.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Module.h"

namespace spvrt::cpu {
namespace {

constexpr std::string_view kRuntime =
#include "RuntimeText.inc"
    ;

/// Null after a diagnostic.
std::unique_ptr<llvm::Module> translate(mlir::ModuleOp root, llvm::LLVMContext &llvmContext) {
  mlir::registerBuiltinDialectTranslation(*root.getContext());
  mlir::registerLLVMDialectTranslation(*root.getContext());
  return mlir::translateModuleToLLVMIR(root, llvmContext);
}

Result<std::string> compileKernel(mlir::ModuleOp root, const std::string &name,
                                  const Diagnostics &diagnostics) {
  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> module;
  if (mlir::succeeded(extractKernel(root, name))) {
    defineResults(root);
    if (mlir::succeeded(convertWithUpstream(root)) && mlir::succeeded(mlir::verify(root)))
      module = translate(root, llvmContext);
  }
  if (!module)
    return Error{ErrorKind::Unsupported, diagnostics.error().message};
  checkAccesses(*module);
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  return text;
}

} // namespace

Result<std::string> compile(std::string_view mlir, bool toLlvm, const ScalarizeOptions &options) {
  Context context;
  constexpr std::string_view kName = "module.mlir";
  Result<mlir::OwningOpRef<mlir::ModuleOp>> parsed = parseMlir(mlir, kName, context);
  if (!parsed)
    return parsed.error();
  mlir::ModuleOp root = **parsed;
  Diagnostics diagnostics(context, kName);
  if (toLlvm && kernel::holdsKernel(root))
    return compileKernel(root, options.entryPoint, diagnostics);
  if (mlir::failed(scalarize(root, options)))
    return Error{ErrorKind::Unsupported, diagnostics.error().message};
  if (mlir::failed(mlir::verify(root)))
    return diagnostics.error();

  std::string text;
  llvm::raw_string_ostream out(text);
  if (toLlvm) {
    llvm::LLVMContext llvmContext;
    std::unique_ptr<llvm::Module> module =
        mlir::succeeded(lowerToLlvm(root)) ? translate(root, llvmContext) : nullptr;
    if (!module)
      return diagnostics.error();
    out << *module;
    return text;
  }

  out << "// Build with: c++ -std=c++20 -ffp-contract=off\n\n"
      << kRuntime << "using namespace spvrt::cpu;\n\n";
  if (mlir::failed(lowerToEmitC(root, /*isStandalone=*/false)) ||
      mlir::failed(mlir::emitc::translateToCpp(root, out)))
    return diagnostics.error();
  out << "int main() { return runShader(spvSetUp, spvMain); }\n";
  return text;
}

} // namespace spvrt::cpu

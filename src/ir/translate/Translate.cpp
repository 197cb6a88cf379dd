#include "spvrt/Translate.h"

#include "ir/dialect/Erase.h"
#include "ir/translate/Text.h"
#include "spvrt/Mlir.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/ScopeExit.h"

namespace spvrt {

namespace spirv = mlir::spirv;

Result<std::string> importModule(WordSpan words, const ImportOptions &options) {
  Context context;
  Result<mlir::OwningOpRef<spirv::ModuleOp>> module = deserialize(words, context);
  if (!module)
    return module.error();
  llvm::scope_exit erase([&] { eraseTree(module->release()); });
  Diagnostics diagnostics(context, "the imported MLIR");
  if (mlir::failed(mlir::verify(**module)))
    return diagnostics.error();
  if (!options.bytecode)
    return printMlir(**module);

  std::string bytes;
  llvm::raw_string_ostream out(bytes);
  if (mlir::failed(mlir::writeBytecodeToFile(**module, out)))
    return diagnostics.error();
  return bytes;
}

Result<Words> exportModule(std::string_view mlir, std::string_view name) {
  Context context;
  Result<mlir::OwningOpRef<mlir::ModuleOp>> root = parseMlir(mlir, name, context);
  if (!root)
    return root.error();
  llvm::scope_exit erase([&] { eraseTree(root->release()); });
  // Upstream's conversion leaves the gpu.module beside the spirv.module that it made from it.
  Result<spirv::ModuleOp> module = findSpirvModule(**root, name);
  if (!module) {
    Diagnostics diagnostics(context, name);
    if (mlir::failed(lowerToSpirv(**root)))
      return diagnostics.error();
    module = findSpirvModule(**root, name);
    // Not the root, where host code may still name the kernel.
    if (module && mlir::failed(mlir::verify(*module)))
      return diagnostics.error();
  }
  if (!module)
    return module.error();
  Result<Words> words = serialize(*module);
  if (!words && !words.error().message.starts_with(std::string(name) + ":"))
    return Error{words.error().kind, std::string(name) + ": " + words.error().message};
  return words;
}

Result<std::string> liftModule(std::string_view mlir, std::string_view name) {
  Context context;
  Result<mlir::OwningOpRef<mlir::ModuleOp>> root = parseMlir(mlir, name, context);
  if (!root)
    return root.error();
  Diagnostics diagnostics(context, name);
  if (mlir::failed(liftToScf(**root)) || mlir::failed(mlir::verify(**root)))
    return diagnostics.error();
  return printMlir(**root);
}

} // namespace spvrt

#include "translate/Translate.h"

#include "deserialize/Deserialize.h"
#include "dialect/Dialect.h"
#include "serialize/Serialize.h"
#include "translate/Text.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"

namespace spvrt {
namespace {

namespace spirv = mlir::spirv;

struct Context : mlir::MLIRContext {
  Context() : MLIRContext(Threading::DISABLED) {
    mlir::DialectRegistry registry;
    registerDialects(registry);
    appendDialectRegistry(registry);
    printOpOnDiagnostic(false);
  }
};

} // namespace

Result<std::string> importModule(WordSpan words, const ImportOptions &options) {
  Context context;
  Result<mlir::OwningOpRef<spirv::ModuleOp>> module = deserialize(words, context);
  if (!module)
    return module.error();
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
  Result<spirv::ModuleOp> module = findSpirvModule(**root, name);
  if (!module)
    return module.error();
  Result<Words> words = serialize(*module);
  if (!words && !words.error().message.starts_with(std::string(name) + ":"))
    return Error{words.error().kind, std::string(name) + ": " + words.error().message};
  return words;
}

} // namespace spvrt

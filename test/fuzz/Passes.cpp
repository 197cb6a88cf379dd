// Valid modules through lifting and lowering, and through upstream's passes under our guards. What
// comes out must be valid.

#include "ModuleMutator.h"

#include "ir/translate/Text.h"
#include "spvrt/Mlir.h"
#include "spvrt/Translate.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace spvrt;

SPVRT_FUZZ_MUTATOR { return fuzz::mutateModule(data, size, maxSize, seed); }

static Result<std::string> optimize(const std::string &text) {
  Context context;
  mlir::DialectRegistry registry;
  registerExtensionOps(registry);
  context.appendDialectRegistry(registry);
  Result<mlir::OwningOpRef<mlir::ModuleOp>> root = parseMlir(text, "module", context);
  if (!root)
    return root.error();
  Diagnostics diagnostics(context, "module");
  protect(**root);
  mlir::PassManager passes(&context);
  passes.addPass(mlir::createCanonicalizerPass());
  passes.addPass(mlir::createCSEPass());
  if (mlir::failed(passes.run(**root)))
    return diagnostics.error();
  unprotect(**root);
  return printMlir(**root);
}

SPVRT_FUZZ_TARGET {
  std::optional<Words> words = fuzz::validModule(data, size);
  Result<std::string> text = words ? importModule(*words) : Error();
  if (!text)
    return -1;
  for (const auto &[name, changed] :
       {std::pair("lifting", liftModule(*text, "module")), std::pair("a pass", optimize(*text))})
    if (Result<Words> exported = changed ? exportModule(*changed, "module") : changed.error())
      fuzz::expectValid(*exported, name);
  return 0;
}

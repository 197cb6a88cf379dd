// Mutated MLIR text. Whatever upstream parses and verifies goes through the serializer.

#include "TextMutator.h"

#include "ir/translate/Precheck.h"
#include "spvrt/Mlir.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"

using namespace spvrt;

SPVRT_FUZZ_MUTATOR {
  static fuzz::TextMutator mutator;
  return mutator(data, size, maxSize, seed);
}

SPVRT_FUZZ_TARGET {
  std::string text(fuzz::asText(data, size));
  if (text.starts_with("ML\xEF") || !checkForParser(text, "")) // Bytecode has no parser of ours.
    return -1;
  mlir::DialectRegistry registry;
  registerDialects(registry);
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  mlir::ScopedDiagnosticHandler quiet(&context, [](mlir::Diagnostic &) {});
  context.printOpOnDiagnostic(false);
  auto root = mlir::parseSourceString<mlir::ModuleOp>(text, &context);
  if (!root)
    return -1;
  for (auto module : root->getOps<mlir::spirv::ModuleOp>())
    (void)serialize(module);
  return 0;
}

// Any bytes through the binary reader and the deserializer, with no validation. What verifies is
// printed and serialized too.

#include "ModuleMutator.h"

#include "spvrt/Mlir.h"

#include "mlir/IR/Verifier.h"

using namespace spvrt;

SPVRT_FUZZ_MUTATOR { return fuzz::mutateModule(data, size, maxSize, seed); }

SPVRT_FUZZ_TARGET {
  Result<Words> words = wordsFromBytes(fuzz::asText(data, size));
  if (!words || !binary::Module::parse(*words))
    return 0;
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  mlir::ScopedDiagnosticHandler quiet(&context, [](mlir::Diagnostic &) {});
  context.printOpOnDiagnostic(false);
  auto module = deserialize(*words, context);
  if (module && mlir::succeeded(mlir::verify(**module))) {
    llvm::raw_null_ostream out;
    (*module)->print(out, mlir::OpPrintingFlags().assumeVerified());
    (void)serialize(**module);
  }
  return 0;
}

// What is measured. The three translators each start from words, with a new context that has
// nothing but their dialect, and end with words and their IR destroyed. None validates or verifies.

#include "Jobs.h"

#include "ir/dialect/Erase.h"
#include "prove/solve/Z3.h"
#include "spirv/explain/Explain.h"
#include "spvrt/Mlir.h"
#include "spvrt/Spirv.h"
#include "spvrt/Translate.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Target/SPIRV/Deserialization.h"
#include "mlir/Target/SPIRV/Serialization.h"

#include <spirv-tools/optimizer.hpp>

namespace spvrt::bench {
namespace {

std::shared_ptr<mlir::MLIRContext> newContext() {
  auto context = std::make_shared<mlir::MLIRContext>(mlir::MLIRContext::Threading::DISABLED);
  context->disableMultithreading();
  context->loadDialect<mlir::spirv::SPIRVDialect>();
  context->printOpOnDiagnostic(false);
  context->getDiagEngine().registerHandler([](mlir::Diagnostic &) {});
  return context;
}

Result<Words> translate(WordSpan words, mlir::MLIRContext &context) {
  auto module = deserialize(words, context);
  if (!module)
    return module.error();
  Result<Words> result = serialize(**module);
  eraseTree(module->release());
  return result;
}

bool translateUpstream(WordSpan words, mlir::MLIRContext &context, bool verify) {
  auto module = mlir::spirv::deserialize({words.data(), words.size()}, &context);
  if (!module || (verify && mlir::failed(mlir::verify(*module))))
    return false;
  llvm::SmallVector<uint32_t, 0> result;
  bool done = mlir::succeeded(mlir::spirv::serialize(*module, result));
  eraseTree(module.release());
  return done;
}

Work ours(WordSpan words) {
  return [words, context = newContext()] { return static_cast<bool>(translate(words, *context)); };
}

Work upstream(WordSpan words) {
  return [words, context = newContext()] { return translateUpstream(words, *context, false); };
}

Work spirvTools(WordSpan words) {
  return [words, optimizer = std::make_shared<spvtools::Optimizer>(SPV_ENV_UNIVERSAL_1_6)] {
    spvtools::OptimizerOptions options;
    options.set_run_validator(false);
    Words result;
    return optimizer->Run(words.data(), words.size(), &result, options);
  };
}

Work throughText(WordSpan words) {
  return [words] {
    Result<std::string> text = importModule(words);
    return text && exportModule(*text, "module.mlir");
  };
}

Work compare(WordSpan words) {
  Result<Words> other = translate(words, *newContext());
  return [words, other] {
    auto differences = diff(words, other ? *other : Words());
    return differences && differences->empty();
  };
}

/// A pair that is not proved counts too.
Work proveAgainst(WordSpan words, Words other) {
  return [words, other = std::move(other)] {
    return static_cast<bool>(prove::prove(words, other, {.makeSolver = prove::makeZ3Solver}));
  };
}

Work validateBoth(WordSpan words, Words other) {
  return [words, other = std::move(other)] {
    ValidateOptions rules{.env = universalEnvFor(words[1]), .scalarBlockLayout = true};
    return validate(words, rules) && validate(other, rules);
  };
}

template <Work (*Compare)(WordSpan, Words)>
Work withTranslated(WordSpan words) {
  Result<Words> other = translate(words, *newContext());
  return Compare(words, other ? *other : Words());
}

template <Work (*Compare)(WordSpan, Words)>
Work withOptimized(WordSpan words) {
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  Words other;
  spvtools::Optimizer(SPV_ENV_UNIVERSAL_1_6)
      .RegisterPerformancePasses()
      .Run(words.data(), words.size(), &other, options);
  return Compare(words, other);
}

Work explainFlow(WordSpan words) {
  return [words] {
    Result<Explanation> explanation = explainControlFlow(words, {"module.spv"});
    return explanation && explanation->violations.empty();
  };
}

} // namespace

std::span<const Job> allJobs() {
  static constexpr Job kJobs[] = {{"ours", ours},
                                  {"upstream", upstream},
                                  {"tools", spirvTools},
                                  {"text", throughText},
                                  {"diff", compare},
                                  {"cfg", explainFlow},
                                  {"proof", withTranslated<proveAgainst>},
                                  {"val", withTranslated<validateBoth>},
                                  {"proof-O", withOptimized<proveAgainst>},
                                  {"val-O", withOptimized<validateBoth>}};
  return kJobs;
}

bool upstreamAccepts(WordSpan words) { return translateUpstream(words, *newContext(), true); }

} // namespace spvrt::bench

// A program written against the released interface. It only has to compile, so lines are added
// here and never changed. Options are given by position, which also holds their order.

#include "deserialize/Deserialize.h"
#include "dialect/Dialect.h"
#include "diff/Diff.h"
#include "glsl/Compile.h"
#include "glsl/Emit.h"
#include "passes/Passes.h"
#include "pipeline/RoundTrip.h"
#include "serialize/Serialize.h"

using namespace spvrt;

Result<Words> useMlir(WordSpan words, mlir::MLIRContext &context, mlir::ModuleOp root) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerExtensionOps(registry);
  registerKernelDialects(registry);
  registerPasses();
  registerAsPass("name", "description", liftToScf);
  registerAsPass("name", "description", lowerToSpirv, registerKernelDialects);
  protect(root);
  unprotect(root);
  Result<mlir::OwningOpRef<mlir::spirv::ModuleOp>> module = deserialize(words, context);
  return module ? serialize(**module) : module.error();
}

Result<Words> useText(WordSpan words) {
  Result<std::string> text = importModule(words, ImportOptions{true});
  text = runPasses(*text, "name", splitPipeline("a,b").front(), PassOptions{"opt", {"plugin"}, 1});
  text = liftModule(*text, "name");
  return exportModule(*text, "name");
}

Result<std::string> useKhronos(const TargetEnv &env) {
  Result<Words> words =
      compileGlsl("", "name", {ShaderStage::Compute, env, "main", {"folder"}, {"A=1"}, true});
  SPVRT_TRY(validate(*words, ValidateOptions{env, true}));
  Result<std::vector<Difference>> differences = diff(*words, *words, 1);
  if (differences && !differences->empty())
    return differences->front().place + differences->front().what + toString(*differences);
  return emitGlsl(*words, findEntryPoints(*words).front());
}

Status useDevice(WordSpan words) {
  run::Session session("runner");
  run::Options options{"main", {}, 1, "device", "folder", 2, true};
  std::vector<run::Candidate> candidates{{"run", words, "main"}};
  Result<std::vector<run::Verdict>> verdicts = session.compare(words, candidates, options);
  RoundTripOptions trip{{}, options, {"cse", {}, true}, cpu::Path::Llvm, false, false};
  Result<report::Shader> shader = roundTrip({"path", "bytes", "folder", Details::Never, {}}, trip,
                                            session, [](const Step &) {});
  return shader ? shader->find("run")->status : verdicts->front().status;
}

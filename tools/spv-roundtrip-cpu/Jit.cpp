#include "Commands.h"
#include "Reference.h"
#include "run/cpu/Runtime.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

namespace spvrt::cpu {
namespace {

namespace orc = llvm::orc;

Error toError(llvm::Error error) { return {ErrorKind::System, llvm::toString(std::move(error))}; }

/// The C library's functions are found in the process, and these by their address.
orc::SymbolMap runtimeSymbols(orc::LLJIT &jit) {
  orc::SymbolMap symbols;
#define SPVRT_DEFINE(name)                                                                         \
  symbols[jit.mangleAndIntern(#name)] =                                                            \
      orc::ExecutorSymbolDef::fromPtr(&(name), llvm::JITSymbolFlags::Exported)
  SPVRT_DEFINE(spvBarrier);
  SPVRT_DEFINE(spvBuffer);
  SPVRT_DEFINE(spvBufferArray);
  SPVRT_DEFINE(spvBufferAt);
  SPVRT_DEFINE(spvBuiltIn);
  SPVRT_DEFINE(spvBytesLeft);
  SPVRT_DEFINE(spvCommit);
  SPVRT_DEFINE(spvCountBits);
  SPVRT_DEFINE(spvDescribe);
  SPVRT_DEFINE(spvExponent);
  SPVRT_DEFINE(spvFetch);
  SPVRT_DEFINE(spvForget);
  SPVRT_DEFINE(spvHighestBit);
  SPVRT_DEFINE(spvLdexp);
  SPVRT_DEFINE(spvLoad);
  SPVRT_DEFINE(spvMultiplyHigh);
  SPVRT_DEFINE(spvReverseBits);
  SPVRT_DEFINE(spvRound);
  SPVRT_DEFINE(spvStore);
  SPVRT_DEFINE(spvUndefined);
  SPVRT_DEFINE(spvUnreachable);
  SPVRT_DEFINE(spvZeroShared);
#undef SPVRT_DEFINE
  return symbols;
}

} // namespace

Result<int> runWithJit(const std::string &path) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto context = std::make_unique<llvm::LLVMContext>();
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module = llvm::parseIRFile(path, diagnostic, *context);
  if (!module)
    return Error{ErrorKind::InvalidInput, path + ": error: " + diagnostic.getMessage().str()};

  auto target = orc::JITTargetMachineBuilder::detectHost();
  if (!target)
    return toError(target.takeError());
  // A reference is better plain than fast. Nothing is contracted.
  target->setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  target->getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  auto jit = orc::LLJITBuilder().setJITTargetMachineBuilder(*target).create();
  if (!jit)
    return toError(jit.takeError());
  if (llvm::Error error =
          (*jit)->getMainJITDylib().define(orc::absoluteSymbols(runtimeSymbols(**jit))))
    return toError(std::move(error));
  if (llvm::Error error = (*jit)->addIRModule({std::move(module), std::move(context)}))
    return toError(std::move(error));
  auto setUp = (*jit)->lookup("spvSetUp"), shader = (*jit)->lookup("spvMain");
  if (!setUp || !shader)
    return toError(llvm::joinErrors(setUp.takeError(), shader.takeError()));
  return runShader(setUp->toPtr<void()>(), shader->toPtr<void()>());
}

} // namespace spvrt::cpu

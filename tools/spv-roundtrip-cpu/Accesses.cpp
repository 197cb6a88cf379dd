// Upstream computes each address. The access itself is made on a scratch area, which the runtime
// fills before and copies back after. Invocations take turns only at barriers, so they can share
// it.

#include "Reference.h"
#include "run/cpu/Runtime.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/ScalarizeMaskedMemIntrin.h"

namespace spvrt::cpu {
namespace {

using namespace llvm;

/// Leaves only plain loads and stores, as on a target that has no masked ones.
void unmask(Function &function) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  ScalarizeMaskedMemIntrinPass().run(function, analyses);
}

/// A boolean in a buffer is a byte, which is true unless it is 0.
void loadAsByte(LoadInst *access) {
  IRBuilder<> builder(access);
  access->replaceAllUsesWith(builder.CreateIsNotNull(
      builder.CreateLoad(builder.getInt8Ty(), access->getPointerOperand())));
  access->eraseFromParent();
}

/// The value that an access moves.
Type *typeOf(Instruction *access) {
  return isa<LoadInst>(access) ? access->getType()
                               : access->getOperand(isa<StoreInst>(access) ? 0 : 1)->getType();
}

/// Tables and upstream's own temporaries lie at real addresses.
bool isPortable(const unsigned char *pointer) {
  return objectOf(reinterpret_cast<uint64_t>(pointer)) <= kPrivateObject;
}

} // namespace

void checkAccesses(Module &module) {
  SmallVector<Instruction *> accesses;
  for (Function &function : module) {
    if (!function.isDeclaration())
      unmask(function);
    for (Instruction &each : instructions(function))
      if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(each))
        accesses.push_back(&each);
  }
  auto sizeOf = [&](Instruction *access) -> uint64_t {
    return module.getDataLayout().getTypeStoreSize(typeOf(access));
  };
  uint64_t largest = 1;
  for (Instruction *access : accesses)
    largest = std::max(largest, sizeOf(access));

  IRBuilder<> builder(module.getContext());
  auto *bytes = ArrayType::get(builder.getInt8Ty(), largest);
  GlobalVariable *scratch = module.getOrInsertGlobal("spvScratch", bytes);
  scratch->setInitializer(Constant::getNullValue(bytes));
  scratch->setAlignment(Align(4096));
  auto call = [&](StringRef name, Instruction *access, Value *address) {
    builder.CreateCall(module.getOrInsertFunction(name, builder.getVoidTy(), builder.getPtrTy(),
                                                  builder.getPtrTy(), builder.getInt64Ty()),
                       {scratch, address, builder.getInt64(sizeOf(access))});
  };
  for (Instruction *access : accesses) {
    Use &pointer = access->getOperandUse(isa<StoreInst>(access) ? 1 : 0);
    builder.SetInsertPoint(access);
    if (!isa<StoreInst>(access))
      call("spvFetch", access, pointer);
    builder.SetInsertPoint(access->getNextNode());
    if (!isa<LoadInst>(access))
      call("spvCommit", access, pointer);
    pointer = scratch;
    if (isa<LoadInst>(access) && access->getType()->isIntegerTy(1))
      loadAsByte(cast<LoadInst>(access));
  }
}

void spvFetch(unsigned char *into, const unsigned char *from, uint64_t size) {
  for (uint64_t i = 0; i < size; ++i)
    into[i] = isPortable(from) ? spvLoad(reinterpret_cast<uint64_t>(from) + i, 1) : from[i];
}

void spvCommit(const unsigned char *from, unsigned char *into, uint64_t size) {
  for (uint64_t i = 0; i < size; ++i)
    if (isPortable(into))
      spvStore(reinterpret_cast<uint64_t>(into) + i, 1, from[i]);
    else
      into[i] = from[i];
}

} // namespace spvrt::cpu

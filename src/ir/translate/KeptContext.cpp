#include "ir/translate/KeptContext.h"

#include "llvm/ADT/StringExtras.h"

namespace spvrt {
namespace {

using mlir::spirv::StructType;

/// A context frees no type or attribute, and a lookup passes all earlier structs of that name.
constexpr size_t kMostModules = 64;
constexpr size_t kMostBytes = 8 << 20;

/// An identifier has one body for a context's whole life, and MLIR has no call that ends it. But a
/// struct is found by comparing with the context's own copy of its identifier, so a character that
/// no identifier has hides it.
void freeIdentifier(StructType type) { const_cast<char &>(*type.getIdentifier().data()) = '!'; }

bool isInIdentifier(char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$'; }

} // namespace

std::unique_ptr<Context> KeptContext::take() {
  if (kept)
    return std::move(kept);
  modules = bytes = 0;
  return std::make_unique<Context>(Context::Dialects::OnlySpirv);
}

void KeptContext::giveBack(std::unique_ptr<Context> context, llvm::ArrayRef<StructType> structs,
                           size_t textSize) {
  if (++modules >= kMostModules || (bytes += textSize) >= kMostBytes)
    return;
  llvm::for_each(structs, freeIdentifier);
  kept = std::move(context);
}

llvm::SmallVector<StructType> structsNamedIn(llvm::StringRef text, mlir::MLIRContext &context) {
  constexpr llvm::StringLiteral kOpening = "!spirv.struct<";
  llvm::SmallVector<StructType> structs;
  while (!(text = text.split(kOpening).second).empty())
    if (llvm::StringRef name = text.take_while(isInIdentifier); !name.empty())
      structs.push_back(StructType::getIdentified(&context, name));
  return structs;
}

} // namespace spvrt

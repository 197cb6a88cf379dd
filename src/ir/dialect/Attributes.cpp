#include "ir/dialect/Attributes.h"

#include "spirv/binary/Grammar.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVEnums.h"

namespace spvrt::dialect {
namespace {

struct DecorationNames {
  llvm::StringMap<uint32_t> byName;
  llvm::DenseMap<uint32_t, llvm::StringRef> byValue;

  DecorationNames() {
    for (const binary::Enumerant &each : binary::operandKind("Decoration").enumerants)
      if (auto known = mlir::spirv::symbolizeDecoration(each.value))
        byValue[each.value] =
            byName.try_emplace(mlir::spirv::SPIRVDialect::getAttributeName(*known), each.value)
                .first->getKey();
  }
};

const DecorationNames &decorationNames() {
  static const DecorationNames instance;
  return instance;
}

} // namespace

llvm::StringRef attributeOfDecoration(uint32_t decoration) {
  return decorationNames().byValue.lookup(decoration);
}

std::optional<uint32_t> decorationOfAttribute(llvm::StringRef name) {
  auto found = decorationNames().byName.find(name);
  if (found == decorationNames().byName.end())
    return std::nullopt;
  return found->second;
}

} // namespace spvrt::dialect

#include "spvrt/Mlir.h"

#include "ir/dialect/Attributes.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"
#include "mlir/IR/OpImplementation.h"

namespace spvrt {
namespace {

/// Prints an identified struct once, as `!Name = ...`, instead of at each use.
struct StructAliases : mlir::OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(mlir::Type type, llvm::raw_ostream &out) const override {
    auto structType = mlir::dyn_cast<mlir::spirv::StructType>(type);
    if (!structType || !structType.isIdentified())
      return AliasResult::NoAlias;
    llvm::StringRef name = structType.getIdentifier();
    name.consume_front(dialect::kGeneratedPrefix);
    for (char c : name)
      out << (c == '.' ? '_' : c);
    return AliasResult::OverridableAlias;
  }
};

} // namespace

void registerDialects(mlir::DialectRegistry &registry) {
  registry.insert<mlir::spirv::SPIRVDialect>();
  registry.addExtension(+[](mlir::MLIRContext *, mlir::spirv::SPIRVDialect *spirv) {
    spirv->addInterface<StructAliases>();
  });
}

} // namespace spvrt

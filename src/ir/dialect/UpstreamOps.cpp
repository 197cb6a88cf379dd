#include "ir/dialect/UpstreamOps.h"

#include "ir/dialect/ExtensionOps.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace spvrt::dialect {
namespace {

template <typename Attr, typename Enum, std::optional<Enum> (*Symbolize)(uint32_t)>
constexpr EnumCodec kCodec{
    [](mlir::MLIRContext *context, uint32_t value) -> mlir::Attribute {
      std::optional<Enum> known = Symbolize(value);
      return known ? Attr::get(context, *known) : nullptr;
    },
    [](mlir::Attribute attr) { return static_cast<uint32_t>(mlir::cast<Attr>(attr).getValue()); }};

#include "ir/UpstreamOps.inc"

struct Lookup {
  llvm::DenseMap<const binary::InstructionSpec *, const UpstreamOp *> bySpec;
  llvm::StringMap<const UpstreamOp *> byName;

  Lookup() {
    for (const UpstreamOp &op : kOps) {
      if (const binary::InstructionSpec *spec = setWithPrefix(op.prefix)->find(op.opcode))
        bySpec[spec] = &op;
      byName[op.name] = &op;
    }
  }
};

const Lookup &lookup() {
  static const Lookup instance;
  return instance;
}

} // namespace

const UpstreamOp *findUpstreamOp(const binary::InstructionSpec &spec) {
  return lookup().bySpec.lookup(&spec);
}

const UpstreamOp *findUpstreamOp(llvm::StringRef name) { return lookup().byName.lookup(name); }

GrammarOp instructionOf(mlir::Operation *op) {
  llvm::StringRef name = op->getName().getStringRef();
  const UpstreamOp *upstream = findUpstreamOp(name);
  if (!upstream)
    return findExtensionOp(name);
  const binary::InstructionSet *set = setWithPrefix(upstream->prefix);
  return {set, set->find(upstream->opcode)};
}

} // namespace spvrt::dialect

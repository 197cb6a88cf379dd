// The operands of any instruction, by its grammar.

#include "ir/serialize/ModuleExporter.h"

#include "llvm/ADT/StringExtras.h"

namespace spvrt::exporter {
namespace {

using binary::Encoding;
using binary::OperandKind;
using binary::Quantifier;

class OperandWriter {
public:
  OperandWriter(ModuleExporter &module, Operands &out, llvm::ArrayRef<mlir::Attribute> args,
                mlir::ValueRange values, IdLookup idOf)
      : module(module), out(out), args(args), values(values), idOf(idOf) {}

  bool isDone() const { return args.empty() && values.empty(); }

  void write(std::span<const binary::OperandSpec> specs) {
    for (const binary::OperandSpec &spec : specs) {
      if (spec.quantifier == Quantifier::One ||
          (spec.quantifier == Quantifier::Optional && !isDone()))
        write(*spec.kind);
      while (spec.quantifier == Quantifier::Many && !isDone())
        write(*spec.kind);
    }
  }

private:
  [[noreturn]] void expected(const OperandKind &kind) const {
    module.fail("lacks an operand of the kind " + llvm::Twine(kind.name) +
                ", or has something else in its place");
  }

  template <typename Attr>
  Attr take(const OperandKind &kind) {
    Attr attr = args.empty() ? nullptr : mlir::dyn_cast<Attr>(args.consume_front());
    if (!attr)
      expected(kind);
    return attr;
  }

  uint32_t takeWord(const OperandKind &kind) {
    llvm::APInt value = take<mlir::IntegerAttr>(kind).getValue();
    if (!value.isIntN(32))
      expected(kind);
    return value.getZExtValue();
  }

  /// An enumerant or a mask, by name or by number.
  uint32_t takeEnum(const OperandKind &kind) {
    if (args.empty() || !mlir::isa<mlir::StringAttr>(args.front()))
      return takeWord(kind);
    llvm::StringRef names = take<mlir::StringAttr>(kind).getValue();
    if (kind.encoding == Encoding::BitEnum && names == "None")
      return 0;
    if (kind.encoding == Encoding::ValueEnum && names.contains('|'))
      expected(kind);
    uint32_t value = 0;
    for (llvm::StringRef name : llvm::split(names, '|')) {
      const binary::Enumerant *enumerant = kind.find(name);
      if (!enumerant)
        module.fail("names the " + llvm::Twine(kind.name) + " '" + name +
                    "', which the grammar lacks");
      value |= enumerant->value;
    }
    return value;
  }

  void writeParameters(const OperandKind &kind, uint32_t value) {
    const binary::Enumerant *enumerant = kind.find(value);
    if (!enumerant)
      expected(kind);
    write(enumerant->parameters);
  }

  void writeId(const OperandKind &kind) {
    mlir::Attribute arg = args.empty() ? nullptr : args.consume_front();
    if (arg && !mlir::isa<mlir::UnitAttr>(arg))
      return out.push_back(module.reference(arg));
    if (values.empty())
      expected(kind);
    out.push_back(idOf(values.front()));
    values = values.drop_front();
  }

  void writeExtended(const OperandKind &kind) {
    llvm::StringRef name = module.importName(out.back());
    out.push_back(takeWord(kind));
    if (binary::isNonSemanticSet(name))
      return;
    const binary::InstructionSet *set = binary::findExtendedSet(name);
    const binary::InstructionSpec *spec = set ? set->find(out.back()) : nullptr;
    if (!spec)
      expected(kind);
    write(spec->operands);
  }

  void write(const OperandKind &kind) {
    switch (kind.encoding) {
    case Encoding::Id:
      return writeId(kind);
    case Encoding::Integer:
      return out.push_back(takeWord(kind));
    case Encoding::Float:
      return module.appendNumber(out, take<mlir::FloatAttr>(kind));
    case Encoding::TypedNumber:
      if (!args.empty() && mlir::isa<mlir::DenseI32ArrayAttr>(args.front()))
        return llvm::append_range(out, take<mlir::DenseI32ArrayAttr>(kind).asArrayRef());
      return module.appendNumber(out, take<mlir::TypedAttr>(kind));
    case Encoding::String:
      return appendString(out, take<mlir::StringAttr>(kind));
    case Encoding::ValueEnum:
      return writeParameters(kind, out.emplace_back(takeEnum(kind)));
    case Encoding::BitEnum:
      for (uint32_t mask = out.emplace_back(takeEnum(kind)); mask != 0; mask &= mask - 1)
        writeParameters(kind, mask & -mask);
      return;
    case Encoding::Pair:
      return write(kind.parts);
    case Encoding::ExtendedOpcode:
      return writeExtended(kind);
    case Encoding::NestedOpcode:
      out.push_back(word(opcodeNamed(module, take<mlir::StringAttr>(kind))));
      if (static_cast<spv::Op>(out.back()) == spv::Op::OpSpecConstantOp)
        expected(kind);
      return write(binary::coreSet().find(out.back())->operands);
    }
  }

  ModuleExporter &module;
  Operands &out;
  llvm::ArrayRef<mlir::Attribute> args;
  mlir::ValueRange values;
  IdLookup idOf;
};

} // namespace

spv::Op opcodeNamed(const ModuleExporter &exporter, llvm::StringRef name) {
  dialect::GrammarOp instruction =
      dialect::findExtensionOp((dialect::kExtensionPrefix + name).str());
  if (!instruction || instruction.isExtended())
    exporter.fail("needs Op" + name + ", which the grammar lacks");
  return static_cast<spv::Op>(instruction.spec->opcode);
}

Id ModuleExporter::labelId(mlir::Operation *marker) {
  mlir::Attribute tag = marker ? marker->getAttr(dialect::kTagAttr) : nullptr;
  // Of the copies that a pass has made of a block, the first is named.
  if (!tag || std::exchange(taggedLabels[tag].isPlaced, true))
    return freshId();
  Id &id = taggedLabels[tag].id;
  return id = id ? id : freshId();
}

Id ModuleExporter::reference(mlir::Attribute attr) {
  if (auto symbol = mlir::dyn_cast<mlir::FlatSymbolRefAttr>(attr))
    return symbolId(symbol.getAttr());
  if (auto type = mlir::dyn_cast<mlir::TypeAttr>(attr))
    return typeId(type.getValue());
  if (mlir::isa<mlir::IntegerAttr, mlir::FloatAttr, mlir::DenseElementsAttr>(attr))
    return constantId(attr, mlir::cast<mlir::TypedAttr>(attr).getType());
  if (auto parts = mlir::dyn_cast<mlir::DictionaryAttr>(attr)) {
    if (mlir::Attribute tag = parts.get(dialect::kTagAttr)) {
      TaggedLabel &label = taggedLabels[tag];
      label.user = current;
      return label.id = label.id ? label.id : freshId();
    }
    auto type = parts.getAs<mlir::TypeAttr>(dialect::kTypeAttr);
    if (mlir::Attribute value = parts.get(dialect::kValueAttr); type && value)
      return constantId(value, type.getValue());
  }
  fail("has something else where a type, a constant or a symbol belongs");
}

void ModuleExporter::appendOperands(Operands &out, std::span<const binary::OperandSpec> specs,
                                    llvm::ArrayRef<mlir::Attribute> args, mlir::ValueRange values,
                                    IdLookup idOf) {
  OperandWriter writer(*this, out, args, values, idOf);
  writer.write(specs);
  if (!writer.isDone())
    fail("has more operands than its instruction takes");
}

} // namespace spvrt::exporter

// The operands of any instruction, by its grammar.

#include "ir/deserialize/ModuleImporter.h"

#include <bit>
#include <charconv>

namespace spvrt::importer {

using binary::Encoding;

void ModuleImporter::generateName(Names &taken, llvm::StringRef stem,
                                  llvm::SmallVectorImpl<char> &out) const {
  llvm::append_range(out, dialect::kGeneratedPrefix);
  llvm::append_range(out, stem);
  llvm::StringRef base(out.data(), out.size());
  if (imitatesGenerated) {
    std::string name = uniqueName(taken, base);
    return out.assign(name.begin(), name.end());
  }
  // Nothing else can take the names with a suffix, so they need not be remembered.
  if (auto [entry, added] = taken.try_emplace(base); !added) {
    char digits[16] = "_";
    out.append(digits, std::to_chars(digits + 1, std::end(digits), ++entry->second).ptr);
  }
}

mlir::StringAttr ModuleImporter::symbolOf(Id id) {
  Global &global = globals[id];
  if (global.symbol)
    return global.symbol;
  if (llvm::StringRef name = nameOf(id).value_or(""); !name.empty())
    return global.symbol = builder.getStringAttr(uniqueName(symbols, name));
  const Instruction &instruction = definition(id);
  llvm::SmallString<48> name;
  generateName(symbols, (instruction.extended ? instruction.extended : instruction.spec)->name,
               name);
  return global.symbol = builder.getStringAttr(name);
}

mlir::Attribute ModuleImporter::reference(Id id, const Instruction &user) {
  const Instruction &target = definition(id);
  if (isTagged(id))
    return builder.getDictionaryAttr({{key(dialect::kTagAttr), builder.getI64IntegerAttr(id)}});
  if (isLocal(id))
    fail(user, "%" + llvm::Twine(id) + " is local to a function and cannot be named here",
         ErrorKind::Unsupported);
  if (target.spec->role == binary::Role::Type)
    return mlir::TypeAttr::get(typeOf(id, user));

  const Global &global = globals[id];
  if (mlir::isa_and_nonnull<mlir::TypedAttr>(global.constant))
    return global.constant;
  if (global.constant)
    return builder.getDictionaryAttr(
        {{key(dialect::kTypeAttr), mlir::TypeAttr::get(typeOf(target.type, target))},
         {key(dialect::kValueAttr), global.constant}});
  // Only a symbol can be named early, and a constant may turn out not to be one.
  if (!global.op &&
      (target.spec->role == binary::Role::Constant || target.opcode() == spv::Op::OpUndef))
    fail(user, "%" + llvm::Twine(id) + " is used before it is declared");
  return mlir::FlatSymbolRefAttr::get(symbolOf(id));
}

mlir::Attribute ModuleImporter::literal(const Instruction &instruction, size_t operand) {
  const binary::OperandKind &kind = *instruction.operands[operand].kind;
  uint32_t word = instruction.operand(operand);
  switch (kind.encoding) {
  case Encoding::String:
    return builder.getStringAttr(instruction.string(operand));
  case Encoding::Float:
    return builder.getF32FloatAttr(std::bit_cast<float>(word));
  case Encoding::ValueEnum:
    return builder.getStringAttr(kind.find(word)->name);
  case Encoding::NestedOpcode:
    return builder.getStringAttr(binary::coreSet().find(word)->name);
  case Encoding::BitEnum: {
    std::string names;
    for (; word != 0; word &= word - 1)
      names.append(names.empty() ? "" : "|").append(kind.find(word & -word)->name);
    return builder.getStringAttr(names.empty() ? "None" : names);
  }
  case Encoding::TypedNumber: {
    // A switch has no result type; its literals have the type of its selector.
    Id type = instruction.type ? instruction.type : definition(instruction.operand(0)).type;
    WordSpan words = instruction.operandWords(operand);
    if (mlir::TypedAttr value = number(globals[type].type, words))
      return value;
    return builder.getDenseI32ArrayAttr(llvm::SmallVector<int32_t>(words.begin(), words.end()));
  }
  default:
    return builder.getI64IntegerAttr(word);
  }
}

Operands ModuleImporter::operandsOf(const Instruction &instruction, size_t first,
                                    ValueLookup valueOf) {
  Operands result;
  for (size_t i = first; i < instruction.operands.size(); ++i) {
    if (!instruction.operands[i].isId()) {
      result.args.push_back(literal(instruction, i));
    } else if (mlir::Value value = valueOf ? valueOf(instruction.operand(i)) : nullptr) {
      result.args.push_back(builder.getUnitAttr());
      result.values.push_back(value);
    } else {
      result.args.push_back(reference(instruction.operand(i), instruction));
    }
  }
  while (!result.args.empty() && mlir::isa<mlir::UnitAttr>(result.args.back()))
    result.args.pop_back();
  return result;
}

dialect::GrammarOp ModuleImporter::identify(const Instruction &instruction) const {
  if (instruction.opcode() == spv::Op::OpExtInst && instruction.extended)
    if (const binary::InstructionSet *set = firstImports.lookup(instruction.operand(0)))
      return {set, instruction.extended};
  return {&binary::coreSet(), instruction.spec};
}

mlir::OperationState ModuleImporter::extensionState(const Instruction &instruction,
                                                    ValueLookup valueOf) {
  dialect::GrammarOp meaning = identify(instruction);
  std::optional<mlir::OperationName> &name = opNames[meaning.spec];
  if (!name)
    name.emplace(dialect::extensionOpName(meaning), context);
  mlir::OperationState state(locationOf(instruction), *name);
  Operands operands = operandsOf(instruction, meaning.isExtended() ? 2 : 0, valueOf);
  state.addOperands(operands.values);
  if (!operands.args.empty())
    state.addAttribute(key(dialect::kArgsAttr), builder.getArrayAttr(operands.args));
  return state;
}

mlir::OperationName ModuleImporter::opNameOf(const dialect::UpstreamOp &upstream) {
  std::optional<mlir::OperationName> &name = opNames[&upstream];
  if (!name)
    name.emplace(upstream.name, context);
  return *name;
}

} // namespace spvrt::importer

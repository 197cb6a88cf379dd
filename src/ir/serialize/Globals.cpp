// The ops at module level.

#include "ir/serialize/ModuleExporter.h"

#include "llvm/Support/SaveAndRestore.h"

namespace spvrt::exporter {

using enum spv::Op;

namespace {

mlir::StringAttr symbolName(mlir::Operation *op) {
  return op->getAttrOfType<mlir::StringAttr>(mlir::SymbolTable::getSymbolAttrName());
}

bool isExtension(mlir::Operation *op) {
  return op->getName().getStringRef().starts_with(dialect::kExtensionPrefix);
}

} // namespace

/// Gives each symbol and stand-in its id, so that anything can name it.
void ModuleExporter::index(mlir::Operation *op) {
  if (dialect::hasName(op, dialect::kDeclareOp)) {
    auto subject = required<mlir::Attribute>(op, dialect::kSubjectAttr);
    auto type = mlir::dyn_cast<mlir::TypeAttr>(subject);
    if (type ? !typeDeclarations.try_emplace(type.getValue(), op).second
             : !constantDeclarations.try_emplace(subject, op).second)
      fail("repeats the subject of an earlier one");
    return;
  }
  const binary::InstructionSpec *spec = meaningOf(op).instruction.spec;
  if (spec && spec->role == binary::Role::Type && spec->hasResult) {
    mlir::Type standIn = required<mlir::TypeAttr>(op, dialect::kTypeAttr).getValue();
    if (!mlir::isa<spirv::StructType>(standIn) || !types.try_emplace(standIn, freshId()).second)
      fail("needs a struct of its own as its 'type'");
    return;
  }
  mlir::StringAttr name = symbolName(op);
  if (!name)
    return;
  Id id = freshId();
  symbols[name] = {op, id};

  llvm::ArrayRef<mlir::Attribute> args =
      isExtension(op) ? argsOf(op) : llvm::ArrayRef<mlir::Attribute>();
  auto text = args.empty() ? nullptr : mlir::dyn_cast<mlir::StringAttr>(args.front());
  if (text && spec == binary::coreSet().find(word(OpString))) {
    strings.try_emplace(text, name);
  } else if (text && spec == binary::coreSet().find(word(OpExtInstImport))) {
    importNames[id] = text;
    imports.try_emplace(binary::findExtendedSet(text.getValue()), id);
  }
}

/// Whether an op follows a function and may name it, or belongs to a graph.
bool ModuleExporter::staysAfterFunctions(mlir::Operation *op) {
  dialect::GrammarOp instruction = meaningOf(op).instruction;
  if (!instruction)
    return false;
  Section section =
      instruction.isExtended() ? Section::Declarations : dialect::sectionOf(*instruction.spec);
  pastFunction |= section == Section::Functions;
  return pastFunction && section >= Section::Declarations &&
         instruction.spec->role == binary::Role::Other;
}

Id ModuleExporter::symbolId(mlir::StringAttr name) {
  auto found = symbols.find(name);
  if (found == symbols.end())
    fail("names @" + name.getValue() + ", which the module does not define");
  // Only an imported module is sure to have its declarations in the order that SPIR-V needs.
  mlir::Operation *op = found->second.op;
  if (!found->second.emitted && !isImported && !mlir::isa<spirv::FuncOp>(op) && !isExtension(op))
    exportGlobal(op);
  return found->second.id;
}

llvm::StringRef ModuleExporter::importName(Id id) const {
  if (!importNames.contains(id))
    fail("names a set that is not a 'spirv.x.ExtInstImport'");
  return importNames.lookup(id);
}

Id ModuleExporter::importId(const binary::InstructionSet &set) {
  if (Id known = imports.lookup(&set))
    return known;
  if (binary::isNonSemanticSet(set.name))
    fail("needs a 'spirv.x.ExtInstImport' of " + llvm::Twine(set.name));
  Operands operands{freshId()};
  appendString(operands, set.name);
  emit(Section::Imports, OpExtInstImport, operands);
  return imports[&set] = operands.front();
}

void ModuleExporter::exportGlobal(mlir::Operation *op) {
  llvm::SaveAndRestore place(current, op);
  Nesting nesting(*this);
  Id id = 0;
  if (auto found = symbols.find(symbolName(op)); found != symbols.end()) {
    if (std::exchange(found->second.emitted, true))
      return;
    id = found->second.id;
  }

  if (dialect::hasName(op, dialect::kDeclareOp)) {
    reference(op->getAttr(dialect::kSubjectAttr));
  } else if (isExtension(op)) {
    exportGeneric(op, id);
  } else if (auto entry = mlir::dyn_cast<spirv::EntryPointOp>(op)) {
    Operands operands{word(entry.getExecutionModel()), reference(entry.getFnAttr())};
    appendString(operands, entry.getFn());
    for (mlir::Attribute variable : entry.getInterface())
      operands.push_back(reference(variable));
    emit(Section::EntryPoints, OpEntryPoint, operands);
  } else if (auto mode = mlir::dyn_cast<spirv::ExecutionModeOp>(op)) {
    Operands operands{reference(mode.getFnAttr()), word(mode.getExecutionMode())};
    for (const llvm::APInt &value : mode.getValues().getAsValueRange<mlir::IntegerAttr>())
      operands.push_back(value.getZExtValue());
    emit(Section::ExecutionModes, OpExecutionMode, operands);
  } else if (auto graphEntry = mlir::dyn_cast<spirv::GraphEntryPointARMOp>(op)) {
    exportGraphEntryPoint(graphEntry);
  } else if (auto graph = mlir::dyn_cast<spirv::GraphARMOp>(op)) {
    exportGraph(graph, id);
  } else {
    exportUpstreamSymbol(op, id);
  }
}

void ModuleExporter::exportUpstreamSymbol(mlir::Operation *op, Id id) {
  spv::Op opcode = OpSpecConstant;
  Operands operands;
  if (auto variable = mlir::dyn_cast<spirv::GlobalVariableOp>(op)) {
    auto pointer = mlir::cast<spirv::PointerType>(variable.getType());
    opcode = OpVariable;
    operands = {typeId(pointer), id, word(pointer.getStorageClass())};
    for (mlir::Attribute initializer :
         {op->getAttr("initializer"), op->getAttr(dialect::kInitializerAttr)})
      if (initializer)
        operands.push_back(reference(initializer));
    if (!isImported)
      markAsBlock(pointer);
    decorateVariable(id, variable);
  } else if (auto scalar = mlir::dyn_cast<spirv::SpecConstantOp>(op)) {
    operands = {typeId(scalar.getDefaultValue().getType()), id};
    if (auto truth = mlir::dyn_cast<mlir::BoolAttr>(scalar.getDefaultValue()))
      opcode = truth.getValue() ? OpSpecConstantTrue : OpSpecConstantFalse;
    else
      appendNumber(operands, scalar.getDefaultValue());
  } else if (auto composite = mlir::dyn_cast<spirv::SpecConstantCompositeOp>(op)) {
    opcode = OpSpecConstantComposite;
    operands = {typeId(composite.getType()), id};
    for (mlir::Attribute part : composite.getConstituents())
      operands.push_back(reference(part));
  } else if (auto splat = mlir::dyn_cast<spirv::EXTSpecConstantCompositeReplicateOp>(op)) {
    opcode = opcodeNamed(*this, "SpecConstantCompositeReplicateEXT");
    operands = {typeId(splat.getType()), id, reference(splat.getConstituent())};
  } else {
    fail("cannot be exported at module level");
  }
  annotate(id, op->getRawDictionaryAttrs(), symbolName(op));
  setLine(Section::Declarations, op->getLoc());
  emit(Section::Declarations, opcode, operands);
}

void ModuleExporter::exportGeneric(mlir::Operation *op, Id id) {
  dialect::GrammarOp instruction = meaningOf(op).instruction;
  if (!instruction || op->getNumOperands() != 0 || op->getNumResults() != 0)
    fail("cannot be exported at module level");
  const binary::InstructionSpec &spec = *instruction.spec;

  Operands operands;
  llvm::StringRef implied;
  if (spec.hasType)
    operands.push_back(typeId(required<mlir::TypeAttr>(op, dialect::kTypeAttr).getValue()));
  if (spec.hasResult && spec.role == binary::Role::Type) {
    mlir::Type standIn = required<mlir::TypeAttr>(op, dialect::kTypeAttr).getValue();
    implied = mlir::cast<spirv::StructType>(standIn).getIdentifier();
    id = types[standIn];
  } else if (spec.hasResult) {
    implied = required<mlir::StringAttr>(op, mlir::SymbolTable::getSymbolAttrName());
  }
  if (spec.hasResult) {
    operands.push_back(id);
    annotate(id, op->getAttrDictionary(), implied);
  }
  spv::Op opcode = appendInstruction(operands, op, {});

  // Nothing may be declared on demand between an instruction and its continuations.
  for (mlir::Operation *next = op->getNextNode();
       next && next->getName().getStringRef().ends_with("ContinuedINTEL");
       next = next->getNextNode()) {
    Operands unused;
    appendInstruction(unused, next, {});
  }

  Section section = instruction.isExtended() ? Section::Declarations : dialect::sectionOf(spec);
  if (staysAfterFunctions(op))
    section = Section::Functions;
  if (section >= Section::Declarations)
    setLine(section, op->getLoc());
  emit(section, opcode, operands);
}

Id ModuleExporter::declare(spv::Op opcode, Operands operands, size_t resultAt,
                           mlir::Operation *declaration, uint32_t stride) {
  // Different MLIR types, such as i32 and ui32, can be one SPIR-V type.
  Operands key{word(opcode), stride};
  key.append(operands);
  auto [entry, added] = declared.try_emplace(asBytes({key.data(), key.size()}));
  if (!added)
    return entry->second;
  Id id = entry->second = freshId();
  operands.insert(operands.begin() + resultAt, id);
  emitDeclaration(opcode, operands, id, declaration);
  if (stride != 0)
    emit(Section::Decorations, OpDecorate, {id, word(spv::Decoration::ArrayStride), stride});
  return id;
}

void ModuleExporter::emitDeclaration(spv::Op opcode, const Operands &operands, Id id,
                                     mlir::Operation *declaration, llvm::StringRef implied) {
  annotate(id, declaration ? declaration->getAttrDictionary() : nullptr, implied);
  setLine(Section::Declarations, declaration ? declaration->getLoc() : nowhere);
  emit(Section::Declarations, opcode, operands);
}

} // namespace spvrt::exporter

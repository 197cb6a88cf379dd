#include "ir/deserialize/Deserialize.h"

#include "ir/deserialize/ModuleImporter.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"

namespace spvrt {
namespace importer {

using enum spv::Op;
using dialect::Section;

/// Whether this thread's diagnostics are those of `verifies`.
static thread_local bool isProbing = false;

ModuleImporter::ModuleImporter(const binary::Module &source, mlir::MLIRContext &context,
                               llvm::SmallVectorImpl<spirv::StructType> &structs,
                               TypeIdentity identity)
    : source(source), context(&context), builder(&context), nowhere(builder.getUnknownLoc()),
      noAttrs(builder.getDictionaryAttr({})), structs(structs), identity(identity),
      facts(std::max<Id>(source.bound(), 1)),
      silence(&context, [](mlir::Diagnostic &) { return mlir::success(isProbing); }) {
  globals.resize(source.bound());
}

void ModuleImporter::fail(const Instruction &at, const llvm::Twine &message, ErrorKind kind) const {
  throw Failure{source.errorAt(at, message.str(), kind)};
}

/// Gathers what must be known about the whole module before the first op is made.
void ModuleImporter::scan() {
  const Instruction *line = nullptr;
  bool inFunction = false;
  for (auto [index, instruction] : llvm::enumerate(source.instructions())) {
    spv::Op opcode = instruction.opcode();
    if (opcode == OpLine) {
      if (definition(instruction.operand(0)).opcode() != OpString)
        fail(instruction, "the file is not an OpString");
      lines.resize(source.instructions().size());
      line = &instruction;
    }
    if (line)
      lines[index] = line;
    if (opcode == OpNoLine || instruction.spec->role == binary::Role::Terminator)
      line = nullptr;

    facts[instruction.result].isLocal = inFunction;
    inFunction = opcode == OpFunction || (inFunction && opcode != OpFunctionEnd);
    if (!inFunction && collectAnnotation(instruction))
      continue;
    if (!inFunction && dialect::sectionOf(*instruction.spec) < Section::Declarations)
      preamble.push_back(&instruction);
    for (const binary::Operand &operand : instruction.operands)
      if (Id id = instruction.words[operand.offset]; operand.isId()) {
        ++facts[id].uses;
        facts[id].isPartOfAnnotatedType |=
            instruction.spec->role == binary::Role::Type && isAnnotated(instruction.result);
        if (instruction.isExtInst() && definition(id).opcode() == OpLabel)
          taggedLabels.insert(id);
      }
  }
  sortAnnotations();
  for (const Instruction *instruction : preamble)
    imitatesGenerated |= instruction->opcode() == OpEntryPoint &&
                         instruction->string(2).starts_with(dialect::kGeneratedPrefix);

  for (const Instruction *instruction : preamble) {
    if (instruction->opcode() == OpString) {
      if (instruction->string(0).empty() ||
          !firstStrings.try_emplace(instruction->string(0), instruction->result).second)
        symbolOf(instruction->result);
    } else if (instruction->opcode() == OpExtInstImport) {
      const binary::InstructionSet *set = binary::findExtendedSet(instruction->string(0));
      if (set && !llvm::is_contained(llvm::make_second_range(firstImports), set))
        firstImports[instruction->result] = set;
    } else if (instruction->opcode() == OpEntryPoint) {
      // spirv.EntryPoint takes its name from the function's symbol.
      llvm::StringRef name = instruction->string(2);
      Global &function = globals[instruction->operand(1)];
      if (!function.symbol && !name.empty() && symbols.try_emplace(name).second)
        function.symbol = builder.getStringAttr(name);
    }
  }
}

mlir::OwningOpRef<spirv::ModuleOp> ModuleImporter::run() {
  scan();
  mlir::OwningOpRef<spirv::ModuleOp> module = createModule();
  mlir::Block *body = module->getBody();

  builder.setInsertionPointToEnd(body);
  std::span<const Instruction> all = source.instructions();
  for (const Instruction *next = all.data(); next != all.data() + all.size(); ++next) {
    if (next->opcode() == OpFunction)
      importFunction(next);
    else if (dialect::sectionOf(*next->spec) >= Section::Declarations)
      importDeclaration(*next);
  }

  // The preamble may name any declaration. Entry points go last, where upstream has them.
  mlir::Block::iterator first = body->begin();
  for (const Instruction *instruction : preamble) {
    Section section = dialect::sectionOf(*instruction->spec);
    if (section != Section::EntryPoints && section != Section::ExecutionModes) {
      builder.setInsertionPoint(body, first);
      importPreamble(*instruction);
    }
  }
  builder.setInsertionPointToEnd(body);
  for (const Instruction *instruction : preamble) {
    Section section = dialect::sectionOf(*instruction->spec);
    if (section == Section::EntryPoints || section == Section::ExecutionModes)
      importPreamble(*instruction);
  }

  for (auto [op, id, implied] : unannotated)
    annotate(op, id, implied);
  if (hasGraphs)
    raiseGraphs(*module);
  return module;
}

mlir::Location ModuleImporter::locationOfLine(const Instruction &instruction) const {
  const Instruction &line = *lines[&instruction - source.instructions().data()];
  if (std::exchange(lastLine, &line) != &line) {
    Id file = line.operand(0);
    llvm::StringRef text = definition(file).string(0);
    lastLocation = mlir::FileLineColLoc::get(context, text, line.operand(1), line.operand(2));
    // Two strings have this text, or it is empty and MLIR has replaced it, so the symbol is needed.
    if (firstStrings.lookup(text) != file && globals[file].symbol)
      lastLocation = mlir::FusedLoc::get(
          {lastLocation}, mlir::FlatSymbolRefAttr::get(globals[file].symbol), context);
  }
  return lastLocation;
}

bool ModuleImporter::verifies(mlir::Operation *op) const {
  llvm::SaveAndRestore quiet(isProbing, true);
  return mlir::succeeded(op->getName().verifyInvariants(op));
}

mlir::StringAttr ModuleImporter::key(llvm::StringRef literal) {
  mlir::StringAttr &attr = keys[literal.data()];
  return attr ? attr : attr = builder.getStringAttr(literal);
}

} // namespace importer

Result<mlir::OwningOpRef<mlir::spirv::ModuleOp>> deserialize(WordSpan words,
                                                             mlir::MLIRContext &context) {
  llvm::SmallVector<mlir::spirv::StructType, 16> structs;
  return deserialize(words, context, structs);
}

Result<mlir::OwningOpRef<mlir::spirv::ModuleOp>>
deserialize(WordSpan words, mlir::MLIRContext &context,
            llvm::SmallVectorImpl<mlir::spirv::StructType> &structs, TypeIdentity identity) {
  Result<binary::Module> source = binary::Module::parse(words);
  if (!source)
    return source.error();
  context.loadDialect<mlir::spirv::SPIRVDialect>();

  // A probe that fails would otherwise print its op, for a message that nobody reads.
  bool printsOps = context.shouldPrintOpOnDiagnostic();
  context.printOpOnDiagnostic(false);
  llvm::scope_exit restore([&] { context.printOpOnDiagnostic(printsOps); });
  try {
    return importer::ModuleImporter(*source, context, structs, identity).run();
  } catch (dialect::Failure &failure) {
    return std::move(failure.error);
  }
}

} // namespace spvrt

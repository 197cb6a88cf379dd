#include "ir/translate/Text.h"

#include "ir/dialect/ExtensionOps.h"
#include "ir/translate/Precheck.h"
#include "spvrt/Mlir.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

namespace spvrt {

Context::Context(Dialects dialects) : MLIRContext(Threading::DISABLED) {
  disableMultithreading(); // The constructor's argument leaves the locks on types and attributes.
  mlir::DialectRegistry registry;
  registerDialects(registry);
  if (dialects == Dialects::All)
    registerKernelDialects(registry);
  appendDialectRegistry(registry);
  printOpOnDiagnostic(false);
}

Diagnostics::Diagnostics(mlir::MLIRContext &context, std::string_view name)
    : name(name), handler(&context, [this](mlir::Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() != mlir::DiagnosticSeverity::Error)
          return;
        llvm::raw_string_ostream out(text);
        if (!text.empty())
          out << "\n";
        auto file = diagnostic.getLocation()->findInstanceOf<mlir::FileLineColLoc>();
        // The location of an op can be a line of the shader that it was imported from.
        if (!file || file.getFilename().getValue() != this->name)
          out << this->name << ": ";
        if (file)
          out << file.getFilename().getValue() << ":" << file.getLine() << ":" << file.getColumn()
              << ": ";
        out << "error: " << diagnostic;
      }) {}

Error Diagnostics::error() const {
  return {ErrorKind::InvalidInput, text.empty() ? name + ": error: MLIR gave no reason" : text};
}

static mlir::OwningOpRef<mlir::ModuleOp>
parseWithPlaces(const llvm::SourceMgr &sources, mlir::MLIRContext &context, TextPlaces &places) {
  mlir::Block block;
  mlir::AsmParserState state;
  if (mlir::failed(mlir::parseAsmSourceFile(sources, &block, &context, &state)))
    return nullptr;
  llvm::StringRef name = sources.getMemoryBuffer(sources.getMainFileID())->getBufferIdentifier();
  for (const mlir::AsmParserState::OperationDefinition &definition : state.getOpDefs()) {
    auto [line, column] = sources.getLineAndColumn(definition.loc.Start);
    places.ops[definition.op] = mlir::FileLineColLoc::get(&context, name, line, column);
  }
  // A region's first block that has no label is defined by the opening brace.
  for (const mlir::AsmParserState::BlockDefinition &each : state.getBlockDefs())
    if (llvm::SMRange label = each.definition.loc;
        label.isValid() && *label.Start.getPointer() == '^')
      places.labels[each.block].assign(label.Start.getPointer(), label.End.getPointer());
  return mlir::detail::constructContainerOpForParserIfNecessary<mlir::ModuleOp>(
      &block, &context, mlir::UnknownLoc::get(&context));
}

Result<mlir::OwningOpRef<mlir::ModuleOp>> parseMlir(std::string_view source, std::string_view name,
                                                    mlir::MLIRContext &context,
                                                    TextPlaces *places) {
  Diagnostics diagnostics(context, name);
  llvm::StringRef bytes = source;
  bytes.consume_front("\xEF\xBB\xBF");
  bool isText = !bytes.starts_with("ML\xEFR");
  if (isText) // The reader of bytecode does not recurse into regions.
    SPVRT_TRY(checkForParser(bytes, name));
  llvm::SourceMgr sources;
  // The lexer needs a terminator, which a view does not promise.
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(bytes, name), {});
  if (auto module = places && isText ? parseWithPlaces(sources, context, *places)
                                     : mlir::parseSourceFile<mlir::ModuleOp>(sources, &context))
    return module;
  return diagnostics.error();
}

Result<mlir::spirv::ModuleOp> findSpirvModule(mlir::Operation *root, std::string_view name) {
  llvm::SmallVector<mlir::spirv::ModuleOp, 1> found;
  root->walk<mlir::WalkOrder::PreOrder>([&](mlir::spirv::ModuleOp module) {
    found.push_back(module);
    return mlir::WalkResult::skip();
  });
  if (found.size() != 1)
    return Error{ErrorKind::InvalidInput, std::string(name) + ": error: it holds " +
                                              std::to_string(found.size()) +
                                              " 'spirv.module' ops, where one is needed"};
  return found.front();
}

/// The printer's own search for names is slow enough to be worth ruling out.
static bool mayHaveNames(mlir::Operation *root) {
  auto mayName = [](mlir::Location location) {
    return !mlir::isa<mlir::UnknownLoc, mlir::FileLineColLoc>(location);
  };
  return root
      ->walk<mlir::WalkOrder::PreOrder>([&](mlir::Block *block) {
        bool found =
            llvm::any_of(block->getArguments(),
                         [&](auto each) { return mayName(each.getLoc()); }) ||
            llvm::any_of(*block, [&](mlir::Operation &op) { return mayName(op.getLoc()); });
        return found ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
      })
      .wasInterrupted();
}

std::string printMlir(mlir::Operation *op, bool withLocations) {
  // Without printed locations, ops would get places in the text, which must not pass for lines.
  bool hasStrings = op->walk<mlir::WalkOrder::PreOrder>([](mlir::Operation *each) {
                        if (dialect::hasName(each, "spirv.x.String"))
                          return mlir::WalkResult::interrupt();
                        return mlir::isa<mlir::spirv::FuncOp>(each) ? mlir::WalkResult::skip()
                                                                    : mlir::WalkResult::advance();
                      }).wasInterrupted();
  std::string text;
  llvm::raw_string_ostream out(text);
  out.SetBufferSize(1 << 16); // The printer writes a few bytes at a time.
  op->print(out, mlir::OpPrintingFlags()
                     .assumeVerified()
                     .printNameLocAsPrefix(mayHaveNames(op))
                     .enableDebugInfo(withLocations || hasStrings));
  out.SetUnbuffered();
  if (!text.ends_with('\n'))
    text += '\n';
  return text;
}

} // namespace spvrt

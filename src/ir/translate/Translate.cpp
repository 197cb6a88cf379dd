#include "spvrt/Translate.h"

#include "ir/deserialize/Deserialize.h"
#include "ir/dialect/Erase.h"
#include "ir/translate/KeptContext.h"
#include "ir/translate/Text.h"
#include "ir/upstream/Upstream.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/ScopeExit.h"

namespace spvrt {

namespace spirv = mlir::spirv;

namespace {

Result<Exported> lowerAndSerialize(mlir::ModuleOp root, std::string_view name,
                                   std::vector<mlir::Operation *> *origins = nullptr) {
  // Upstream's conversion leaves the gpu.module beside the spirv.module that it made from it.
  Result<spirv::ModuleOp> module = findSpirvModule(root, name);
  bool needsLowering = !module;
  if (needsLowering) {
    Diagnostics diagnostics(*root.getContext(), name);
    if (mlir::failed(lowerToSpirv(root)))
      return diagnostics.error();
    module = findSpirvModule(root, name);
    // Not the root, where host code may still name the kernel.
    if (module && mlir::failed(mlir::verify(*module)))
      return diagnostics.error();
  }
  if (!module)
    return module.error();
  Result<Words> words = serialize(*module, origins);
  if (words)
    return Exported{.words = std::move(*words), .wasLowered = needsLowering};
  if (!words.error().message.starts_with(std::string(name) + ":"))
    return Error{words.error().kind, std::string(name) + ": " + words.error().message};
  return words.error();
}

/// Import and export share no context, so that the text has to hold everything.
thread_local KeptContext forImport, forExport;

Result<std::string> importWith(mlir::MLIRContext &context, WordSpan words,
                               const ImportOptions &options,
                               llvm::SmallVectorImpl<spirv::StructType> &structs) {
  Result<mlir::OwningOpRef<spirv::ModuleOp>> module = options.upstream
                                                          ? upstream::deserialize(words, context)
                                                          : deserialize(words, context, structs);
  if (!module)
    return module.error();
  llvm::scope_exit erase([&] { eraseTree(module->release()); });
  Diagnostics diagnostics(context, "the imported MLIR");
  if (mlir::failed(mlir::verify(**module)))
    return diagnostics.error();
  if (!options.bytecode)
    return printMlir(**module);

  std::string bytes;
  llvm::raw_string_ostream out(bytes);
  if (mlir::failed(mlir::writeBytecodeToFile(**module, out)))
    return diagnostics.error();
  return bytes;
}

/// Nothing unless `mlir` holds a `spirv.module` that can be exported, and no op of another dialect.
/// Attributes that are named after another dialect are not verified, as export ignores them.
std::optional<Words> exportWith(mlir::MLIRContext &context, std::string_view mlir,
                                std::string_view name) {
  Result<mlir::OwningOpRef<mlir::ModuleOp>> root = parseMlir(mlir, name, context);
  if (!root)
    return std::nullopt;
  llvm::scope_exit erase([&] { eraseTree(root->release()); });
  Result<spirv::ModuleOp> module = findSpirvModule(**root, name);
  Result<Words> words = module ? serialize(*module) : module.error();
  return words ? std::optional(std::move(*words)) : std::nullopt;
}

} // namespace

Result<std::string> importModule(WordSpan words, const ImportOptions &options) {
  std::unique_ptr<Context> context = forImport.take();
  llvm::SmallVector<spirv::StructType, 16> structs;
  Result<std::string> mlir = importWith(*context, words, options, structs);
  if (mlir)
    forImport.giveBack(std::move(context), structs, mlir->size() + words.size_bytes());
  return mlir;
}

Result<Exported> exportInDetail(std::string_view mlir, std::string_view name) {
  std::unique_ptr<Context> kept = forExport.take();
  if (std::optional<Words> words = exportWith(*kept, mlir, name)) {
    llvm::SmallVector<spirv::StructType> structs = structsNamedIn(mlir, *kept);
    forExport.giveBack(std::move(kept), structs, mlir.size());
    return Exported{std::move(*words)};
  }
  // It needs lowering, has an error, or redefines a struct that an earlier text left behind.
  kept.reset();
  Context context;
  Result<mlir::OwningOpRef<mlir::ModuleOp>> root = parseMlir(mlir, name, context);
  if (!root)
    return root.error();
  llvm::scope_exit erase([&] { eraseTree(root->release()); });
  return lowerAndSerialize(**root, name);
}

Result<Words> exportModule(std::string_view mlir, std::string_view name) {
  Result<Exported> exported = exportInDetail(mlir, name);
  if (!exported)
    return exported.error();
  return std::move(exported->words);
}

Result<std::vector<MlirPlace>> locateInstructions(std::string_view mlir, std::string_view name) {
  Context context;
  TextPlaces inText;
  Result<mlir::OwningOpRef<mlir::ModuleOp>> root = parseMlir(mlir, name, context, &inText);
  if (!root)
    return root.error();
  llvm::scope_exit erase([&] { eraseTree(root->release()); });
  if (!findSpirvModule(**root, name))
    inText = TextPlaces(); // Lowering replaces the ops, and hands on their locations.
  std::vector<mlir::Operation *> origins;
  SPVRT_TRY(lowerAndSerialize(**root, name, &origins));

  std::vector<MlirPlace> places;
  for (mlir::Operation *op : origins) {
    MlirPlace &place = places.emplace_back(MlirPlace{.op = op->getName().getStringRef().str()});
    auto function = mlir::dyn_cast<spirv::FuncOp>(op);
    place.name = function ? "@" + function.getName().str() : inText.labels.lookup(op->getBlock());
    if (auto file =
            inText.ops.lookup_or(op, op->getLoc()->findInstanceOf<mlir::FileLineColLoc>())) {
      place.file = file.getFilename().str();
      place.line = file.getLine();
      place.column = file.getColumn();
    }
  }
  return places;
}

Result<std::string> liftModule(std::string_view mlir, std::string_view name,
                               const LiftOptions &options) {
  Context context;
  Result<mlir::OwningOpRef<mlir::ModuleOp>> root = parseMlir(mlir, name, context);
  if (!root)
    return root.error();
  Diagnostics diagnostics(context, name);
  if (mlir::failed(liftToScf(**root)))
    return diagnostics.error();
  if (options.raise)
    raiseOps(**root);
  if (mlir::failed(mlir::verify(**root)))
    return diagnostics.error();
  return printMlir(**root);
}

} // namespace spvrt

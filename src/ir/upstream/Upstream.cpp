#include "ir/upstream/Upstream.h"

#include "ir/deserialize/Deserialize.h"
#include "ir/dialect/Attributes.h"
#include "ir/dialect/ExtensionOps.h"
#include "ir/upstream/Demote.h"
#include "ir/upstream/Rewrites.h"
#include "spvrt/Spirv.h"
#include "support/Text.h"

#include "mlir/Target/SPIRV/Serialization.h"
#include "llvm/ADT/SetVector.h"

namespace spvrt::upstream {
namespace {

namespace spirv = mlir::spirv;
using mlir::Operation;

/// Each rewrite starts from a binary, where the editor knows the ids of all instructions.
Result<Words> rewrite(WordSpan original) {
  Words words(original.begin(), original.end());
  for (auto *step : {dropDebugInformation, computeConstants, simplifyInstructions,
                     useStorageBuffers, sortDeclarations, leaveBlocksImplied}) {
    Result<binary::Module> module = binary::Module::parse(words);
    if (!module)
      return module.error();
    edit::Editor editor(*module);
    step(editor);
    words = editor.words();
  }
  return words;
}

/// Takes away what only serves to export the same program, and lists what is left of our own.
class Stripper {
public:
  void strip(Operation *op) {
    for (llvm::StringRef name :
         {dialect::kFormatAttr, dialect::kNameAttr, dialect::kUnnamedAttr, dialect::kLengthTypeAttr,
          dialect::kControlAttr, dialect::kExitsAttr, dialect::kMadeUpAttr})
      op->removeDiscardableAttr(name);
    stripAnnotations(op->removeDiscardableAttr(dialect::kAnnotationsAttr));
    if (auto function = mlir::dyn_cast<spirv::FuncOp>(op))
      for (unsigned index = 0; index < function.getNumArguments(); ++index)
        stripAnnotations(function.removeArgAttr(index, dialect::kAnnotationsAttr), true);
    if (op->hasAttr(dialect::kInitializerAttr))
      missing.insert("an initializer of a global variable");

    llvm::StringRef name = op->getName().getStringRef();
    if (llvm::is_contained({dialect::kDeclareOp, dialect::kPhiOp, dialect::kAnnotateOp,
                            dialect::kLabelOp, dialect::kContinueOp},
                           name)) {
      for (mlir::NamedAttribute attr : op->getAttrs())
        if (std::optional<uint32_t> decoration = dialect::decorationOfAttribute(attr.getName()))
          addDecoration(binary::operandKind("Decoration").find(*decoration)->name);
      op->erase();
    } else if (dialect::GrammarOp instruction = dialect::findExtensionOp(name)) {
      addInstruction(op, instruction);
    } else if (name == dialect::kRecallOp) {
      missing.insert("unreachable code that uses a value which does not dominate it");
    }
  }

  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> missing;

private:
  /// Without RelaxedPrecision a value is only more exact.
  void addDecoration(llvm::StringRef name) {
    if (name != "RelaxedPrecision")
      missing.insert(("the decoration " + name + " where this module has it").str());
  }

  /// How a parameter aliases is also in upstream's own attribute, which says that it may.
  void stripAnnotations(mlir::Attribute annotations, bool isParameter = false) {
    if (!annotations)
      return;
    for (auto entry : mlir::cast<mlir::ArrayAttr>(annotations).getAsRange<mlir::ArrayAttr>()) {
      auto names =
          llvm::make_filter_range(llvm::drop_begin(entry), llvm::IsaPred<mlir::StringAttr>);
      llvm::StringRef name =
          names.empty() ? "of a group" : mlir::cast<mlir::StringAttr>(*names.begin()).getValue();
      if (mlir::cast<mlir::StringAttr>(entry[0]) != "Name" &&
          !(isParameter &&
            llvm::is_contained({"Aliased", "AliasedPointer", "Restrict", "RestrictPointer"}, name)))
        addDecoration(name);
    }
  }

  void addInstruction(Operation *op, dialect::GrammarOp instruction) {
    std::string name(instruction.spec->name);
    auto opcode = spv::Op(instruction.spec->opcode);
    auto args = op->getAttrOfType<mlir::ArrayAttr>(dialect::kArgsAttr);
    if (instruction.isExtended())
      missing.insert(std::string(instruction.set->name) + " " + name);
    else if (opcode == spv::Op::OpExtInstImport) // Upstream imports the sets that its ops are from.
      op->erase();
    else if (opcode == spv::Op::OpCapability || opcode == spv::Op::OpExtension)
      missing.insert("Op" + name + " " + mlir::cast<mlir::StringAttr>(args[0]).str());
    else if (opcode != spv::Op::OpString)
      missing.insert("Op" + name);
  }
};

/// Upstream's serializer gets a copy, as it replaces the results of regions.
Result<Words> serializeCopy(spirv::ModuleOp module) {
  std::string objection;
  mlir::ScopedDiagnosticHandler handler(module.getContext(), [&](mlir::Diagnostic &diagnostic) {
    if (objection.empty())
      objection = diagnostic.str();
  });
  mlir::OwningOpRef<spirv::ModuleOp> copy = module.clone();
  llvm::SmallVector<uint32_t> binary;
  if (mlir::failed(spirv::serialize(*copy, binary)))
    return Error{ErrorKind::Unsupported, "upstream's serializer refuses the module: " + std::string(trim(objection))};
  return Words(binary.begin(), binary.end());
}

} // namespace

Result<mlir::OwningOpRef<spirv::ModuleOp>> deserialize(WordSpan words, mlir::MLIRContext &context) {
  Result<Words> rewritten = rewrite(words);
  if (!rewritten)
    return rewritten.error();
  llvm::SmallVector<spirv::StructType> structs;
  auto module = spvrt::deserialize(*rewritten, context, structs, TypeIdentity::Structural);
  if (!module)
    return module;

  Stripper stripper;
  (*module)->walk([&](Operation *op) { stripper.strip(op); });
  if (!stripper.missing.empty())
    return Error{ErrorKind::Unsupported,
                 "upstream's dialect lacks these, or the forms that they have here: " +
                     llvm::join(stripper.missing, ", ")};

  Result<Words> serialized = serializeCopy(**module);
  if (!serialized)
    return serialized.error();
  if (findViolation(*serialized, {.env = universalEnvFor((*serialized)[1]), .scalarBlockLayout = true}))
    for (spirv::FuncOp function : (*module)->getOps<spirv::FuncOp>())
      if (!function.isExternal())
        demoteToVariables(function);
  return module;
}

} // namespace spvrt::upstream

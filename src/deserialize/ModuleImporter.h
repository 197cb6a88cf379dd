#pragma once

#include "binary/Module.h"
#include "dialect/Attributes.h"
#include "dialect/Errors.h"
#include "dialect/ExtensionOps.h"
#include "dialect/UpstreamOps.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/PagedVector.h"
#include "llvm/ADT/StringSet.h"

namespace spvrt::importer {

using binary::Id;
using binary::Instruction;
using dialect::Failure;
namespace spirv = mlir::spirv;

/// What is known about an id that is not local to a function.
struct Global {
  /// For a type, itself. No two ids have the same MLIR type.
  mlir::Type type;
  /// For a stand-in that repeats an array type: that array, which structs show in its place.
  mlir::Type twin;
  /// For a type: how deep it nests.
  uint32_t depth = 0;
  /// How many types the text of a type spells out, or how many numbers that of a constant.
  uint64_t weight = 0;
  /// For a constant that `spirv.Constant` can hold, its value; `unit` for OpUndef.
  mlir::Attribute constant;
  mlir::StringAttr symbol;
  /// The op that defines the symbol.
  mlir::Operation *op = nullptr;
};

/// The operands of a `spirv.x.*` op.
struct Operands {
  llvm::SmallVector<mlir::Attribute> args;
  llvm::SmallVector<mlir::Value> values;
};

/// Gives the SSA value of an id, or null to have it named by an attribute.
using ValueLookup = llvm::function_ref<mlir::Value(Id)>;

/// Imports everything outside function bodies. Each group of methods has a file of its own.
class ModuleImporter {
public:
  ModuleImporter(const binary::Module &source, mlir::MLIRContext &context);

  // Deserialize.cpp
  mlir::OwningOpRef<spirv::ModuleOp> run();
  [[noreturn]] void fail(const Instruction &at, const llvm::Twine &message,
                         ErrorKind kind = ErrorKind::InvalidInput) const;
  const Instruction &definition(Id id) const { return *source.definition(id); }
  bool isUsed(Id id) const { return uses[id] != 0; }
  bool isLocal(Id id) const { return local[id]; }
  /// The OpLine in force at an instruction, as a location.
  mlir::Location locationOf(const Instruction &instruction) const;
  bool hasLine(const Instruction &instruction) const;
  /// Whether upstream's verifier accepts an op. Nothing is reported.
  bool verifies(mlir::Operation *op) const;

  // Types.cpp
  mlir::Type typeOf(Id id, const Instruction &user) const;

  // Constants.cpp
  /// A number of the type `type` as an attribute, or null if no builtin one gives the same words.
  mlir::TypedAttr number(mlir::Type type, WordSpan words);
  /// The value of a plain 32-bit unsigned constant.
  std::optional<uint32_t> unsignedConstant(Id id) const;

  // Annotations.cpp
  bool isAnnotated(Id id) const { return !annotationsOf(id).empty(); }
  /// The first debug name of an id.
  std::optional<llvm::StringRef> nameOf(Id id) const;
  /// The attributes for an id's names and decorations. `implied` is the symbol or identifier that
  /// already spells a name. With `prefixedOnly`, upstream's attributes are not used.
  mlir::NamedAttrList annotationAttrs(Id id, llvm::StringRef implied = {},
                                      bool prefixedOnly = false);
  void annotate(mlir::Operation *op, Id id, llvm::StringRef implied = {});

  // Operands.cpp
  /// The symbol of an id, chosen at the first call.
  mlir::StringAttr symbolOf(Id id);
  /// Names a type, a constant or a symbol.
  mlir::Attribute reference(Id id, const Instruction &user);
  mlir::Attribute literal(const Instruction &instruction, size_t operand);
  /// Translates the operands from `first` on.
  Operands operandsOf(const Instruction &instruction, size_t first, ValueLookup valueOf = {});
  /// The instruction that an op stands for: an extended one where its name can imply the set.
  dialect::GrammarOp identify(const Instruction &instruction) const;
  /// A `spirv.x.*` op with the operands of `instruction`, not yet created.
  mlir::OperationState extensionState(const Instruction &instruction, ValueLookup valueOf = {});
  mlir::OperationName opNameOf(const dialect::UpstreamOp &upstream);

  // Function.cpp
  void importFunction(const Instruction *&instruction);

  const binary::Module &source;
  mlir::MLIRContext *context;
  /// Inserts at the end of the module.
  mlir::OpBuilder builder;
  /// In pages, because most ids are local, and a small module may have a large bound.
  llvm::PagedVector<Global, 64> globals;
  /// What `verifies` said about an op without attributes: its name, then result and operand types.
  llvm::DenseMap<std::tuple<const void *, mlir::Type, mlir::Type, mlir::Type, mlir::Type>, bool>
      accepted;
  /// How many values the edges and regions of all functions pass on.
  size_t passedValues = 0;

private:
  // Deserialize.cpp
  void scan();

  // Preamble.cpp
  mlir::OwningOpRef<spirv::ModuleOp> createModule();
  void importPreamble(const Instruction &instruction);
  bool importEntryPoint(const Instruction &instruction);
  bool importExecutionMode(const Instruction &instruction);

  // Globals.cpp
  void importDeclaration(const Instruction &instruction);
  bool importVariable(const Instruction &instruction);
  /// Creates the `spirv.x.*` op of a module-level instruction, a symbol if it has a result.
  mlir::Operation *importGeneric(const Instruction &instruction);
  mlir::Operation *declare(const Instruction &instruction, mlir::Attribute subject);
  void define(Id id, mlir::Operation *op);
  /// Whether the next instruction holds further operands of this one.
  bool isContinued(const Instruction &instruction) const;

  // Types.cpp
  void importType(const Instruction &instruction);
  void importForwardPointer(const Instruction &instruction);
  mlir::Type naturalType(const Instruction &instruction);
  mlir::Type arrayType(const Instruction &instruction, mlir::Type element);
  mlir::Type imageType(const Instruction &instruction);
  mlir::Type cooperativeMatrixType(const Instruction &instruction);
  bool importStruct(const Instruction &instruction);
  mlir::Type standIn(const Instruction &instruction);
  std::string identifierOf(const Instruction &instruction);

  // Constants.cpp
  void importConstant(const Instruction &instruction);
  mlir::Attribute plainConstant(const Instruction &instruction, mlir::Type type);
  bool importSpecConstant(const Instruction &instruction, mlir::Type type);

  // Annotations.cpp
  /// An instruction that names or decorates an id, and the operand where it does.
  struct Annotation {
    const Instruction *instruction;
    uint32_t operand;
  };
  bool collectAnnotation(const Instruction &instruction);
  llvm::ArrayRef<Annotation> annotationsOf(Id id) const;
  /// Forgets the annotations that a type holds by itself.
  void consume(Id id, llvm::function_ref<bool(const Instruction &)> held);
  mlir::ArrayAttr memberNames(Id id);

  /// How many operands name each id.
  std::vector<uint32_t> uses;
  std::vector<bool> local;
  /// For each instruction, the OpLine in force. Empty if the module has none.
  std::vector<const Instruction *> lines;
  std::vector<const Instruction *> preamble;
  llvm::DenseMap<Id, llvm::SmallVector<Annotation, 2>> annotations;
  /// Annotations may name what is declared after their target, so these get theirs last.
  llvm::SmallVector<std::tuple<mlir::Operation *, Id, llvm::StringRef>> unannotated;
  llvm::DenseSet<mlir::Type> takenTypes;
  llvm::DenseMap<std::pair<mlir::Attribute, mlir::Type>, mlir::Location> constantLines;
  llvm::DenseSet<std::pair<Id, uint32_t>> entryPoints;
  /// The names in use, each with the last suffix tried on it.
  llvm::StringMap<unsigned> symbols;
  llvm::StringMap<unsigned> identifiers;
  /// The first OpString of each text, and the first OpExtInstImport of each set.
  llvm::StringMap<Id> firstStrings;
  llvm::DenseMap<Id, const binary::InstructionSet *> firstImports;
  /// By the address of an InstructionSpec or an UpstreamOp.
  llvm::DenseMap<const void *, std::optional<mlir::OperationName>> opNames;
};

/// `base`, or `base` with a suffix if that is in `taken`; the result is added to it.
std::string uniqueName(llvm::StringMap<unsigned> &taken, llvm::StringRef base);

} // namespace spvrt::importer

#pragma once

#include "ir/deserialize/Deserialize.h"
#include "ir/deserialize/Verdicts.h"
#include "ir/dialect/Attributes.h"
#include "ir/dialect/Errors.h"
#include "ir/dialect/ExtensionOps.h"
#include "ir/dialect/UpstreamOps.h"
#include "spirv/binary/Module.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/PagedVector.h"
#include "llvm/ADT/SmallString.h"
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
  /// With `constant`: the first with the same type and value, which holds `hoisted` for all.
  Global *first = nullptr;
  /// Its value in the function that is the module's `hoistedIn`th.
  mlir::Value hoisted;
  uint32_t hoistedIn = 0;
};

/// How an instruction becomes upstream's op.
struct UpstreamForm {
  /// Null if it never does.
  const dialect::UpstreamOp *op = nullptr;
  std::optional<mlir::OperationName> name;
  /// With fewer operands, the op would print as text that does not parse.
  uint8_t leastOperands = 0;
  /// Whether upstream's verifier looks at nothing but types, attributes and constant indices.
  bool judgedBySignature = false;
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
  ModuleImporter(const binary::Module &source, mlir::MLIRContext &context,
                 llvm::SmallVectorImpl<spirv::StructType> &structs, TypeIdentity identity);

  // Deserialize.cpp
  mlir::OwningOpRef<spirv::ModuleOp> run();
  [[noreturn]] void fail(const Instruction &at, const llvm::Twine &message,
                         ErrorKind kind = ErrorKind::InvalidInput) const;
  const Instruction &definition(Id id) const { return *source.definition(id); }
  bool isUsed(Id id) const { return facts[id].uses != 0; }
  /// Whether it is a label that an extended instruction names.
  bool isTagged(Id id) const { return taggedLabels.contains(id); }
  bool isLocal(Id id) const { return facts[id].isLocal; }
  /// The OpLine in force at an instruction, as a location.
  mlir::Location locationOf(const Instruction &instruction) const {
    return hasLine(instruction) ? locationOfLine(instruction) : nowhere;
  }
  bool hasLine(const Instruction &instruction) const {
    return !lines.empty() && lines[&instruction - source.instructions().data()];
  }
  /// Whether upstream's verifier accepts an op. Nothing is reported.
  bool verifies(mlir::Operation *op) const;
  /// A name that is a string literal, as an attribute.
  mlir::StringAttr key(llvm::StringRef literal);

  /// Creates an op without attributes, in no block. Its own are set through `getProperties`, which
  /// unlike an op's builder leaves no dictionary behind in the context.
  template <typename Op>
  Op make(mlir::Location location, mlir::TypeRange types = {}, mlir::ValueRange operands = {},
          mlir::BlockRange successors = {}) {
    return mlir::cast<Op>(mlir::Operation::create(
        location, *mlir::RegisteredOperationName::lookup(mlir::TypeID::get<Op>(), context), types,
        operands, noAttrs, nullptr, successors, Op::template hasTrait<mlir::OpTrait::OneRegion>()));
  }

  // Types.cpp
  mlir::Type typeOf(Id id, const Instruction &user) const;

  // Constants.cpp
  /// A number of the type `type` as an attribute, or null if no builtin one gives the same words.
  mlir::TypedAttr number(mlir::Type type, WordSpan words);
  /// A signless 32-bit integer.
  mlir::IntegerAttr integer(uint32_t value);
  /// The value of a plain 32-bit unsigned constant.
  std::optional<uint32_t> unsignedConstant(Id id) const;

  /// What all constants of one type and value share, also those that the binary does not have.
  Global &firstConstant(mlir::Attribute value, mlir::Type type);

  // Annotations.cpp
  bool isAnnotated(Id id) const { return facts[id].annotationCount != 0; }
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

  // Instructions.cpp
  UpstreamForm upstreamFormOf(const binary::InstructionSpec &spec);

  // Function.cpp
  void importFunction(const Instruction *&instruction);
  bool isKernel() const;

  const binary::Module &source;
  mlir::MLIRContext *context;
  /// Inserts at the end of the module.
  mlir::OpBuilder builder;
  /// In pages, because most ids are local, and a small module may have a large bound.
  llvm::PagedVector<Global, 64> globals;
  mlir::Location nowhere;
  mlir::DictionaryAttr noAttrs;
  Verdicts verdicts;
  /// How many function bodies have been started.
  uint32_t functionCount = 0;
  /// How many values the edges and regions of all functions pass on.
  size_t passedValues = 0;

private:
  // Deserialize.cpp
  void scan();
  mlir::Location locationOfLine(const Instruction &instruction) const;

  // Operands.cpp
  /// Gives `out` a name that starts with the prefix of generated names, and is not in `taken`.
  void generateName(llvm::StringMap<unsigned, llvm::BumpPtrAllocator> &taken, llvm::StringRef stem,
                    llvm::SmallVectorImpl<char> &out) const;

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
  mlir::Type tensorType(const Instruction &instruction);
  bool importStruct(const Instruction &instruction);
  mlir::Type standIn(const Instruction &instruction);
  llvm::SmallString<48> identifierOf(const Instruction &instruction);

  // Graphs.cpp
  /// Replaces the generic ops of all graphs by upstream's, if those lose nothing.
  void raiseGraphs(spirv::ModuleOp module);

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
  /// Groups what has been collected by its target.
  void sortAnnotations();
  llvm::ArrayRef<Annotation> annotationsOf(Id id) const {
    return {annotations.data() + facts[id].firstAnnotation, facts[id].annotationCount};
  }
  /// Forgets the annotations that a type holds by itself.
  void consume(Id id, llvm::function_ref<bool(const Instruction &)> held);
  mlir::ArrayAttr memberNames(Id id);

  struct Facts {
    /// How many operands name the id.
    uint32_t uses : 30;
    uint32_t isPartOfAnnotatedType : 1;
    uint32_t isLocal : 1;
    uint32_t firstAnnotation;
    uint32_t annotationCount;
  };
  using Names = llvm::StringMap<unsigned, llvm::BumpPtrAllocator>;

  /// Gets each identified struct that is made.
  llvm::SmallVectorImpl<spirv::StructType> &structs;
  const TypeIdentity identity;
  std::vector<Facts> facts;
  llvm::DenseSet<Id> taggedLabels;
  mlir::ScopedDiagnosticHandler silence;
  /// For each instruction, the OpLine in force. Empty if the module has none.
  std::vector<const Instruction *> lines;
  mutable const Instruction *lastLine = nullptr;
  mutable mlir::LocationAttr lastLocation;
  llvm::SmallVector<const Instruction *, 16> preamble;
  llvm::SmallVector<Annotation, 64> annotations;
  /// Annotations may name what is declared after their target, so these get theirs last.
  llvm::SmallVector<std::tuple<mlir::Operation *, Id, llvm::StringRef>, 16> unannotated;
  llvm::SmallDenseSet<mlir::Type, 64> takenTypes;
  struct FirstConstant {
    Global *global;
    mlir::LocationAttr line;
  };
  llvm::SmallDenseMap<std::pair<mlir::Attribute, mlir::Type>, FirstConstant, 32> firstConstants;
  llvm::SpecificBumpPtrAllocator<Global> madeUpConstants;
  llvm::SmallDenseSet<std::pair<Id, uint32_t>> entryPoints;
  /// The names in use, each with the last suffix tried on it.
  Names symbols;
  Names identifiers;
  bool hasGraphs = false;
  /// Whether a name in the binary looks like a generated one.
  bool imitatesGenerated = false;
  /// The first OpString of each text, and the first OpExtInstImport of each set.
  llvm::StringMap<Id> firstStrings;
  llvm::SmallDenseMap<Id, const binary::InstructionSet *> firstImports;
  /// By the address of an InstructionSpec or an UpstreamOp.
  llvm::SmallDenseMap<const void *, std::optional<mlir::OperationName>, 16> opNames;
  llvm::SmallDenseMap<const binary::InstructionSpec *, UpstreamForm, 32> upstreamForms;
  std::array<mlir::IntegerAttr, 16> smallIntegers;
  llvm::SmallDenseMap<const char *, mlir::StringAttr, 32> keys;
};

/// `base`, or `base` with a suffix if that is in `taken`; the result is added to it.
template <typename Allocator>
std::string uniqueName(llvm::StringMap<unsigned, Allocator> &taken, llvm::StringRef base) {
  std::string name = base.str();
  while (!taken.try_emplace(name).second)
    name = (base + "_" + llvm::Twine(++taken[base])).str();
  return name;
}

} // namespace spvrt::importer

#pragma once

#include "ir/dialect/Attributes.h"
#include "ir/dialect/Errors.h"
#include "ir/dialect/ExtensionOps.h"
#include "ir/dialect/UpstreamOps.h"
#include "spirv/binary/Writer.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/ADT/MapVector.h"

#include <map>

namespace spvrt::exporter {

using binary::Id;
using dialect::Section;
namespace spirv = mlir::spirv;

/// The words of an instruction after its opcode.
using Operands = llvm::SmallVector<uint32_t, 12>;

/// Gives the id of an SSA value.
using IdLookup = llvm::function_ref<Id(mlir::Value)>;

/// What the name of an op stands for. All is null for an op that has code of its own.
struct Meaning {
  dialect::GrammarOp instruction;
  const dialect::UpstreamOp *upstream = nullptr;
  /// Whether it is upstream's op for a core instruction whose operands are just the op's.
  bool isPlain = false;
};

/// Exports everything outside function bodies. Each group of methods has a file of its own.
///
/// Types and constants are emitted when first needed, and everything else in the module's order.
class ModuleExporter {
public:
  explicit ModuleExporter(spirv::ModuleOp module)
      : module(module), current(module), nowhere(mlir::UnknownLoc::get(module.getContext())) {}

  // Serialize.cpp
  Words run();
  /// Fails at the op that is being exported.
  [[noreturn]] void fail(const llvm::Twine &message) const;
  Id freshId();
  /// The id of a block that begins with this `spirv.x.label`, if with any.
  Id labelId(mlir::Operation *marker);
  void emit(Section section, spv::Op opcode, llvm::ArrayRef<uint32_t> operands);
  /// Emits OpLine or OpNoLine if the next instruction of a section needs one.
  void setLine(Section section, mlir::Location location);
  /// The end of a block ends the line in force.
  void endBlock(Section section) { lines[static_cast<size_t>(section)] = {}; }

  // Types.cpp
  Id typeId(mlir::Type type);

  // Constants.cpp
  /// `unit` is an undefined value.
  Id constantId(mlir::Attribute value, mlir::Type type);
  Id replicatedConstantId(mlir::Attribute value, mlir::Type type);
  Id unsignedId(uint32_t value, mlir::Type type = {});
  void appendNumber(Operands &out, mlir::Attribute value) const;

  // Annotations.cpp
  /// Emits the names and decorations in `attrs`. `implied` is the target's symbol or identifier.
  /// Call it before a declaration is emitted: constants that a decoration names must precede it.
  void annotate(Id target, mlir::DictionaryAttr attrs, llvm::StringRef implied = {});

  // Operands.cpp
  /// The id of a type, a constant or a symbol.
  Id reference(mlir::Attribute attr);
  /// Appends operands by their grammar. Each `unit` in `args`, and each operand after the last of
  /// them, is the next of `values`.
  void appendOperands(Operands &out, std::span<const binary::OperandSpec> specs,
                      llvm::ArrayRef<mlir::Attribute> args, mlir::ValueRange values = {},
                      IdLookup idOf = {});

  // Instructions.cpp
  const Meaning &meaningOf(mlir::Operation *op);
  /// Appends the operands of an op that stands for one instruction, and returns its opcode.
  spv::Op appendInstruction(Operands &out, mlir::Operation *op, IdLookup idOf);
  llvm::ArrayRef<mlir::Attribute> argsOf(mlir::Operation *op,
                                         llvm::StringRef name = dialect::kArgsAttr) const;

  // Globals.cpp
  Id symbolId(mlir::StringAttr name);
  struct TaggedLabel {
    Id id = 0;
    mlir::Operation *user = nullptr;
    bool isPlaced = false;
  };
  /// The blocks that non-semantic instructions name, by the tags of their `spirv.x.label`.
  llvm::MapVector<mlir::Attribute, TaggedLabel> taggedLabels;
  /// What OpExtInstImport calls the set with this id.
  llvm::StringRef importName(Id id) const;
  Id importId(const binary::InstructionSet &set);

  // Function.cpp
  void exportFunction(spirv::FuncOp function);

  /// The attribute `name` of `op`, which must be there.
  template <typename Attr>
  Attr required(mlir::Operation *op, llvm::StringRef name) const {
    auto attr = op->getAttrOfType<Attr>(name);
    if (!attr)
      fail("needs the attribute '" + name + "'");
    return attr;
  }

  spirv::ModuleOp module;
  /// The op that errors are about.
  mlir::Operation *current;
  mlir::Location nowhere;
  /// The header's version word.
  uint32_t version = 0;
  /// If set before `run`, gets the op that each instruction was emitted for.
  std::vector<mlir::Operation *> *origins = nullptr;

private:
  static constexpr size_t kSections = static_cast<size_t>(Section::Graphs) + 1;

  struct Symbol {
    mlir::Operation *op = nullptr;
    Id id = 0;
    bool emitted = false;
  };

  /// Counts the nesting of declarations that are emitted on demand.
  class Nesting {
  public:
    explicit Nesting(ModuleExporter &exporter);
    Nesting(const Nesting &) = delete;
    Nesting &operator=(const Nesting &) = delete;
    ~Nesting() { --depth; }

  private:
    unsigned &depth;
  };

  // Serialize.cpp
  void exportHeader();
  /// The operands of the OpLine for a location; all 0 if it is none.
  std::array<uint32_t, 3> lineOf(mlir::Location location);
  Words assemble();

  // Globals.cpp
  void index(mlir::Operation *op);
  void exportGlobal(mlir::Operation *op);
  void exportUpstreamSymbol(mlir::Operation *op, Id id);
  bool staysAfterFunctions(mlir::Operation *op);
  void exportGeneric(mlir::Operation *op, Id id);
  /// Emits a type or a constant unless one with the same words and `stride` is there. `operands`
  /// lacks the result id, which goes at `resultAt`.
  Id declare(spv::Op opcode, Operands operands, size_t resultAt, mlir::Operation *declaration,
             uint32_t stride = 0);
  /// Gives a new type or constant what its `spirv.x.declare` holds, and emits it.
  void emitDeclaration(spv::Op opcode, const Operands &operands, Id id,
                       mlir::Operation *declaration, llvm::StringRef implied = {});
  /// The `spirv.x.declare` of a type, or null.
  mlir::Operation *declarationOf(mlir::Type type) const { return typeDeclarations.lookup(type); }

  // Types.cpp
  Id exportType(mlir::Type type);
  Id exportArray(mlir::Type type, mlir::Type element, std::optional<uint32_t> length,
                 uint32_t stride);
  Id exportStruct(spirv::StructType type);
  void decorateStruct(spirv::StructType type, Id id);
  Id exportTensor(spirv::TensorArmType type);
  void markAsBlock(spirv::PointerType pointer);
  void markAddressedBlocks();

  // Graphs.cpp
  void exportGraphEntryPoint(spirv::GraphEntryPointARMOp entry);
  void exportGraph(spirv::GraphARMOp graph, Id id);

  // Constants.cpp
  Id exportConstant(mlir::Attribute value, mlir::Type type, mlir::Operation *declaration);
  Id denseId(mlir::DenseElementsAttr values, mlir::Type type, size_t &next,
             mlir::Operation *declaration);

  // Annotations.cpp
  void decorate(Id target, std::optional<uint32_t> member, uint32_t decoration,
                mlir::Attribute value);
  void exportAnnotation(Id target, mlir::Attribute entry);
  void exportGroupUses();
  /// Emits the decorations that are a variable's own attributes.
  void decorateVariable(Id target, spirv::GlobalVariableOp variable);
  bool isOwnAttribute(llvm::StringRef name) const;

  std::array<llvm::SmallVector<uint32_t, 128>, kSections> sections;
  std::array<std::vector<mlir::Operation *>, kSections> sectionOrigins;
  std::array<std::array<uint32_t, 3>, kSections> lines{};
  bool isImported = false;
  Id bound = 1;
  size_t wordCount = binary::kHeaderSize;
  unsigned depth = 0;
  /// Whether declarations now follow a function, and must stay after it.
  bool pastFunction = false;

  llvm::SmallDenseMap<mlir::StringAttr, Symbol, 32> symbols;
  /// The first `spirv.x.String` with each text.
  llvm::DenseMap<mlir::StringAttr, mlir::StringAttr> strings;
  llvm::SmallDenseMap<Id, llvm::StringRef> importNames;
  llvm::SmallDenseMap<const binary::InstructionSet *, Id> imports;
  /// The `spirv.x.declare` of each subject.
  llvm::SmallDenseMap<mlir::Type, mlir::Operation *, 16> typeDeclarations;
  llvm::DenseMap<mlir::Attribute, mlir::Operation *> constantDeclarations;
  llvm::SmallDenseMap<mlir::Type, Id, 64> types;
  llvm::SmallDenseMap<std::pair<mlir::Attribute, mlir::Type>, Id, 32> constants;
  llvm::StringMap<Id, llvm::BumpPtrAllocator> declared{48};
  llvm::SmallDenseMap<mlir::OperationName, Meaning, 32> meanings;
  /// Structs whose members are being emitted, and pointers to them that are declared ahead.
  llvm::SmallDenseMap<mlir::Type, llvm::SmallVector<spirv::PointerType, 1>, 8> openStructs;
  /// The ids and decorations of attributes. A pass can bring two of one kind to the same value.
  llvm::SmallDenseSet<std::pair<Id, uint32_t>, 32> decorated;
  /// By instruction number and group, then by position: the targets of a decoration group.
  std::map<std::tuple<int64_t, Id, spv::Op>, std::multimap<int64_t, Operands>> groupUses;
};

/// The opcode of a core instruction that an older grammar may lack.
spv::Op opcodeNamed(const ModuleExporter &exporter, llvm::StringRef name);

inline void appendString(Operands &out, llvm::StringRef text) {
  size_t start = out.size();
  out.resize(start + text.size() / 4 + 1);
  llvm::copy(text, reinterpret_cast<char *>(&out[start]));
}

template <typename Enum>
constexpr uint32_t word(Enum value) {
  return static_cast<uint32_t>(value);
}

} // namespace spvrt::exporter

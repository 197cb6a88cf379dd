#pragma once

#include "model/scalar/Program.h"
#include "model/view/Layout.h"

#include <deque>
#include <memory>
#include <unordered_map>

namespace spvrt::cfg {
struct Function;
}

namespace spvrt::scalar {

using binary::Instruction;
using binary::Trait;
using spv::Decoration;
using spv::StorageClass;
using Values = std::vector<Value>;

/// Whether it is of the extended instruction set of that name.
inline bool isOfSet(const model::Module &module, const Instruction &instruction,
                    std::string_view set) {
  return instruction.isExtInst() && module[instruction.operand(0)].string(0) == set;
}

inline Values joined(Values first, const Values &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// A pointer, as far as lowering can follow it.
struct Pointer {
  enum class Kind : uint8_t { Cells, Input, SharedOutput, Memory, Texel };
  Kind kind = Kind::Memory;
  Id variable = 0, rootType = 0;
  Values path;
  /// What it points to. Its offset is not used.
  model::Part part;
  /// What must hold when it is accessed.
  Values bounds;
  bool isCoherent = false, isVolatile = false, isRelaxed = false;

  /// Cells, or the slots of a stage variable: the first, and the triples of Op::Get.
  uint32_t first = 0;
  Values dimensions;
  /// The component of the cooperative matrix that it points into.
  Value component = kNone;
  const model::StageVariable *stage = nullptr;

  uint32_t memory = kNone;
  /// The index of the descriptor, or of the vertex; and the offset, or the texel.
  Value descriptor = kNone, offset = kNone;
  /// The next index picks a descriptor or a vertex.
  bool isOutermost = false;
  bool hasExplicitLayout = false;
};

/// A table by id. An entry point may use few of its module's ids, and pays only for those.
template <typename T>
class ById {
public:
  explicit ById(Id bound) : pages(bound / kPage + 1) {}
  T &operator[](Id id) {
    std::unique_ptr<std::array<T, kPage>> &page = pages[id / kPage];
    if (!page)
      page = std::make_unique<std::array<T, kPage>>();
    return (*page)[id % kPage];
  }

private:
  static constexpr Id kPage = 128;
  std::vector<std::unique_ptr<std::array<T, kPage>>> pages;
};

/// Makes the scalar form of one entry point. Its parts are in the files beside this one.
class Lowering : public Builder {
public:
  Lowering(const model::Entry &entry, const Choices &choices);
  ~Lowering() override;
  Program run();

  Value constant(Width width, uint64_t bits) override;
  Value apply(Arithmetic op, Width width, std::span<const Value> operands) override;
  Width widthOf(Value value) const override { return program.operations[value].width; }

private:
  // Lowering.cpp: operations and results

  Value emit(Operation operation, std::span<const Value> operands = {});
  Value emit(Operation operation, std::initializer_list<Value> operands) {
    return emit(operation, std::span(operands));
  }
  /// A value as the current block can use it.
  Value reach(Value value);
  Value word(uint64_t number) { return constant(32, number); }
  std::optional<uint64_t> bitsOf(Value value) const;
  void require(Requirement requirement, Value condition);
  void spend(size_t operations);
  void relax(std::span<Value> scalars);
  /// The scalars of any result. A pointer becomes its address.
  const Values &valuesOf(Id id);
  Value valueOf(Id id) { return valuesOf(id).front(); }
  void define(const Instruction &instruction, Values scalars);
  void define(Id id, Pointer pointer);
  void copy(Id from, Id to);

  // Types.cpp: types and constants

  /// The width of each scalar of a value. Throws NeedsSpecialization.
  const std::vector<Width> &shapeOf(Id type);
  bool isComposite(Id type) const;
  /// Whether it is a cooperative matrix that counts as a composite.
  bool isSpread(Id type) const;
  /// Of a composite. Throws NeedsSpecialization.
  uint32_t countOf(Id type);
  /// How many scalars come before a part.
  uint32_t scalarsBefore(Id type, uint32_t part);
  /// Of an array, a vector or a matrix.
  Value lengthOf(Id type);
  bool hasFixedSize(Id type);
  /// Whether a type holds no cooperative matrix, and no float with an encoding of its own.
  bool isPlain(Id type) const;
  /// Adds words that do not depend on ids, and the constants that the type takes.
  void describe(Id type, std::string &text, Values &parameters);
  void lowerConstant(const Instruction &instruction);
  Values fill(Id type, bool isZero);

  // Control.cpp: blocks and calls

  struct Body;
  const Body &bodyOf(Id function);
  /// Goes on in a new block after the function's, with its result.
  Values inlineCall(Id function);
  void lowerBlock(const Body &body, uint32_t index);
  void lowerTerminator(const Body &body, uint32_t index);
  void openBlock();
  uint32_t addCells(Id type);
  Values takePhis(uint32_t first, Id type);

  // Variables.cpp: where variables live

  Pointer declare(Id variable);
  Pointer declareCells(Id variable, Pointer pointer);
  Pointer declareMemory(Id variable, Pointer pointer);
  uint32_t findMemory(const Memory &memory);
  static uint64_t keyOf(const model::Slot &slot);

  // Pointers.cpp: access chains

  /// Any pointer, also one that is a value.
  Pointer pointerOf(Id id);
  Pointer atAddress(Value address, Id type);
  void lowerAccessChain(const Instruction &instruction);
  void step(Pointer &pointer, Value index);
  void advance(Pointer &pointer, Value index, Value stride);
  Value strideOf(const Pointer &pointer);
  Value offsetOf(const Pointer &pointer, uint32_t member);
  Value packedSizeOf(Id type);
  Value addressOf(const Pointer &pointer, uint32_t size);
  Value bitsOfPointer(Id id);
  /// Adds the size of a variable in workgroup memory, for an access whose extent is not known.
  void addExtent(const Pointer &pointer, Values &operands);
  Value arrayLength(const Pointer &array);

  // Accesses.cpp: loads and stores

  void forEachScalar(const Pointer &pointer, const std::function<void(const Pointer &)> &visit);
  Value pickSlot(const Pointer &pointer, uint32_t slot, size_t dimension,
                 const std::function<Value(const model::Slot &)> &make);
  /// The Address of each scalar.
  Values addressesOf(const Pointer &pointer);
  /// Checks an access, whose memory operands start at `operands`. Returns Op::Load's immediate.
  uint64_t begin(Pointer &pointer, size_t operands);
  /// Applies the RelaxedPrecision of the members of a type.
  void relaxMembers(Id type, std::span<Value> scalars);
  Values load(Pointer pointer, Id operand, size_t operands = SIZE_MAX);
  void store(Pointer pointer, Id operand, const Values &scalars, size_t operands = SIZE_MAX);
  Access &record(const Pointer &pointer, Id operand, bool reads, bool writes);

  // Instructions.cpp and Composites.cpp: what each instruction means

  void lowerInstruction(const Instruction &instruction);
  void lowerSplit(const Instruction &instruction);
  /// `op` and `first` are the instruction's, or those within OpSpecConstantOp.
  std::optional<Values> lowerPure(const Instruction &instruction, spv::Op op, size_t first);
  std::optional<Values> lowerComposite(const Instruction &instruction, spv::Op op, size_t first);
  std::optional<Values> lowerComponents(const Instruction &instruction, spv::Op op, size_t first);
  std::optional<Values> lowerProduct(const Instruction &instruction, spv::Op op);
  std::optional<Values> lowerWide(const Instruction &instruction, spv::Op op);
  Values regroup(const Values &scalars, Width width);
  void requireNoWrap(Arithmetic op, std::span<const Value> operands);

  // Formulas.cpp: what `Choices::expands` spells out

  std::optional<Values> lowerFormula(const Instruction &instruction);
  std::optional<Values> lowerGeometry(const Instruction &instruction);
  Values lowerIntegerDot(const Instruction &instruction);
  Value dot(const Values &left, const Values &right);
  /// That of a square matrix, without the rows and the columns whose bits are set.
  Value determinant(const Values &matrix, uint32_t size, uint32_t rows, uint32_t columns);

  // Calls.cpp: the instructions that stay whole

  struct Arguments;
  Values lowerCall(const Instruction &instruction);
  void addArgument(Arguments &arguments, size_t operand);
  void addPointer(Arguments &arguments, Id id, bool isWritten);
  void addPayloads(Arguments &arguments);
  /// A Call that no instruction spells out, and the scalars of its result: one word if it has no
  /// type.
  Values call(std::string key, Effect effect, Values operands, Id type);
  Values partsOf(Value call, Id type, uint32_t first = 0);

  const model::Entry &entry;
  const model::Module &module;
  const Choices &choices;
  Program program;
  const Instruction *current = nullptr;
  size_t spent = 0;

  /// By id. A function's results are those of its latest inlining.
  ById<Values> values;
  ById<std::unique_ptr<Pointer>> pointers;
  std::unordered_map<Id, std::vector<Width>> shapes;
  std::array<std::unordered_map<uint64_t, Value>, 65> constants;
  std::map<Id, std::unique_ptr<Body>> bodies;
  std::deque<model::StageVariable> stageVariables;
  std::map<std::string, uint32_t> memoryKeys;
  std::set<Value> visitedLengths;

  /// For each operation, the header of the innermost loop around it, kNone, or kInPreamble.
  static constexpr uint32_t kInPreamble = kNone - 1;
  std::vector<uint32_t> loopOf;
  std::vector<uint32_t> openLoops;
  /// Those of the switches around the current block.
  Values selectors;
  bool hasVolatileImages = false;
  struct Frame;
  Frame *frame = nullptr;
  uint32_t depth = 0, constantDepth = 0;
};

} // namespace spvrt::scalar

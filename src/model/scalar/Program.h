#pragma once

#include "model/scalar/Operations.h"
#include "model/view/Slots.h"

#include <set>

// The scalar form of an entry point: calls are inlined, composites are split into scalars, private
// variables are numbered cells, and all other memory is addressed by bytes.

namespace spvrt::scalar {

using binary::Effect;
using model::Id;

/// The width of an image, a sampler, a cooperative matrix or another value that has no bits.
constexpr Width kOpaque = 0;
constexpr uint32_t kNone = ~0U;

enum class Op : uint8_t {
  /// `immediate` has the bits.
  Constant,
  Undefined,
  /// `index` is the SpecId, and `immediate` the default.
  Specialization,
  /// `immediate` is a StageKey. An operand picks the vertex. With `index` 1, the value changes
  /// with the state of the invocation, as HelperInvocation does.
  Input,
  /// `index` holds what decorations say about rounding and fast math, or 0.
  Arithmetic,
  /// The sum, in any order, of the products of pairs of operands.
  Dot,
  /// The operand that the first one counts off among the others.
  Pick,
  /// Its operand, which RelaxedPrecision allows to lose bits.
  Relax,

  /// `index` is a cell. Each triple of operands moves it by an index, a constant stride and a
  /// constant count. Set has the value as its last operand.
  Get,
  Set,
  /// Takes the value that an edge has left in the cell `index`.
  Phi,
  /// The `immediate` cells from `index` on become undefined. With 0, the memory `index` does.
  Forget,

  /// A place in the memory `index`, from a descriptor's index and an offset in bytes. `immediate`
  /// is its size.
  Address,
  /// The number that stands for an Address where pointers are values.
  AddressBits,
  /// How many elements of `immediate` bytes there are from an Address on.
  Length,
  /// Whether the memory at an Address exists.
  Accessible,
  /// Of an Address; Store has the value next. `index` is the memory, and `immediate` has
  /// the bits of an Ordering.
  Load,
  Store,
  /// The behavior is undefined unless the operand is true. `index` is a Requirement.
  Require,

  /// An instruction that has no scalar operations of its own. `index` is among `calls`.
  Call,
  /// The scalar `index` of the result of a Call.
  Part,
};

/// How a load or a store takes part in the memory model.
enum Ordering : uint64_t {
  NonPrivate = 1,
  Coherent = 2,
  /// Times one more than the scope to which it makes memory available, or from which visible.
  Scoped = 4,
};

enum class Requirement : uint8_t {
  InBounds,
  Accessible,
  Aligned,
  Divisor,
  NoWrap,
  Assumed,
  Unreached
};

struct Operation {
  Op op = Op::Constant;
  Arithmetic arithmetic = Arithmetic::Add;
  Width width = kOpaque;
  /// It comes from an instruction that is decorated NoContraction.
  bool isPrecise = false;
  /// Of an Address: the decorations of the variable, or of a member on the way.
  bool isCoherent = false, isVolatile = false;
  uint32_t index = 0;
  uint64_t immediate = 0;
  uint32_t firstOperand = 0, operandCount = 0;
  /// The number of its instruction in the module, from 1.
  uint32_t instruction = 0;
  /// A cell that gets its result too, for the code after its loop.
  uint32_t escape = kNone;
};

/// What two stages, or two versions, know a scalar of their interface by.
struct StageKey {
  /// One more than the built-in, or than the storage class of a payload, or else 0.
  uint64_t builtIn : 16 = 0;
  uint64_t isPayload : 1 = 0, isPerPatch : 1 = 0, index : 1 = 0;
  uint64_t location : 16 = 0, component : 29 = 0;
};

struct Memory {
  enum class Kind : uint8_t {
    /// A storage buffer, or what else a shader can write and the host can see.
    Buffer,
    /// Uniform buffers, push constants, and the descriptors of images and samplers.
    Constant,
    /// All that device addresses and variable pointers refer to.
    Addressed,
    /// The texels of all storage images.
    Texels,
    Workgroup,
    /// The payload of a task, or the outputs that a workgroup or a patch shares.
    Shared,
    /// An array of one invocation that is large, or whose length is a specialization constant.
    Private,
  };
  Kind kind;
  /// The same in every module that means this memory. Empty where nothing but its use tells.
  std::string key;
  /// The first that declares it, or 0.
  Id variable = 0;
  bool isRead = false, isWritten = false;
  /// NonWritable says that nothing changes it.
  bool isFixed = false;
  /// It may overlap other memory: it is Aliased, or a pointer into it is used as a value.
  bool mayAlias = false;
  bool isZeroed = false;
};

struct Call {
  const binary::Instruction *instruction;
  /// OpNop for a call that is only a part of its instruction.
  spv::Op opcode = spv::Op::OpNop;
  /// The same for calls that compute the same of their operands.
  std::string key;
  Effect effect;
  bool isConvergent;
  /// Those that it reads or writes through its operands. The first is the one that it writes.
  std::vector<uint32_t> memories;
  /// For each operand of its instruction, where the operands that stand for it end.
  std::vector<uint32_t> argumentEnds;
};

/// What an instruction does through one operand that is a pointer or an image.
struct Access {
  const binary::Instruction *instruction;
  Id operand;
  uint32_t block;
  bool reads, writes;
  /// 0 for an image and for a device address.
  Id variable = 0;
  /// The indices lead from `rootType` to `type`.
  Id rootType = 0, type = 0;
  std::vector<Value> path;
  /// The first Address, or the image. kNone for an input and for cells.
  Value target = kNone;
  /// For a load or a store, each scalar of `type`. For a call, none.
  std::vector<Value> scalars;
  Value call = kNone;
};

struct Edge {
  uint32_t target;
  /// For a case of a switch.
  uint64_t literal = 0;
  /// The cells that it sets for the phis of the target.
  std::vector<std::pair<uint32_t, Value>> moves;
};

struct Block {
  enum class End : uint8_t {
    Jump,
    /// The first edge is taken if `condition` is true.
    Branch,
    /// The first edge is the default.
    Switch,
    /// The invocation ends, and its outputs count.
    Return,
    /// The invocation ends, and its outputs are dropped.
    Discard,
    Unreachable,
  };
  /// A range of `Program::schedule`.
  uint32_t first = 0, last = 0;
  End end = End::Unreachable;
  Value condition = kNone;
  uint32_t terminator = 0;
  std::vector<Edge> edges;
  /// For the header of a loop, the first block after those of the loop.
  uint32_t loopEnd = kNone;
  /// How many instructions of the module it stands for.
  uint32_t instructions = 0;
};

/// A label, or an instruction with the scalars that `Choices::findNoted` asks for.
struct Note {
  uint32_t block;
  const binary::Instruction *instruction;
  std::vector<Value> values;
};

/// Every edge leads to a later block, or back to the header of a loop around it, and a loop is
/// entered only through its header. A result is used only where its operation has been executed
/// in the same trip of each loop around that.
struct Program {
  std::span<const Value> operandsOf(const Operation &operation) const {
    return std::span(operands).subspan(operation.firstOperand, operation.operandCount);
  }

  /// Visits each cell that a Get, a Set or a Phi can mean.
  template <typename Visit>
  void forEachCell(const Operation &access, const Visit &visit, size_t skipped = 0,
                   uint32_t offset = 0) const {
    std::span<const Value> triples = operandsOf(access).subspan(skipped);
    if (triples.size() < 3)
      return visit(access.index + offset);
    for (uint64_t index = 0; index < operations[triples[2]].immediate; ++index)
      forEachCell(access, visit, skipped + 3, offset + index * operations[triples[1]].immediate);
  }

  /// A Value is an index into these.
  std::vector<Operation> operations;
  std::vector<Value> operands;
  /// The operations that depend on nothing but constants, and those of the blocks.
  std::vector<Value> preamble, schedule;
  std::vector<Block> blocks;
  std::vector<Width> cells;
  std::vector<Memory> memories;
  std::vector<Call> calls;
  std::vector<Access> accesses;
  std::vector<Note> notes;

  struct Output {
    uint64_t key;
    uint32_t cell;
    Id variable;
  };
  /// The cells that the next stage sees.
  std::vector<Output> outputs;
  /// The operands of the execution modes that are ids, after the size of a workgroup if it has one.
  std::vector<Value> modeOperands;
  /// The specialization constants that are fixed, or that give a length to what it uses.
  std::set<Id> sizingConstants;
  /// A mode says how floats round, or what becomes of denormals.
  bool hasFloatControls = false;
  /// Its outputs count when it emits a vertex, and not at its end.
  bool emitsVertices = false;
  /// Helper invocations take part in its convergent calls, and their stores have no effect.
  bool hasHelpers = false;
};

/// Thrown where a value is as large as specialization constants say.
struct NeedsSpecialization {
  std::set<uint32_t> ids;
};

struct Choices {
  /// These specialization constants take their values from the entry point's module, and the
  /// others stay unknown.
  std::set<uint32_t> fixed;
  /// A private variable with more scalars is a memory, and gets no cells.
  uint32_t mostCells = 4096;
  /// Gives the value to note at an instruction, or 0. Without it, there are no notes.
  Id (*findNoted)(const model::Module &, const binary::Instruction &) = nullptr;
  /// For a form that is to be executed. An instruction that the specification defines by a formula
  /// becomes that formula, no call takes the parameters of its types, and nothing tests for a wrap.
  bool expands = false;
  /// Unless they are 0, a cooperative matrix is a composite of the components that each of so many
  /// invocations holds, in a subgroup and in a workgroup.
  uint32_t subgroupSize = 0, workgroupSize = 0;
};

/// Throws model::Unsupported and NeedsSpecialization.
Program lower(const model::Entry &entry, const Choices &choices);

} // namespace spvrt::scalar

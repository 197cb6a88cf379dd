#pragma once

#include "run/plan/Simulation.h"
#include "run/simulate/Delays.h"
#include "run/simulate/Kernel.h"
#include "run/simulate/Rays.h"
#include "run/simulate/Region.h"
#include "run/simulate/Texels.h"

#include <bit>
#include <deque>
#include <random>

namespace spvrt::simulate {

constexpr bool isSimulated(VkShaderStageFlagBits stage) {
  return stage == VK_SHADER_STAGE_COMPUTE_BIT || stage == VK_SHADER_STAGE_TASK_BIT_EXT ||
         stage == VK_SHADER_STAGE_MESH_BIT_EXT;
}
/// That of an Input.
inline spv::BuiltIn builtInOf(const scalar::Operation &input) {
  return spv::BuiltIn(std::bit_cast<scalar::StageKey>(input.immediate).builtIn - 1);
}
bool isOfSubgroups(spv::BuiltIn builtIn);

/// One dispatch of a plan.
struct Dispatch {
  const plan::Plan &plan;
  const plan::Step &step;
  const plan::Conditions &conditions;
  /// The bytes of each resource, which it changes. One that it only reads may be empty, and then
  /// has the plan's.
  plan::Simulation &simulation;
  /// What the task shader has passed on.
  plan::Bytes payload;
};

/// Executes a dispatch by the specification: each workgroup in lockstep, one operation at a time
/// for all its lanes. It keeps its registers from one launch to the next.
class Machine {
public:
  explicit Machine(const Kernel &kernel);
  /// Adds to the simulation what the dispatch does. Throws model::Unsupported.
  void run(Dispatch &given);

  static bool knows(const Kernel &kernel, const scalar::Operation &operation);
  static bool knows(spv::BuiltIn builtIn);

private:
  using Operation = scalar::Operation;

  /// A value for each lane, active or not.
  struct Register {
    /// The high words follow the low ones, if it has 64 bits.
    uint32_t *words = nullptr;
    bool isWide = false;
    /// All lanes have the value of the first, and with `isSpread` they all hold it.
    bool isUniform = false, isSpread = false;
    /// For each lane, the instruction at which its undefined value began, or 0. Empty if none is.
    std::vector<uint32_t> poison;

    uint32_t poisonAt(uint32_t lane) const { return poison.empty() ? 0 : poison[lane]; }
  };
  /// The poison of a cell that nothing has written. It begins where it is read.
  static constexpr uint32_t kUnwritten = ~0U;

  // Machine.cpp: control flow and faults

  /// Ends the dispatch.
  struct Stop {};
  /// Records the first fault of its kind. `other` is the conflicting access of a race, or the
  /// origin of poison.
  void report(Kind kind, const std::string &what, uint32_t instruction, uint32_t other = 0);
  [[noreturn]] void stop(Kind kind, const std::string &what, uint32_t instruction);
  /// Reports poison in an active lane of a value on which control or an address depends.
  void observe(const Register &own, const char *use, uint32_t instruction);
  void runWorkgroup();
  void runBlock(uint32_t index, bool isRepeat);
  void cover(const Kernel::Probe &probe, bool isRepeat);
  void branch(uint32_t index);
  void setActive(const Mask &given);
  void execute(Value value);

  // Registers.cpp: registers, cells and built-ins

  uint64_t get(const Register &from, uint32_t lane) const {
    uint32_t at = from.isUniform ? 0 : lane;
    return from.words[at] | (from.isWide ? uint64_t{from.words[lanes + at]} << 32 : 0);
  }
  /// For a register that is not uniform.
  void put(Register &to, uint32_t lane, uint64_t bits, uint32_t poison = 0) const {
    to.words[lane] = bits;
    if (to.isWide)
      to.words[lanes + lane] = bits >> 32;
    if (poison != 0 && to.poison.empty())
      to.poison.resize(lanes);
    if (!to.poison.empty())
      to.poison[lane] = poison;
  }
  void makeUniform(Register &to, uint64_t bits, uint32_t poison = 0) const;
  /// The low words of all lanes.
  const uint32_t *spread(Register &own) const;
  /// Prepares a result to be put lane by lane.
  Register &fresh(Value value) {
    Register &own = registers[value];
    own.isUniform = false;
    own.poison.clear();
    return own;
  }
  Register &operand(const Operation &operation, size_t index) {
    return registers[program.operands[operation.firstOperand + index]];
  }
  /// Whether any active lane has a word that is not 0, or with `isZero` one that is.
  bool anyActive(const uint32_t *words, bool isZero = false) const;
  void copy(Register &to, const Register &from) const;
  /// Only the active lanes.
  void assign(Register &to, Register &from);
  void accessCell(Value value);
  void forget(Value value);
  void readBuiltIn(Value value);

  // Arithmetic.cpp

  void compute(Value value);
  /// The first `count` lanes, if the operation is one of the commonest.
  bool computeQuickly(const Operation &operation, Register &own, uint32_t count);
  bool mayBePoison(Value value) const {
    bool may = kernel.guards[value].isUndefined != scalar::kNone;
    for (Value operand : program.operandsOf(program.operations[value]))
      may |= !registers[operand].poison.empty();
    return may;
  }
  void spreadPoison(Value value);
  /// Moves a float result by one ULP, if the conditions ask for noise.
  void addNoise(Value value);

  // Bindings.cpp

  void bind();
  /// The bytes of a resource as the shader sees them.
  Region regionOf(uint32_t resource, Races::Storage storage, bool mayChange, uint32_t grain);
  /// Puts what the grains know into the profile.
  void summarize();

  // Memory.cpp

  struct RegionOffset {
    /// Null where there is no memory.
    Region *region;
    uint64_t offset;
  };
  /// That of an Address, where `size` bytes must exist.
  RegionOffset locate(const Operation &address, uint32_t lane, uint32_t size);
  /// The same for bytes of a known region.
  RegionOffset locate(Region &region, uint64_t offset, uint32_t size, uint32_t instruction);

  /// These two leave no trace for races.
  Loaded peek(RegionOffset place, uint32_t size, uint32_t instruction) const;
  static void poke(RegionOffset place, uint32_t size, uint64_t bits, uint32_t poison);
  Loaded load(RegionOffset place, uint32_t size, uint32_t lane, uint32_t instruction);
  void store(RegionOffset place, uint32_t size, uint64_t bits, uint32_t poison, uint32_t lane,
             uint32_t instruction);
  /// `own` is a verb such as `reads`, or null if the conflicting access is of the same
  /// kind.
  void reportRace(const char *own, const Races::History &history, const Races::Mark &conflicting,
                  uint32_t instruction);
  Region *findPlainRegion(const Operation &address);
  bool storeQuickly(const Operation &store, const Operation &address);
  bool loadQuickly(const Operation &load, const Operation &address, Register &own);
  void accessMemory(Value value);
  void check(const Operation &requirement);

  // Synchronization.cpp

  void fence(uint64_t scope, uint64_t semantics, bool releases, bool acquires);
  void barrier(const Operation &call, spv::Op opcode);
  bool isUsed(Value value);
  void atomic(Value value, spv::Op opcode);

  // Calls.cpp

  using Values = std::span<const Value>;
  using Handler = void (Machine::*)(Value, const binary::Instruction &);
  /// Null for a call that is not simulated.
  static Handler handlerOf(const Kernel &kernel, const scalar::Call &call);
  void call(Value value);
  void synchronize(Value value, const binary::Instruction &instruction);
  void ignore(Value, const binary::Instruction &) {}
  void pack(Value value, const binary::Instruction &instruction);
  void split(Value value, const binary::Instruction &instruction);
  void derive(Value value, const binary::Instruction &instruction);
  /// The difference of a float across the quad of a lane, and its poison.
  std::pair<double, uint32_t> slopeOf(Value value, uint32_t lane, bool isAlongY, bool isCoarse,
                                      uint32_t instruction) const;
  /// The lanes of its quad at either end of the row, or the column, that a lane lies in.
  std::array<uint32_t, 2> pairOf(uint32_t lane, bool isAlongY, bool isCoarse) const;
  /// The scalars of an operand of a call's instruction. Empty if it has none.
  Values argumentOf(Value call, size_t index) const;
  scalar::Width widthOf(Value value) const { return program.operations[value].width; }
  uint64_t bitsAt(Value value, uint32_t lane) const { return get(registers[value], lane); }
  int64_t signedAt(Value value, uint32_t lane) const {
    return scalar::toSigned(bitsAt(value, lane), widthOf(value));
  }
  double realAt(Value value, uint32_t lane) const {
    return scalar::toDouble(bitsAt(value, lane), widthOf(value));
  }
  uint32_t poisonOf(Values values, uint32_t lane) const;
  /// Moves a float by up to one ULP, if the conditions ask for noise.
  uint64_t jitter(uint64_t bits, scalar::Width width);
  /// The register of a scalar of a call's result. Its Parts follow it.
  Register &partOf(Value call, uint32_t index) { return registers[call + 1 + index]; }
  uint32_t countParts(Value call) const;

  // Subgroups.cpp

  static bool knowsSubgroup(const Kernel &kernel, const binary::Instruction &instruction);
  void subgroup(Value value, const binary::Instruction &instruction);
  /// The active lanes, in runs of which each lies within a group of `size` lanes.
  std::vector<Lanes> groupsOf(uint32_t size) const;
  void reduce(Value value, spv::Op opcode, spv::GroupOperation how, Values given, Lanes members);
  void vote(Value value, spv::Op opcode, Values given, bool isFloat, Lanes members);
  void countBits(Value value, spv::Op opcode, spv::GroupOperation how, size_t first);
  void shuffle(Value value, spv::Op opcode, size_t first);
  void swizzle(Value value, const binary::Instruction &instruction);

  // Rounding.cpp

  /// Computes a value again, if a mode or a decoration says how it rounds or flushes.
  void applyFloatControls(Value value);
  /// For floats with an encoding of their own.
  void convert(Value value, const binary::Instruction &instruction);

  // Descriptors.cpp

  /// The region of a memory of images, samplers or acceleration structures. It holds handles.
  Region bindDescriptors(const plan::Binding &binding, const std::set<uint32_t> &written);
  /// Lets addresses reach the memories into which there are variable pointers.
  void bindPointers();
  void takeAddress(Value value);

  // Images.cpp

  struct ImageOperands;
  static bool knowsImage(const Kernel &kernel, const binary::Instruction &instruction);
  ImageOperands imageOperandsOf(Value call, const binary::Instruction &instruction) const;
  View &viewOf(Value handle, uint32_t lane, uint32_t instruction);
  /// Red, green, blue and alpha, as they are stored.
  std::array<Loaded, 4> readTexel(View &view, uint64_t texel, uint32_t lane, uint32_t instruction);
  void writeTexel(View &view, uint64_t texel, Values color, uint32_t lane, uint32_t instruction);
  void accessImage(Value value, const binary::Instruction &instruction);
  void sampleImage(Value value, const binary::Instruction &instruction);
  void queryImage(Value value, const binary::Instruction &instruction);
  void pointAtTexel(Value value, const binary::Instruction &instruction);
  /// That of what `pointAtTexel` has given.
  RegionOffset locateTexel(uint64_t pointer, uint32_t size);

  // Matrices.cpp

  struct Matrix;
  Matrix matrixOf(model::Id type) const;
  /// The first lane of each group that holds a matrix and is active.
  std::vector<uint32_t> holdersOf(const Matrix &matrix, uint32_t instruction);
  /// Where `extent` bytes from an Address on lie, or nothing if their buffer has to grow first.
  RegionOffset locateSpan(Values pointer, uint32_t lane, uint64_t extent, uint32_t instruction);
  void accessMatrix(Value value, const binary::Instruction &instruction);
  void multiplyMatrices(Value value, const binary::Instruction &instruction);
  void rearrangeMatrix(Value value, const binary::Instruction &instruction);

  // RayQueries.cpp

  static bool knowsRayQuery(spv::Op opcode);
  void queryRay(Value value, const binary::Instruction &instruction);
  uint32_t startRay(Value value, uint32_t lane);

  const Kernel &kernel;
  const scalar::Program &program;
  const uint32_t lanes;
  Mask allLanes;
  std::vector<uint32_t> words;
  std::vector<Register> registers, cells;
  /// For each call, once one has been made.
  std::vector<Handler> handlers;
  /// Empty until `isUsed` is asked.
  std::vector<bool> usedValues;

  // Of the dispatch that is running
  Dispatch *dispatch = nullptr;
  plan::Simulation *result = nullptr;
  uint32_t subgroupSize = 0;
  /// Orders atomics and makes noise.
  std::mt19937 random;
  std::optional<Races> races;
  /// Under the delaying schedule, by the first grain of a scalar. Those of shared memory last for a
  /// workgroup.
  std::unordered_map<const Grains::Grain *, Delays> bufferDelays, sharedDelays;
  /// For each memory, a region for each descriptor or object.
  std::vector<std::vector<Region>> regions;
  std::map<uint32_t, Grains> resourceGrains;
  std::map<uint32_t, std::pair<plan::Bytes, Grains>> sharedVariables;
  /// The handle of an image has one more than its index here in its low half, and one more than
  /// that of its sampler in the high half.
  std::vector<View> views;
  std::deque<plan::Bytes> handles;
  /// For each memory that variable pointers reach, the object that its first region is.
  std::map<uint32_t, uint32_t> firstObjects;

  // Of the workgroup that is running
  std::array<uint32_t, 3> group{};
  /// The lanes that wait at each block, and those that have come round to a loop's header.
  std::vector<Mask> waiting, returning;
  /// The active lanes: as bits, as a list, and as a word of ones or zeros for each lane.
  Mask mask;
  std::vector<uint32_t> active, isActive;
  /// The lanes that have stored, or loaded by an index.
  Mask busy;
  std::vector<RayQuery> rayQueries;
  /// The branch of the last loop header that has run.
  uint32_t loopInstruction = 0;
};

} // namespace spvrt::simulate

#include "run/simulate/Kernel.h"

#include "run/harness/Buffers.h"
#include "run/harness/Reachable.h"
#include "run/simulate/Machine.h"

#include <algorithm>
#include <bit>

namespace spvrt::simulate {
namespace {

using binary::Instruction;
using scalar::Op;
using scalar::Operation;
using scalar::Width;

/// The words of all registers and cells of a workgroup.
constexpr uint64_t kMostWords = 1 << 25;

model::Specializations valuesOf(const plan::Stage &stage) {
  model::Specializations values;
  for (const plan::Specialization &each : stage.specializations)
    values[each.id] = each.value;
  return values;
}

const Instruction &findEntry(const model::Module &module, const std::string &name,
                             VkShaderStageFlagBits stage) {
  for (const Instruction *entry : module.entryPoints())
    if (auto model = model::Model(entry->operand(0));
        entry->string(2) == name && harness::stageBitOf(model) == stage && isSimulated(stage))
      return *entry;
  throw model::Unsupported("only compute, task and mesh shaders are simulated");
}

/// The value of which the coverage asks something before an instruction, or 0.
model::Id findNoted(const model::Module &module, const Instruction &instruction) {
  return instruction.opcode() == spv::Op::OpSelect
             ? instruction.operand(0)
             : instrument::floatLeavingAt(module, instruction);
}

/// Whether a call is a barrier or an atomic with the scope of a subgroup.
bool synchronizesSubgroup(const scalar::Program &program, const Operation &call) {
  const scalar::Call &own = program.calls[call.index];
  bool isAtomic = own.opcode != spv::Op::OpNop && own.instruction->has(binary::Trait::Atomic);
  size_t scopes = own.opcode == spv::Op::OpControlBarrier
                      ? 2
                      : isAtomic || own.opcode == spv::Op::OpMemoryBarrier;
  return std::ranges::any_of(program.operandsOf(call).subspan(isAtomic, scopes), [&](Value scope) {
    return program.operations[scope].immediate == uint32_t(spv::Scope::Subgroup);
  });
}

/// The condition under which an operation has wrapped to give `result`, if it can.
std::optional<Value> buildWraps(scalar::Builder &builder, scalar::Arithmetic op,
                                std::span<const Value> operands, Value result, bool isSigned) {
  using enum scalar::Arithmetic;
  Value a = operands.front(), b = operands.back();
  auto differ = [&](Value x, Value y) { return builder.invert(builder.compare(Equal, x, y)); };
  auto signsDiffer = [&](Value x, Value y) {
    return builder.compare(SLess, builder.combine(Xor, x, y), builder.like(x, 0));
  };
  if ((op == Add || op == Sub) && !isSigned)
    return op == Add ? builder.compare(ULess, result, a) : builder.compare(ULess, a, b);
  if (op == Add || op == Sub) {
    Value hasFlipped = signsDiffer(a, result);
    return builder.combine(And, hasFlipped, signsDiffer(b, op == Add ? result : a));
  }
  if (op == Mul) {
    Value high = builder.combine(isSigned ? SMulHigh : UMulHigh, a, b);
    return differ(high, isSigned
                            ? builder.combine(AShr, result, builder.like(a, builder.widthOf(a) - 1))
                            : builder.like(a, 0));
  }
  if (op == Shl)
    return differ(builder.combine(isSigned ? AShr : LShr, result, b), a);
  return std::nullopt;
}

class GuardBuilder : public scalar::Builder {
public:
  explicit GuardBuilder(scalar::Program &program) : program(program) {}

  Value constant(Width width, uint64_t bits) override {
    auto [known, isNew] = constants.try_emplace({width, bits &= scalar::maskOf(width)});
    if (isNew)
      known->second = program.preamble.emplace_back(add({.width = width, .immediate = bits}, {}));
    return known->second;
  }
  Value apply(scalar::Arithmetic op, Width width, std::span<const Value> operands) override {
    return operations.emplace_back(
        add({.op = Op::Arithmetic, .arithmetic = op, .width = width}, operands));
  }
  Width widthOf(Value value) const override { return program.operations[value].width; }

  std::vector<Value> operations;

private:
  Value add(Operation operation, std::span<const Value> operands) {
    operation.firstOperand = program.operands.size();
    operation.operandCount = operands.size();
    program.operands.insert(program.operands.end(), operands.begin(), operands.end());
    program.operations.push_back(operation);
    return program.operations.size() - 1;
  }

  scalar::Program &program;
  std::map<std::pair<Width, uint64_t>, Value> constants;
};

} // namespace

Kernel::Kernel(const Source &source, const plan::Stage &stage, bool isSingle, uint32_t subgroupSize)
    : source(source), module(source.module.words, valuesOf(stage)),
      entry(module, findEntry(module, source.module.entryPoint, stage.stage)),
      size(isSingle ? std::array<uint32_t, 3>{1, 1, 1} : entry.workgroupSize()),
      lanes(static_cast<uint32_t>(std::min(1.0 * size[0] * size[1] * size[2], kMostLanes + 1.0))) {
  if (lanes == 0 || lanes > kMostLanes)
    throw model::Unsupported("a workgroup must have from 1 to 1,024 invocations to be simulated");
  scalar::Choices choices{.mostCells = scalar::kNone,
                          .expands = true,
                          .subgroupSize = subgroupSize,
                          .workgroupSize = lanes};
  for (const Instruction &instruction : module.globals())
    if (std::optional<uint32_t> id = module.decoration(instruction.result, spv::Decoration::SpecId))
      choices.fixed.insert(*id);
  if (source.version)
    choices.findNoted = findNoted;
  program = scalar::lower(entry, choices);
  readDeclarations();
  checkOperations();
  addGuards();
  addProbes();
  assignSlots(*this);
  if ((slotCount + 2 * program.cells.size()) * lanes > kMostWords)
    throw model::Unsupported("the variables of a workgroup are too large to simulate");
  isSteeredByApproximation = simulate::isSteeredByApproximation(program);
}

void Kernel::readDeclarations() {
  using Mode = spv::ExecutionMode;
  for (const Instruction *mode : entry.modes)
    if (auto which = Mode(mode->operand(1)); which == Mode::DenormFlushToZero)
      flushedWidths |= mode->operand(2);
    else if (which == Mode::RoundingModeRTZ)
      truncatedWidths |= mode->operand(2);
    else if (which == Mode::DerivativeGroupQuadsNV)
      quadPitch = size[0];
    else if (which == Mode::DerivativeGroupLinearNV)
      quadPitch = 2;
  // The blocks in workgroup memory overlap, so even one that is not used zeroes the others.
  for (model::Id variable : entry.interface())
    if (module.storage(variable) == spv::StorageClass::Workgroup && module.initializer(variable))
      for (scalar::Memory &memory : program.memories)
        memory.isZeroed |= memory.kind == scalar::Memory::Kind::Workgroup && !memory.key.empty();
  hasFloatControls = flushedWidths != 0 || truncatedWidths != 0;
  for (const Instruction &global : module.globals())
    if (global.has(binary::Trait::CooperativeMatrixType)) {
      std::span<const uint64_t> scope = module.value(global.operand(1));
      usesSubgroups = true;
      needsFullSubgroups |= scope.empty() || spv::Scope(scope[0]) == spv::Scope::Subgroup;
    }
}

void Kernel::checkOperations() {
  grains.assign(program.memories.size(), 4);
  for (const Operation &operation : program.operations) {
    const Instruction &instruction = instructionAt(operation.instruction);
    if (operation.op == Op::Input) {
      spv::BuiltIn builtIn = builtInOf(operation);
      if (!Machine::knows(builtIn))
        throw model::Unsupported("the built-in " +
                                 model::enumerantName("BuiltIn", uint32_t(builtIn)) +
                                 " is not simulated");
      usesSubgroups |= isOfSubgroups(builtIn);
    } else if (!Machine::knows(*this, operation)) {
      throw model::Unsupported(
          (instruction.extended ? "" : "Op") + std::string(instruction.meaning().name) +
          " is not simulated" +
          (operation.op == Op::Call && program.calls[operation.index].opcode != spv::Op::OpNop
               ? ""
               : " in this form"));
    }
    usesSubgroups |=
        operation.op == Op::Call && (synchronizesSubgroup(program, operation) ||
                                     (instruction.has(binary::Trait::Convergent) &&
                                      !instruction.has(binary::Trait::TakesDerivatives)));
    hasFloatControls |= operation.op == Op::Arithmetic && (operation.index & 7) > 4;
    if (operation.op == Op::AddressBits)
      pointedInto.insert(program.operations[program.operandsOf(operation)[0]].index);
    if (operation.op == Op::Call && accessesMatrix(instruction)) {
      model::Id matrix = instruction.type ? instruction.type : module[instruction.operand(1)].type,
                unit = module.withoutArrays(module.element(module[instruction.operand(0)].type));
      uint32_t memory = program.calls[operation.index].memories.at(0),
               bytes = module.scalar(module.element(matrix)).size();
      if (!program.memories[memory].key.empty() ||
          bytes < module.scalar(module.component(unit)).size())
        grains[memory] = std::min(grains[memory], bytes);
    }
    // Workgroup memory that is no block gives each scalar a word of its own.
    if (operation.op == Op::Address && operation.immediate != 0 &&
        !program.memories[operation.index].key.empty())
      grains[operation.index] = std::min<uint32_t>(grains[operation.index], operation.immediate);
  }
  for (uint32_t index = 0; index < grains.size(); ++index)
    if (program.memories[index].kind == scalar::Memory::Kind::Addressed)
      for (uint32_t memory : pointedInto)
        grains[memory] = std::min(grains[memory], grains[index]);
}

void Kernel::addGuards() {
  guards.resize(program.operations.size());
  GuardBuilder builder(program);
  for (Value value = 0; value < guards.size(); ++value) {
    Operation operation = program.operations[value];
    if (operation.op != Op::Arithmetic)
      continue;
    std::span<const Value> view = program.operandsOf(operation);
    std::vector own(view.begin(), view.end());
    std::optional<Value> isUndefined =
        scalar::buildIsUndefined(builder, operation.arithmetic, operation.width, own);
    for (auto promise : {spv::Decoration::NoSignedWrap, spv::Decoration::NoUnsignedWrap})
      if (module.decoration(instructionAt(operation.instruction).result, promise))
        if (auto wraps = buildWraps(builder, operation.arithmetic, own, value,
                                    promise == spv::Decoration::NoSignedWrap))
          isUndefined =
              isUndefined ? builder.combine(scalar::Arithmetic::Or, *isUndefined, *wraps) : wraps;
    guards[value].isUndefined = isUndefined.value_or(scalar::kNone);
    guards[value].operations = std::exchange(builder.operations, {});
    if (scalar::Domain domain = scalar::infoOf(operation.arithmetic).domain;
        domain != scalar::Domain::All)
      domains[operation.instruction] = domain;
  }
}

void Kernel::addProbes() {
  using When = Probe::When;
  probes.resize(program.blocks.size());
  edgePoints.resize(program.blocks.size());
  if (!source.version)
    return;
  instrument::CoveragePoints points(*source.version);
  coverage = {std::vector<bool>(points.labels.size()), std::vector<bool>(points.decisions)};
  std::map<model::Id, model::Id> headers, labels;
  for (const auto &[header, loop] : points.loops)
    headers[loop.continueTarget] = header;
  for (const scalar::Note &note : program.notes) {
    const Instruction &instruction = *note.instruction;
    model::Id id = instruction.result;
    std::vector<Probe> &own = probes[note.block];
    // What the harness has added has later ids.
    bool isOfVersion = id < source.version->module.module().bound();
    if (instruction.opcode() == spv::Op::OpLabel && isOfVersion) {
      own.push_back({points.ofBlock(id)});
      labels[module.numberOf(harness::blockAt(module, id).back())] = id;
      if (headers.contains(id))
        own.push_back({points.ofRepeat(headers[id]), When::Repeated});
    } else if (instruction.opcode() == spv::Op::OpSelect && isOfVersion) {
      own.push_back({points.ofArm(id, true), When::AnyTrue, note.values});
      own.push_back({points.ofArm(id, false), When::AnyFalse, note.values});
    } else if (uint32_t origin = originOf(module.numberOf(instruction));
               origin != 0 && !note.values.empty() && instruction.opcode() != spv::Op::OpSelect) {
      own.push_back({points.ofNumber(source.version->module.instructions()[origin - 1]),
                     When::NoNan, note.values});
    }
  }
  for (size_t index = 0; index < program.blocks.size(); ++index) {
    const scalar::Block &block = program.blocks[index];
    auto label = labels.find(block.terminator);
    for (size_t edge = 0;
         block.condition != scalar::kNone && label != labels.end() && edge < block.edges.size();
         ++edge) {
      bool isSwitch = block.end == scalar::Block::End::Switch;
      model::Id target =
          instructionAt(block.terminator).operand(isSwitch ? 2 * edge + 1 : edge + 1);
      edgePoints[index].push_back({points.ofEdge(label->second, target)});
      if (isSwitch && edge != 0)
        edgePoints[index].back().push_back(points.ofCase(label->second, 2 * edge));
    }
  }
}

uint32_t Kernel::originOf(uint32_t number) const {
  if (source.origins.empty())
    return number;
  size_t declarations = module.instructions().size() - source.origins.size();
  return number > declarations ? source.origins[number - declarations - 1] : 0;
}

std::string Kernel::describePoison(uint32_t origin) const {
  const Instruction &instruction = instructionAt(origin);
  if (instruction.opcode() == spv::Op::OpLoad || instruction.opcode() == spv::Op::OpCopyMemory ||
      instruction.has(binary::Trait::Atomic) || accessesMatrix(instruction))
    return nameOfTarget(origin) + " is read where nothing has written it";
  std::string name = (instruction.extended ? "" : "Op") + std::string(instruction.meaning().name);
  if (module.decoration(instruction.result, spv::Decoration::NoSignedWrap) ||
      module.decoration(instruction.result, spv::Decoration::NoUnsignedWrap))
    return name + " wraps, though it is decorated not to";
  if (auto domain = domains.find(origin); domain != domains.end())
    return scalar::describeOutside(domain->second, name);
  if (instruction.opcode() == spv::Op::OpImageWrite)
    return name + " gives fewer components than its image has";
  if (instruction.opcode() == spv::Op::OpGroupNonUniformBroadcast)
    return name + " names no active invocation, or not the same one in all";
  if (instruction.opcode() >= spv::Op::OpGroupNonUniformIAdd &&
      instruction.opcode() <= spv::Op::OpGroupNonUniformLogicalXor)
    return name + " has clusters that are larger than a subgroup";
  if (instruction.has(binary::Trait::Convergent))
    return name + " takes its result from no active invocation";
  if (instruction.has(binary::Trait::ImageAccess) ||
      instruction.opcode() == spv::Op::OpImageTexelPointer)
    return name + " reads outside its image";
  return name + (instruction.opcode() == spv::Op::OpUndef
                     ? " gives an undefined value"
                     : " has operands for which its result is undefined");
}

std::string Kernel::nameOfTarget(uint32_t instruction) const {
  bool isOwn = source.version && originOf(instruction) != 0;
  const model::Module &own = isOwn ? source.version->module : module;
  const Instruction &access = own.instructions()[(isOwn ? originOf(instruction) : instruction) - 1];
  for (const binary::Operand &operand : access.operands) {
    model::Id id = operand.isId() ? access.words[operand.offset] : 0;
    // An image is loaded from its variable, and a texel is named through a pointer to that.
    while (id != 0 && (own[id].opcode() == spv::Op::OpImageTexelPointer ||
                       (own[id].opcode() == spv::Op::OpLoad &&
                        own[own[id].type].has(binary::Trait::DescriptorType))))
      id = own[id].operand(0);
    if (id == 0 || !own.isPointer(own[id].type))
      continue;
    if (own.isAddress(own[id].type))
      return "the memory behind an address";
    model::Id root = own.rootOf(id), type = own[root].type;
    std::string name = harness::quotedName(
        own, root, own[type].opcode() == spv::Op::OpTypePointer ? own.element(type) : type);
    return name.empty() ? "%" + std::to_string(root) : name.substr(1);
  }
  return access.has(binary::Trait::MovesComponents) ? "a vector" : "memory";
}

} // namespace spvrt::simulate

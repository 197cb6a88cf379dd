// Control flow and faults.

#include "run/simulate/Machine.h"

#include "support/Format.h"

#include <algorithm>
#include <cmath>

namespace spvrt::simulate {
namespace {

using plan::kSampledGroups;
using scalar::Block;
using scalar::kNone;
using scalar::Op;

/// Handling an operation takes about as long as this many of its lanes do.
constexpr uint32_t kLeastLanes = 32;

/// The first two, the last, and others that are spread between them.
uint64_t sampleOf(uint64_t step, uint64_t count, std::minstd_rand &random) {
  if (step < 2 || step == kSampledGroups - 1)
    return step < 2 ? step : count - 1;
  auto startOf = [&](uint64_t part) { return 2 + (count - 3) * part / (kSampledGroups - 3); };
  return startOf(step - 2) + random() % (startOf(step - 1) - startOf(step - 2));
}

} // namespace

// NOLINTNEXTLINE(bugprone-random-generator-seed): each run that draws numbers seeds it.
Machine::Machine(const Kernel &kernel)
    : kernel(kernel), program(kernel.program), lanes(kernel.lanes),
      registers(program.operations.size()), cells(program.cells.size()), isActive(lanes) {
  for (uint32_t lane = 0; lane < lanes; ++lane)
    allLanes.add(lane);
  words.resize((kernel.slotCount + cells.size() + std::ranges::count(program.cells, 64)) * lanes);
  for (size_t index = 0; index < registers.size(); ++index)
    registers[index] = {&words[size_t{kernel.slots[index]} * lanes],
                        program.operations[index].width == 64};
  for (size_t index = 0, slot = kernel.slotCount; index < cells.size();
       slot += 1 + cells[index++].isWide)
    cells[index] = {&words[slot * lanes], program.cells[index] == 64};
}

void Machine::run(Dispatch &given) {
  dispatch = &given;
  result = &given.simulation;
  const plan::Conditions &conditions = given.conditions;
  subgroupSize = conditions.subgroupSize;
  if (conditions.schedule != 0 || conditions.noise)
    random.seed(conditions.schedule << 16 | conditions.noise.value_or(plan::Noise()).pattern);
  races.emplace(lanes, subgroupSize, kernel.entry.model != model::Model::GLCompute);
  result->profile.coverage.add(kernel.coverage);
  result->mayDifferOnDevice |= kernel.isSteeredByApproximation;
  bufferDelays.clear();
  bind();

  const std::array<uint32_t, 4> &groups = given.step.arguments;
  auto count = static_cast<uint64_t>(std::min(1.0 * groups[0] * groups[1] * groups[2], 0x1p50));
  result->isSampled = conditions.sample && count > kSampledGroups;
  uint64_t steps = result->isSampled ? kSampledGroups : count;
  std::minstd_rand chooser(conditions.sample.value_or(0) + 1);
  std::vector<uint64_t> samples;
  for (uint64_t step = 0; result->isSampled && step < steps; ++step)
    samples.push_back(sampleOf(step, count, chooser));
  try {
    setActive(allLanes);
    for (Value value : program.preamble)
      execute(value);
    for (uint64_t step = 0; step < steps; ++step) {
      // Odd schedules go backward, and later ones start in the middle.
      uint32_t schedule = conditions.keepsWorkgroupOrder ? 0 : conditions.schedule;
      uint64_t number = (step + steps * (schedule / 2) / 2) % steps;
      number = schedule % 2 != 0 ? steps - 1 - number : number;
      number = result->isSampled ? samples[number] : number;
      group = {uint32_t(number % groups[0]), uint32_t(number / groups[0] % groups[1]),
               uint32_t(number / groups[0] / groups[1])};
      runWorkgroup();
      if (bufferDelays.empty()) // They refer to grains.
        for (auto &[resource, grains] : resourceGrains)
          grains.compact();
    }
  } catch (const Stop &) {
    result->isFinished = false;
  }
  summarize();
}

void Machine::report(Kind kind, const std::string &what, uint32_t instruction, uint32_t other) {
  plan::Profile &profile = result->profile;
  // Once a value is wrong, what else goes wrong may only follow from it.
  bool isConsequence = (profile.has(Kind::UndefinedResult) && kind != Kind::Race) ||
                       (profile.has(Kind::Race) && kind == Kind::UndefinedResult) ||
                       (!profile.neededBytes.empty() && kind != Kind::DoesNotEnd);
  result->mayDifferOnDevice |= kind == Kind::UndefinedResult;
  if (!isConsequence)
    profile.faults.try_emplace(kind, plan::Fault{.what = what,
                                                 .instruction = kernel.originOf(instruction),
                                                 .other = kernel.originOf(other)});
}

void Machine::stop(Kind kind, const std::string &what, uint32_t instruction) {
  report(kind, what, instruction);
  throw Stop();
}

void Machine::observe(const Register &own, const char *use, uint32_t instruction) {
  if (own.poison.empty() || result->profile.has(Kind::UndefinedResult))
    return;
  for (uint32_t lane : active)
    if (uint32_t origin = own.poison[lane])
      return report(Kind::UndefinedResult,
                    formatted("{}, and {} depends on it", kernel.describePoison(origin), use),
                    origin, instruction);
}

void Machine::runWorkgroup() {
  races->beginWorkgroup();
  rayQueries.clear();
  sharedDelays.clear();
  for (Register &cell : cells)
    makeUniform(cell, 0, kUnwritten);
  waiting.assign(program.blocks.size(), {});
  returning.assign(program.blocks.size(), {});
  waiting[0] = allLanes;
  busy.reset();
  result->work += (cells.size() + program.blocks.size()) * std::max(lanes, kLeastLanes);

  struct Loop {
    uint32_t header;
    bool isRepeat = false;
  };
  std::vector<Loop> loops;
  uint32_t iterations = 0;
  // The first block that any lane waits at runs next, so lanes meet again as early as they can.
  for (uint32_t index = 0; index < program.blocks.size() || !loops.empty();) {
    if (!loops.empty() && index == program.blocks[loops.back().header].loopEnd) {
      Loop &loop = loops.back();
      if (returning[loop.header].none()) {
        loops.pop_back();
        continue;
      }
      loop.isRepeat = true;
      waiting[index = loop.header] = std::exchange(returning[loop.header], {});
    } else if (waiting[index].none()) {
      ++index;
      continue;
    } else if (program.blocks[index].loopEnd != kNone) {
      loops.push_back({index});
    }
    if (program.blocks[index].loopEnd != kNone) {
      result->profile.iterations = std::max(result->profile.iterations, ++iterations);
      if (iterations > dispatch->conditions.mostIterations)
        stop(Kind::DoesNotEnd,
             formatted("an invocation takes more than {} loop iterations",
                       dispatch->conditions.mostIterations),
             program.blocks[index].terminator);
      loopInstruction = program.blocks[index].terminator;
    }
    runBlock(index++, !loops.empty() && loops.back().isRepeat);
  }
  result->profile.activeInvocations = result->profile.activeInvocations.value_or(0) + busy.count();
}

void Machine::runBlock(uint32_t index, bool isRepeat) {
  const Block &block = program.blocks[index];
  setActive(waiting[index]);
  waiting[index].reset();
  result->work += uint64_t{block.last - block.first + 2} * std::max(lanes, kLeastLanes);
  result->profile.instructions += uint64_t{block.instructions} * active.size();
  if (result->work > dispatch->conditions.mostWork) {
    result->mayDifferOnDevice = true;
    stop(Kind::DoesNotEnd, "it takes too long to simulate", isRepeat ? loopInstruction : 0);
  }
  for (uint32_t at = block.first; at < block.last; ++at)
    execute(program.schedule[at]);
  for (const Kernel::Probe &probe : kernel.probes[index])
    if (!result->profile.coverage.has(probe.point))
      cover(probe, isRepeat);
  branch(index);
}

void Machine::cover(const Kernel::Probe &probe, bool isRepeat) {
  using enum Kernel::Probe::When;
  auto isNumber = [&](uint32_t lane) {
    return std::ranges::all_of(probe.values, [&](Value value) {
      return registers[value].poisonAt(lane) == 0 &&
             !std::isnan(
                 scalar::toDouble(get(registers[value], lane), program.operations[value].width));
    });
  };
  auto goesThatWay = [&](Value value) {
    return anyActive(spread(registers[value]), probe.when == AnyFalse);
  };
  if (probe.when == Repeated ? isRepeat
      : probe.when == NoNan
          ? std::ranges::any_of(active, isNumber)
          : probe.when == Always || std::ranges::any_of(probe.values, goesThatWay))
    result->profile.coverage.set(probe.point);
}

void Machine::setActive(const Mask &given) {
  if (given == mask)
    return;
  mask = given;
  active.resize(lanes);
  uint32_t count = 0;
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    isActive[lane] = mask[lane] ? ~0U : 0;
    active[count] = lane;
    count += mask[lane];
  }
  active.resize(count);
}

void Machine::branch(uint32_t index) {
  const Block &block = program.blocks[index];
  if (block.end == Block::End::Unreachable)
    return report(Kind::UndefinedResult, "OpUnreachable is reached", block.terminator);
  auto follow = [&](size_t number, const Mask &taken) {
    const scalar::Edge &edge = block.edges[number];
    if (taken.none())
      return;
    (edge.target <= index ? returning : waiting)[edge.target] |= taken;
    if (!kernel.edgePoints[index].empty())
      for (plan::Coverage::Point point : kernel.edgePoints[index][number])
        result->profile.coverage.set(point);
    if (!edge.moves.empty())
      setActive(taken);
    for (auto [cell, value] : edge.moves)
      assign(cells[cell], registers[value]);
  };
  if (block.edges.empty())
    return;
  if (block.end == Block::End::Jump)
    return follow(0, mask);
  const Register &condition = registers[block.condition];
  observe(condition, "a branch", block.terminator);
  auto edgeOf = [&](uint32_t lane) -> size_t {
    uint64_t bits = get(condition, lane);
    if (block.end == Block::End::Branch)
      return bits == 0;
    auto found =
        std::ranges::find(block.edges.begin() + 1, block.edges.end(), bits, &scalar::Edge::literal);
    return found == block.edges.end() ? 0 : found - block.edges.begin();
  };
  if (condition.isUniform ||
      (block.end == Block::End::Branch && !anyActive(condition.words, edgeOf(active[0]) == 0)))
    return follow(edgeOf(active[0]), mask);
  std::vector<Mask> taken(block.edges.size());
  for (uint32_t lane : active)
    taken[edgeOf(lane)].add(lane);
  for (size_t edge = 0; edge < taken.size(); ++edge)
    follow(edge, taken[edge]);
}

void Machine::execute(Value value) {
  const Operation &operation = program.operations[value];
  switch (operation.op) {
  case Op::Constant:
  case Op::Specialization:
  case Op::Undefined:
    makeUniform(registers[value], operation.immediate,
                operation.op == Op::Undefined ? operation.instruction : 0);
    break;
  case Op::Input:
    readBuiltIn(value);
    break;
  case Op::Arithmetic:
  case Op::Dot:
  case Op::Pick:
    compute(value);
    if (kernel.hasFloatControls)
      applyFloatControls(value);
    if (mayBePoison(value))
      spreadPoison(value);
    if (dispatch->conditions.noise)
      addNoise(value);
    break;
  case Op::Relax:
    copy(registers[value], operand(operation, 0));
    break;
  case Op::Get:
  case Op::Set:
  case Op::Phi:
    accessCell(value);
    break;
  case Op::Forget:
    forget(value);
    break;
  case Op::AddressBits:
    takeAddress(value);
    break;
  case Op::Length:
  case Op::Load:
  case Op::Store:
    accessMemory(value);
    break;
  case Op::Require:
    check(operation);
    break;
  case Op::Accessible: // The access itself looks.
    makeUniform(registers[value], 1);
    break;
  case Op::Call:
    call(value);
    break;
  case Op::Address:
  case Op::Part:
    break;
  }
  if (operation.escape != kNone)
    assign(cells[operation.escape], registers[value]);
}

} // namespace spvrt::simulate

#include "run/search/Generator.h"

#include "run/harness/Images.h"
#include "run/harness/stages/BuiltIns.h"
#include "run/plan/Arrays.h"
#include "run/search/Images.h"
#include "support/Format.h"

#include <algorithm>
#include <charconv>
#include <numeric>

namespace spvrt::search {
namespace {

using namespace harness;
using plan::Launch;
using Source = Launch::Source;

constexpr uint32_t kFills = 4 * kFillKinds;
/// How far a buffer grows, unless the user's own inputs need more.
constexpr uint64_t kLargestBuffer = 1 << 20, kLargestGivenBuffer = 64 << 20;
/// The bytes that a runtime array starts with on a searched launch.
constexpr uint64_t kFirstSize = 32 << 10;
/// A larger parameter is not taken for a size.
constexpr uint64_t kLargestSize = 1 << 16;
/// Of the images of a dispatch, if they have one long side.
constexpr uint64_t kMostCommonTexels = 1 << 13;

enum Stream : uint64_t {
  Shape = 0x5EA2C000,
  Values,
  Lengths,
  Constants,
  Images,
  Nans,
  Styles,
  Extremes,
  Repairs
};

/// Numbers that no fill has.
uint32_t seedOf(const Launch &launch) {
  return launch.number + (static_cast<uint32_t>(launch.source) << 28);
}

std::optional<std::pair<Source, uint32_t>> parseName(std::string_view name) {
  if (name == nameOf(Source::Zero, 0))
    return std::pair(Source::Zero, 0);
  uint32_t number = 0;
  std::string_view digits = name.substr(name.rfind(' ') + 1);
  std::from_chars(digits.begin(), digits.end(), number);
  for (Source source : {Source::Search, Source::Single})
    if (number != 0 && number < 1U << 28 && name == nameOf(source, number - 1))
      return std::pair(source, number - 1);
  for (uint32_t fill = 0; fill < kFills; ++fill)
    if (name == fillName(fill))
      return std::pair(Source::Fill, fill);
  return std::nullopt;
}

/// Vulkan allows no workgroup of one invocation with derivatives or cooperative matrices.
bool needsItsWorkgroup(const AnalyzedShader *shader) {
  return shader->mode(spv::ExecutionMode::DerivativeGroupQuadsNV) ||
         shader->mode(spv::ExecutionMode::DerivativeGroupLinearNV) ||
         std::ranges::any_of(shader->module.instructions(), [](const Instruction &each) {
           return each.has(Trait::CooperativeMatrixType);
         });
}

/// The elements with which a buffer has at least so many bytes. A tight one ends with a whole
/// vector, as which the second version may see it.
uint64_t lengthFor(const RuntimeArray &array, uint64_t bytes, bool isTight) {
  uint64_t unit = isTight ? 16 : 1,
           own = std::max<uint64_t>(bytes, array.offset + 1) - array.offset;
  return ((own + unit - 1) / unit * unit + array.stride - 1) / array.stride;
}

} // namespace

std::string nameOf(Source source, uint32_t number) {
  if (source == Source::Zero)
    return "zero";
  return source == Source::Fill
             ? fillName(number)
             : formatted("{} {}", source == Source::Search ? "search" : "single", number + 1);
}

Generator::Generator(std::shared_ptr<const Programs> given)
    : owner(std::move(given)), programs(*owner), members(*programs.draft),
      assumptions(programs, members), parameters(*programs.draft, members, programs.versions,
                                                 programs.inputs, assumptions.namedMembers()),
      searchHints(programs.draft->hints) {
  const run::Inputs &inputs = programs.inputs;
  for (const AnalyzedShader *version : programs.versions) {
    searchHints.add(*version);
    using Mode = spv::ExecutionMode;
    controls.keepsSignedZeros |= version->mode(Mode::SignedZeroInfNanPreserve) ||
                                 version->mode(model::newer::kFPFastMathDefault);
    controls.fixesDenormals |=
        version->mode(Mode::DenormPreserve) || version->mode(Mode::DenormFlushToZero);
    const Module &module = version->module;
    for (const auto &[function, body] : version->functions)
      for (const Instruction &instruction : body) {
        hasLoops |= instruction.opcode() == Op::OpLoopMerge;
        if (instruction.opcode() != Op::OpArrayLength)
          continue;
        Id root = module.rootOf(instruction.operand(0));
        for (const plan::Binding &binding : programs.draft->plan.pipelines.front().bindings)
          if (binding.binding == module.decoration(root, spv::Decoration::Binding) &&
              binding.set == module.decoration(root, spv::Decoration::DescriptorSet).value_or(0))
            for (const plan::Descriptor &element : binding.elements)
              measured.insert(element.resource);
      }
  }
  assumptions.solve(parameters, *draw(Source::Fill, 0));
  hostLaunch = findHostLaunch();
  if (inputs.fill.empty())
    return;
  if (auto named = parseName(inputs.fill))
    chosen = launch(named->first, named->second);
  if (!chosen)
    throw BadOverride(
        formatted("there is no fill '{}'; try one of plain, signed, binary, constants, "
                  "special, wide, zero or 'search 1'",
                  inputs.fill));
}

Filler Generator::randomFor(const Launch &launch, uint64_t stream) const {
  return {searchHints, programs.inputs.seed, seedOf(launch), stream};
}

Launch Generator::satisfying(Launch launch) const {
  assumptions.enforce(launch, randomFor(launch, Repairs).next());
  return launch;
}

std::optional<Launch> Generator::launch(Source source, uint32_t number) const {
  std::optional<Launch> drawn = draw(source, number);
  if (drawn)
    drawn = satisfying(std::move(*drawn));
  // The assumptions may rule out a single workgroup.
  return drawn && (source != Source::Single || std::ranges::max(drawn->arguments) == 1)
             ? drawn
             : std::nullopt;
}

std::optional<Launch> Generator::draw(Source source, uint32_t number) const {
  const Draft &draft = *programs.draft;
  Launch launch{source, number, draft.plan.steps.front().arguments};
  launch.subgroupSize = programs.inputs.subgroupSize.value_or(0);
  if (source == Source::Fill || source == Source::Zero) {
    Filler random(draft.hints, programs.inputs.seed, seedOf(launch), Values,
                  styleOf(launch, Values));
    launch.values = parameters.drawAssumed(random);
    return number < kFills ? std::optional(launch) : std::nullopt;
  }
  if (source == Source::Single && (!draft.plan.pipelines.front().isDispatched() ||
                                   std::ranges::any_of(programs.versions, needsItsWorkgroup)))
    return std::nullopt;

  Filler shape = randomFor(launch, Shape), values = randomFor(launch, Values);
  programs.stage->vary(launch, shape);
  // The start goes with the set of constants, so that it seldom costs a compilation of its own.
  if (uint32_t set = setOf(launch); programs.mayReadUnwritten() && set <= word(plan::Start::Lowest))
    launch.start = plan::Start(set);
  bool isDispatched = draft.plan.pipelines.front().isDispatched();
  launch.values =
      parameters.draw(values, searchHints, isDispatched ? std::ranges::max(launch.arguments) : 4);
  // Equal loops, written in two ways, may differ where a bound wraps around.
  if (Filler random = randomFor(launch, Extremes); random.percent(5))
    parameters.makeExtreme(random, hasLoops, launch.values);
  for (const auto &[resource, array] : draft.arrays)
    if (Filler random = randomFor(launch, Lengths + (uint64_t{resource} << 32)); !array.isFixed)
      launch.lengths[resource] = std::max<uint64_t>(
          1, measured.contains(resource)
                 ? std::min(parameters.drawSize(random, 4096), kLargestBuffer / array.stride)
                 : kFirstSize / array.stride);
  return launch;
}

FillStyle Generator::styleOf(const Launch &launch, uint64_t stream) const {
  using enum FillKind;
  if (launch.source == Source::Fill)
    return {FillKind(launch.number % kFillKinds)};
  if (launch.source == Source::Zero)
    return {Zero};
  Filler random = randomFor(launch, Styles + stream * 0x100000001B3);
  constexpr std::array kinds{
      Plain, Plain, Plain, Signed, Signed, Signed, Signed, Binary, FillKind::Constants, Wide};
  FillStyle style{.kind = kinds[random.below(kinds.size())], .mixes = random.percent(15)};
  if (mayDrawSpecial(launch) && random.percent(60))
    style = {Special};
  // Integers are often indices into other buffers, or else packed bits.
  if (random.percent(70))
    style.integers = std::array<uint64_t, 6>{2, 8, 8, 64, 1024, UINT64_MAX}[random.below(6)];
  style.leastInteger = random.percent(30) ? 1 + random.below(4) : 0;
  if (random.percent(30))
    style.ascent = std::array{2, 6, 14, 40}[random.below(4)];
  style.isCoarse = random.percent(8);
  style.flagsSeed = random.percent(40) ? random.next() : 0;
  return style;
}

uint32_t Generator::setOf(const Launch &launch) const {
  if (launch.source == Source::Fill)
    return FillKind(launch.number % kFillKinds) == FillKind::Signed;
  if (launch.source == Source::Zero)
    return 0;
  uint32_t others = std::max<uint32_t>(programs.constants.setCount() - 1,
                                       programs.mayReadUnwritten() ? word(plan::Start::Lowest) : 0);
  Filler random = randomFor(launch, Constants);
  return others != 0 && random.percent(50) ? 1 + random.below(others) : 0;
}

std::map<uint32_t, uint64_t> Generator::lengthsOf(const Launch &launch) const {
  std::map<uint32_t, uint64_t> lengths = launch.lengths;
  for (auto [resource, least] : parameters.leastLengths)
    if (least > (lengths.contains(resource)
                     ? lengths[resource]
                     : plan::arraysOf(programs.draft->plan.resources[resource]).back().count))
      lengths[resource] = least;
  return lengths;
}

plan::Plan Generator::plan(const Launch &launch) const {
  const Draft &draft = *programs.draft;
  bool isZero = launch.source == Source::Zero, isFill = isZero || launch.source == Source::Fill;
  Filler random = randomFor(launch, Images);
  // Primes, so that an index that is off by a power of two reads another value.
  constexpr std::array<uint32_t, 4> periods{251, 509, 761, 1021};
  Variation variation{.name = nameOf(launch.source, launch.number),
                      .seed = programs.inputs.seed,
                      .number = seedOf(launch),
                      .hints = isFill ? draft.hints : searchHints,
                      .styleOf = [&](uint64_t stream) { return styleOf(launch, stream); },
                      .lengths = lengthsOf(launch),
                      .period = isFill ? 32771 : periods[random.below(periods.size())]};
  run::ImageSize common = launch.target.value_or(draft.hints.resolution);
  bool variesSizes = !isFill && !programs.inputs.imageSize;
  if (variesSizes && draft.plan.pipelines.front().isDispatched())
    common = drawExtent(random, kMostCommonTexels);
  variation.hints.resolution = common;
  variation.reshape = [&](plan::Plan &plan) {
    if (variesSizes)
      varyImages(plan, common, random);
    if (!isFill)
      varySamplers(plan, random);
    else if (setOf(launch) == 1)
      swapAddressModes(plan);
  };
  plan::Plan plan = draft.fill(variation);
  auto kind = FillKind(launch.number % kFillKinds);
  plan.extreme = !isFill || isZero || kind >= FillKind::Constants;
  plan.feedsNans = !isFill || isZero || kind == FillKind::Special;
  if (isFill && hasLoops)
    parameters.moderate(plan);
  parameters.write(plan, launch.values);
  adapt(plan, launch, 0);
  return plan;
}

void Generator::adapt(plan::Plan &plan, const Launch &launch, uint32_t version) const {
  programs.stage->place(launch, *programs.versions[version], plan);
  plan::Stage &stage = plan.pipelines.front().stages.front();
  stage.subgroupSize = launch.subgroupSize;
  stage.specializations = programs.constants.values(version, setOf(launch));
}

uint64_t Generator::largestGivenBuffer() const {
  uint64_t largest = kLargestGivenBuffer;
  for (const Block &block : programs.draft->blocks)
    if (block.isGiven)
      largest = std::max(largest, 4 * programs.draft->plan.resources[block.resource].data.size());
  return std::min<uint64_t>(largest, 1 << 30);
}

bool Generator::grow(Launch &launch, uint32_t resource, uint64_t bytes, uint32_t version,
                     uint64_t neededByFirstFill) const {
  const run::Inputs &inputs = programs.inputs;
  uint64_t most = kLargestBuffer;
  if (inputs.dispatch || !inputs.members.empty() || !inputs.buffers.empty() ||
      !inputs.lengths.empty() || !inputs.specializations.empty())
    most = chosen || (launch.source == Source::Fill && launch.number == 0)
               ? largestGivenBuffer()
               : std::clamp(2 * neededByFirstFill, kLargestBuffer, largestGivenBuffer());
  auto found = programs.draft->arrays.find(resource);
  // A second version may go further, so that its outputs can be compared. Whether it does go
  // further shows on a launch with tight buffers.

  if (found == programs.draft->arrays.end() || found->second.isFixed ||
      bytes > most * (version == 0 ? 1 : 4) ||
      (version != 0 && (launch.hasTightBuffers || !hasFreeLength(resource))))
    return false;
  launch.lengths[resource] = lengthFor(found->second, bytes, launch.hasTightBuffers);
  return assumptions.holdFor(launch);
}

bool Generator::hasFreeLength(uint32_t resource) const {
  return !programs.draft->arrays.at(resource).isFixed && !measured.contains(resource) &&
         !assumptions.namesLength(resource);
}

std::optional<Launch> Generator::withTightBuffers(const Launch &launch) const {
  // A host binds whole arrays, also where the original skips their end or has nothing to do. So a
  // size of 0 says nothing of them, and each gets at least the product of the sizes.
  uint64_t elements = 1;
  for (uint64_t value : launch.values)
    elements = std::min(elements * (value <= kLargestSize ? value : 1), kLargestBuffer);
  Launch tight = launch;
  tight.hasTightBuffers = false;
  for (const auto &[resource, array] : programs.draft->arrays)
    if (elements != 0 && hasFreeLength(resource)) {
      tight.lengths[resource] =
          lengthFor(array, std::min(array.offset + elements * array.stride, kLargestBuffer), true);
      tight.hasTightBuffers = true;
    }
  return tight.hasTightBuffers ? std::optional(tight) : std::nullopt;
}

plan::GivenData Generator::givenData() const {
  const Draft &draft = *programs.draft;
  plan::GivenData given;
  for (const Block &block : draft.blocks)
    if (auto array = draft.arrays.find(block.resource); array != draft.arrays.end())
      (array->second.isFixed ? given.lengths : given.unsized).push_back(block.resource);
    else if (block.isGiven && block.resource != draft.plan.pipelines.front().pushConstants &&
             block.resource != draft.plan.pipelines.front().rayTracing.record)
      given.contents.push_back(block.resource);
  if (!programs.inputs.dispatch && draft.plan.pipelines.front().isCompute())
    given.freeAxes = programs.versions.front()->axes;
  return given;
}

Launch Generator::resized(const Launch &launch, size_t axis, uint32_t groups) const {
  const Draft &draft = *programs.draft;
  Launch other = launch;
  other.arguments[axis] = programs.stage->roundUp(groups, axis);
  plan::GivenData given = givenData();
  uint64_t longest = 0;
  for (const std::vector<uint32_t> *resources : {&given.contents, &given.lengths})
    for (uint32_t resource : *resources)
      for (const plan::Array &array : plan::arraysOf(draft.plan.resources[resource]))
        longest = std::max(longest, array.count);
  // A shader that asks for the length of an output may use it as the bound of its inputs too.
  for (uint32_t resource : given.unsized) {
    uint64_t usual = plan::arraysOf(draft.plan.resources[resource]).back().count;
    uint64_t length =
        measured.contains(resource) ? longest : std::max({usual, longest, invocations(other)});
    other.lengths[resource] =
        std::clamp<uint64_t>(largestGivenBuffer() / draft.arrays.at(resource).stride, 1, length);
  }
  return satisfying(std::move(other));
}

bool Generator::isSingleInvocation(const Launch &launch) const {
  return invocations(*this->launch(Source::Fill, 0)) > 1 &&
         (launch.source == Source::Single || launch.isOnePixel || invocations(launch) == 1);
}

Launch Generator::spelledOut(const Launch &launch) const {
  Launch other = launch;
  if (launch.source == Source::Fill && !chosen)
    other.values = parameters.read(plan(launch));
  return other;
}

bool Generator::mayDrawSpecial(const Launch &launch) const {
  if (launch.source == Source::Fill)
    return FillKind(launch.number % kFillKinds) == FillKind::Special;
  return launch.source != Source::Zero && randomFor(launch, Nans).percent(5);
}

bool Generator::hasExtremeFloats(const Launch &launch) const {
  return mayDrawSpecial(launch) && !programs.inputs.wellScaled;
}

std::vector<Launch> Generator::smallerThan(const Launch &launch) const {
  if (chosen)
    return {};
  std::vector<Launch> smaller = programs.stage->smallerThan(launch);
  for (std::vector<uint64_t> &values : parameters.smallerThan(launch.values))
    smaller.emplace_back(launch).values = std::move(values);
  // Their buffers grow again, as far as they need.
  std::map<uint32_t, uint64_t> lengths = this->launch(launch.source, launch.number)->lengths;
  for (Launch &each : smaller) {
    each.lengths = lengths;
    each = satisfying(std::move(each));
  }
  if (launch.hasTightBuffers) {
    std::vector<Launch> loose = std::exchange(smaller, {});
    for (const Launch &each : loose)
      if (std::optional<Launch> tight = withTightBuffers(each))
        smaller.push_back(std::move(*tight));
  }
  // To mend an assumption, other numbers may have grown.
  auto sizeOf = [](const Launch &each) {
    auto add = [](long double sum, uint64_t number) { return sum + number; };
    return std::accumulate(each.values.begin(), each.values.end(),
                           std::accumulate(each.arguments.begin(), each.arguments.end(), 0.0L, add),
                           add);
  };
  if (!assumptions.empty())
    std::erase_if(smaller, [&](const Launch &each) { return sizeOf(each) >= sizeOf(launch); });
  return smaller;
}

std::optional<Launch> Generator::like(const Launch &model, uint32_t number) const {
  std::optional<Launch> other = launch(Source::Search, number);
  other->subgroupSize = model.subgroupSize;
  std::ranges::copy(model.values, other->values.begin());
  if (!programs.stage->options(model).empty()) // Only what options can say can be repeated.
    other->arguments = model.arguments;
  return satisfying(std::move(*other));
}

std::optional<Launch> Generator::sweep(uint32_t step, uint32_t number) const {
  Launch other = *launch(Source::Search, number);
  for (size_t axis = 0; axis < 3 && !programs.inputs.dispatch; ++axis)
    other.arguments[axis] = programs.stage->roundUp(1, axis);
  Filler random = randomFor(other, Values);
  other.values = parameters.sweep(random, step);
  return other.values.empty() ? std::nullopt : std::optional(satisfying(other));
}

std::vector<std::string> Generator::options(const Launch &launch) const {
  std::vector<std::string> words{"--seed", std::to_string(programs.inputs.seed), "--fill",
                                 nameOf(launch.source, launch.number)};
  Launch usual = *this->launch(launch.source, launch.number);
  if (launch.source == Source::Search || launch.arguments != usual.arguments)
    std::ranges::move(programs.stage->options(launch), std::back_inserter(words));
  if (launch.source != Source::Fill || launch.values != usual.values)
    std::ranges::move(parameters.options(launch.values), std::back_inserter(words));
  if (launch.subgroupSize != usual.subgroupSize)
    words.insert(words.end(), {"--subgroup-size", std::to_string(launch.subgroupSize)});
  std::map<std::string, uint64_t> grown;
  // The arrays of a fill would shrink with its dispatch, and then get other contents.
  if (launch.source == Source::Fill && launch.arguments != usual.arguments)
    for (const auto &[resource, array] : programs.draft->arrays)
      if (!array.isFixed)
        grown[array.key] = plan::arraysOf(programs.draft->plan.resources[resource]).back().count;
  for (auto [resource, length] : launch.lengths)
    if (usual.lengths[resource] != length || launch.hasTightBuffers ||
        (launch.source == Source::Search && assumptions.namesLength(resource)))
      grown[programs.draft->arrays.at(resource).key] = length;
  for (const auto &[key, length] : grown)
    words.insert(words.end(), {"--length", formatted("{}={}", key, length)});
  return words;
}

std::vector<std::string> Generator::circumstances(const Launch &launch) const {
  std::vector<std::string> all = describeBuiltIns(launch);
  if (launch.target)
    all.push_back(formatted("a target of {}x{}", (*launch.target)[0], (*launch.target)[1]));
  if (uint32_t first = launch.arguments[3]; first != 0)
    all.push_back(formatted("instances from {}", first));
  return all;
}

} // namespace spvrt::search

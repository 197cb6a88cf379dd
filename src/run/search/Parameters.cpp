#include "run/search/Parameters.h"

#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <cmath>

namespace spvrt::search {
namespace {

using namespace harness;

constexpr uint64_t kLargestSize = 4096;
constexpr size_t kMostSearched = 128;
/// Of a fill. Sums of such bounds do not wrap around.
constexpr int64_t kLargestBound = (1 << 24) - 1;
/// How far a runtime array grows to hold an element that is set.
constexpr uint64_t kLargestBuffer = 64 << 20;

uint64_t logUniform(Filler &random, uint64_t most) {
  return static_cast<uint64_t>(std::pow(static_cast<double>(most + 1), random.unit()));
}

MemberKey keyOf(const plan::Pipeline &pipeline, uint32_t resource, uint32_t offset) {
  for (const plan::Binding &binding : pipeline.bindings)
    if (binding.elements.front().resource == resource)
      return {binding.set, binding.binding, offset};
  return {kPushSet, resource == pipeline.pushConstants ? 0U : 1U, offset};
}

} // namespace

Parameters::Parameters(const Draft &draft, const Members &members,
                       const std::vector<const AnalyzedShader *> &versions,
                       const run::Inputs &inputs, std::span<const Member> assumed)
    : members(members), draft(draft) {
  std::map<MemberKey, Roles> roles;
  std::set<uint64_t> sizes{32, 64};
  for (const AnalyzedShader *version : versions) {
    findRoles(*version, roles);
    const Module &module = version->module;
    for (const Instruction &instruction : module.instructions())
      if (instruction.spec->role == binary::Role::Constant && instruction.type &&
          module[instruction.type].opcode() == Op::OpTypeInt)
        for (uint64_t value : module.value(instruction.result))
          // Smaller ones mostly number the members of structs.
          if (value > 15 ? value <= 16 * kLargestSize : value == 4 || value == 8)
            sizes.insert(value);
  }
  tiles.assign(sizes.begin(), sizes.end());

  for (const auto &[name, text] : inputs.members)
    set(name, text);
  auto rolesOf = [&](const Member &member) {
    return roles.find(keyOf(draft.plan.pipelines.front(), member.block->resource, member.offset));
  };
  for (const Member &member : assumed) {
    makeRoom(member);
    if (!givenValueOf(member))
      searched.push_back({member, members.nameOf(member),
                          rolesOf(member) == roles.end() || member.scalar.isFloat()
                              ? Roles()
                              : rolesOf(member)->second});
  }
  assumedCount = searched.size();
  for (const Member &member : members.listed())
    if (auto found = rolesOf(member); found != roles.end() && !member.scalar.isFloat() &&
                                      searched.size() < kMostSearched && !givenValueOf(member) &&
                                      indexOf(member) == searched.size())
      searched.push_back({member, members.nameOf(member), found->second});
}

std::optional<uint64_t> Parameters::givenValueOf(const Member &member) const {
  // Of two options that set it, the later counts.
  if (auto last = std::find_if(given.rbegin(), given.rend(),
                               [&](const auto &each) { return each.first == member; });
      last != given.rend())
    return last->second;
  if (!member.block->isGiven)
    return std::nullopt;
  const plan::Bytes &data = draft.plan.resources[member.block->resource].data;
  return member.offset + member.scalar.size() > data.size()
             ? 0
             : plan::readBits(data, member.offset * 8, member.scalar.bits);
}

uint32_t Parameters::indexOf(const Member &member) const {
  return std::ranges::find_if(searched, [&](const Member &each) { return each == member; }) -
         searched.begin();
}

void Parameters::makeRoom(const Member &member) {
  uint32_t resource = member.block->resource;
  uint64_t end = member.offset + member.scalar.size();
  auto array = draft.arrays.find(resource);
  bool canGrow = array != draft.arrays.end() && !array->second.isFixed;
  if (end > (canGrow ? kLargestBuffer : draft.plan.resources[resource].data.size()))
    throw BadOverride(formatted("'{}' lies beyond the end of its buffer", member.path));
  if (canGrow && member.offset >= array->second.offset)
    leastLengths[resource] = std::max(
        leastLengths[resource], (member.offset - array->second.offset) / array->second.stride + 1);
}

void Parameters::set(const std::string &name, const std::string &text) {
  std::vector<Member> found = members.find(name);
  if (found.empty())
    return;
  overridden.insert("--set " + name);
  if (const Block *first = found.front().block, *last = found.back().block; first->key != last->key)
    throw BadOverride(formatted("'{0}' is a member of two blocks; write {1}.{0} or {2}.{0}", name,
                                first->key, last->key));
  // The blocks of an array of descriptors all get the values.
  auto count = static_cast<size_t>(std::ranges::count(found, found.front().block, &Member::block));
  std::vector<std::string> numbers = splitList(text);
  if (numbers.size() != count)
    throw BadOverride(
        formatted("'{}' takes {}, not {}", name, counted(count, "number"), numbers.size()));
  for (size_t at = 0; at < found.size(); ++at) {
    const std::string &number = numbers[at % count];
    std::optional<uint64_t> value = found[at].scalar.parse(number == "true"    ? "1"
                                                           : number == "false" ? "0"
                                                                               : number);
    if (!value)
      throw BadOverride(formatted("'{}' is no value for the member '{}'", number, name));
    makeRoom(found[at]);
    given.emplace_back(found[at], *value);
  }
}

uint64_t Parameters::drawSize(Filler &random, uint64_t most) const {
  if (random.percent(50))
    return logUniform(random, most);
  uint64_t tile = tiles[random.below(tiles.size())];
  std::array sizes{tile - 1, tile,     tile + 1,     2 * tile + 1,
                   2 * tile, 4 * tile, 3 * tile + 2, tile + random.below(7 * tile)};
  uint64_t size = sizes[random.below(sizes.size())];
  return size <= most || most == kLargestSize ? size : 1 + random.below(most);
}

std::vector<uint64_t> Parameters::draw(Filler &random, const FillHints &hints,
                                       uint32_t groups) const {
  // Loops nest, so with many bounds most must be small for the launch to end.
  uint64_t most =
      std::array<uint64_t, 6>{6, 24, 80, 300, kLargestSize, kLargestSize}[random.below(6)];
  uint64_t smallShare = std::array{0, 0, 50, 80}[random.below(4)];
  std::vector<uint64_t> values;
  for (const Searched &member : searched) {
    if (member.scalar.isFloat()) {
      values.push_back(random.draw(member.scalar));
      continue;
    }
    uint64_t value = 0;
    if (member.roles.isBound)
      value = random.percent(2)            ? 0
              : random.percent(smallShare) ? 1 + random.below(4)
                                           : drawSize(random, most);
    else if (random.percent(60))
      value = random.below(5);
    else if (random.percent(30))
      value = hints.integers[random.below(hints.integers.size())] + random.below(4) / 3;
    else
      value = random.percent(10) ? random.next() : drawSize(random, most);
    if (member.scalar.kind == Scalar::Kind::Signed && random.below(20 + 4 * searched.size()) < 2)
      value = -1 - random.below(4);
    values.push_back(value);
  }
  drawStrides(random, groups, values);
  // Bounds that limit each other, and quotients that must not be 0, seldom fit when drawn apart.
  if (random.percent(10))
    values = withAllBounds(random, drawSize(random, most), groups);
  for (size_t at = 0; at < values.size(); ++at)
    if ((values[at] &= searched[at].scalar.mask()) == 0 && !searched[at].roles.mayBeZero())
      values[at] = 1;
  return values;
}

std::vector<uint64_t> Parameters::drawAssumed(Filler &random) const {
  std::vector<uint64_t> values(assumedCount);
  for (size_t at = 0; at < assumedCount; ++at)
    values[at] = random.draw(searched[at].scalar) &
                 (searched[at].roles.isBound ? kLargestBound : UINT64_MAX);
  return values;
}

void Parameters::makeExtreme(Filler &random, bool sparesBounds,
                             std::vector<uint64_t> &values) const {
  if (values.empty())
    return;
  size_t at = random.below(values.size());
  uint64_t mask = searched[at].scalar.mask();
  if (!searched[at].scalar.isFloat() && !(sparesBounds && searched[at].roles.isBound))
    values[at] = std::array{mask, mask / 2, mask / 2 + 1}[random.below(3)];
}

std::vector<uint64_t> Parameters::withAllBounds(Filler &random, uint64_t size,
                                                uint32_t groups) const {
  std::vector<uint64_t> values;
  values.reserve(searched.size());
  for (const Searched &member : searched)
    values.push_back(member.roles.isBound && !member.roles.isDivisor ? size & member.scalar.mask()
                                                                     : member.scalar.fromNumber(1));
  drawStrides(random, groups, values);
  return values;
}

std::vector<uint64_t> Parameters::sweep(Filler &random, uint32_t step) const {
  constexpr uint64_t kMultiples = 16;
  std::set<uint64_t> sizes;
  for (uint64_t tile : tiles)
    for (uint64_t multiple = 2; multiple <= kMultiples && tile >= 64; ++multiple)
      sizes.insert(std::min(tile * multiple, kMultiples * kLargestSize));
  if (step >= sizes.size() ||
      std::ranges::none_of(searched, [](const Searched &each) { return each.roles.isBound; }))
    return {};
  return withAllBounds(random, *std::next(sizes.begin(), step), 1);
}

/// Strides of stores must keep rows apart, and those of batches whole matrices. Which is which is
/// not known, so each spans the one before, in their order or in another.
void Parameters::drawStrides(Filler &random, uint32_t groups, std::vector<uint64_t> &values) const {
  std::vector<uint64_t> bounds{1};
  std::vector<size_t> strides;
  auto see = [&](const Searched &member, uint64_t value) {
    if (member.roles.isBound && member.scalar.toSigned(value) > 0 && value <= 16 * kLargestSize)
      bounds.push_back(value);
  };
  for (size_t at = 0; at < searched.size(); ++at) {
    see(searched[at], values[at]);
    if (const Roles &roles = searched[at].roles;
        roles.isStoreStride && !roles.isBound && !roles.isDivisor)
      strides.push_back(at);
  }
  for (const auto &[member, value] : given)
    if (!member.scalar.isFloat() && value <= 16 * kLargestSize)
      bounds.push_back(value);
  uint64_t largest = std::ranges::max(bounds);
  for (size_t at = 0; at < searched.size(); ++at)
    if (const Roles &roles = searched[at].roles;
        roles.isLoadStride && !roles.isStoreStride && !roles.isBound && random.percent(30))
      values[at] = std::min(largest, kLargestSize / 8) + random.below(8);
  if (random.percent(20))
    return;
  if (random.percent(30))
    std::ranges::reverse(strides);
  uint64_t span = largest;
  for (size_t at : strides) {
    if (random.percent(10))
      continue;
    values[at] = span + random.below(4);
    // A row is chosen by a workgroup, or by an index below some bound.
    span = values[at] * (random.percent(50) ? groups : std::min<uint64_t>(largest, 32 * groups));
  }
}

void Parameters::write(plan::Plan &plan, const std::vector<uint64_t> &values) const {
  auto put = [&](const Member &member, uint64_t value) {
    plan::Resource &resource = plan.resources[member.block->resource];
    plan::writeBits(resource.data.edit(), member.offset * 8, member.scalar.bits, value);
    std::erase(resource.addresses, member.offset);
  };
  for (size_t at = 0; at < values.size(); ++at)
    put(searched[at], values[at]);
  for (const auto &[member, value] : given)
    put(member, value);
}

std::vector<uint64_t> Parameters::read(const plan::Plan &plan) const {
  std::vector<uint64_t> values;
  values.reserve(searched.size());
  for (const Searched &member : searched)
    values.push_back(plan::readBits(plan.resources[member.block->resource].data, member.offset * 8,
                                    member.scalar.bits));
  return values;
}

void Parameters::moderate(plan::Plan &plan) const {

  for (const Searched &member : searched) {
    plan::Bytes &data = plan.resources[member.block->resource].data.edit();
    uint64_t bits = plan::readBits(data, member.offset * 8, member.scalar.bits);
    int64_t value = member.scalar.toSigned(bits);
    bool isSmallNegative =
        member.scalar.kind == Scalar::Kind::Signed && value < 0 && value >= -kLargestBound;
    if (member.roles.isBound && !isSmallNegative)
      plan::writeBits(data, member.offset * 8, member.scalar.bits, bits & kLargestBound);
  }
}

std::vector<std::vector<uint64_t>>
Parameters::smallerThan(const std::vector<uint64_t> &values) const {
  std::vector<std::vector<uint64_t>> smaller;
  for (size_t at = 0; at < values.size(); ++at) {
    uint64_t old = values[at];
    for (uint64_t value : std::set<uint64_t>{0, 1, old / 2, old - old / 4, old - old / 16, old - 1})
      if (value < old && (value <= 1 || old <= 1 << 24) &&
          (value == 0 ? searched[at].roles.mayBeZero() : !searched[at].scalar.isFloat()))
        smaller.emplace_back(values)[at] = value;
  }
  return smaller;
}

std::vector<std::string> Parameters::options(const std::vector<uint64_t> &values) const {
  std::vector<std::string> words;
  for (size_t at = 0; at < values.size(); ++at)
    words.insert(words.end(),
                 {"--set", searched[at].name + "=" + searched[at].scalar.toText(values[at])});
  return words;
}

} // namespace spvrt::search

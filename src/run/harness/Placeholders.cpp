// Values for specialization constants whose defaults no host uses.

#include "run/harness/Constants.h"
#include "run/plan/Inputs.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using plan::Alternative;

/// Beyond this, a length has most likely wrapped around from below 0.
constexpr uint64_t kLongestArray = 1 << 26;

/// For each array whose length is impossible under these values, the SpecIds that it is made from.
std::vector<std::set<uint32_t>> findEmptyArrays(std::span<const WordSpan> versions,
                                                std::span<const Specializations> fixed,
                                                const Specializations &changes) {
  std::vector<std::set<uint32_t>> found;
  for (size_t version = 0; version < versions.size(); ++version) {
    Specializations values = changes;
    values.insert(fixed[version].begin(), fixed[version].end());
    Module module(versions[version], values);
    for (const Instruction &type : module.globals())
      if (type.opcode() == Op::OpTypeArray)
        if (std::span<const uint64_t> length = module.value(type.operand(1));
            !length.empty() && (length[0] == 0 || length[0] > kLongestArray))
          found.push_back(findSpecIds(module, type.operand(1)));
  }
  return found;
}

} // namespace

void Constants::replaceEmptyArrays() {
  Specializations changes;
  std::vector<std::set<uint32_t>> empty = findEmptyArrays(versions, fixedValues, changes);
  // Changes the constants of the first such array: each alone, and then all that are 0 or 1.
  auto mendOne = [&] {
    std::vector<std::set<uint32_t>> groups;
    std::set<uint32_t> placeholders;
    for (uint32_t id : empty.front())
      if (!givenValues.contains(id) && constants.contains(id) && !constants[id].scalar.isFloat()) {
        groups.push_back({id});
        if (valueOf(id) <= 1)
          placeholders.insert(id);
      }
    groups.push_back(placeholders);
    for (uint64_t factor : {2, 4, 8, 16, 64, 256, 0})
      for (const std::set<uint32_t> &group : groups) {
        Specializations tried = changes;
        for (uint32_t id : group)
          tried[id] = constants[id].isBoolean
                          ? !valueOf(id)
                          : std::max<uint64_t>(std::max<uint64_t>(valueOf(id), 1) * factor, 1) &
                                constants[id].scalar.mask();
        std::optional<Specializations> suitable = satisfy(tried);
        auto rest = suitable ? findEmptyArrays(versions, fixedValues, *suitable) : empty;
        if (rest.size() < empty.size()) {
          changes = std::move(*suitable);
          empty = std::move(rest);
          return true;
        }
      }
    return false;
  };
  while (!empty.empty() && mendOne())
    continue;
  if (!empty.empty()) {
    std::string options;
    for (uint32_t id : empty.front())
      options += formatted("{}--spec {}", options.empty() ? "" : " or ", id);
    advice = "an array has no elements under these constants; give other values with " + options;
    return;
  }
  std::erase_if(changes, [&](const auto &each) { return each.second == valueOf(each.first); });
  for (auto [id, value] : changes)
    take(id, value);
  if (!changes.empty())
    notes.push_back(formatted("{} was taken, since an array has no elements otherwise",
                              plan::describe(inputsOf(changes))));
}

void Constants::addPlaceholderValues(std::vector<Alternative> &all) const {
  std::vector<uint32_t> ofMatrices, ofSizes, ofAll;
  for (const auto &[id, constant] : constants) {
    if (givenValues.contains(id) || constant.isBoolean || constant.scalar.isFloat())
      continue;
    if (constant.sizesMatrix)
      ofMatrices.push_back(id);
    if (constant.initial > 1 || constant.sizesWorkgroup || constant.sizesMatrix)
      continue;
    ofAll.push_back(id);
    if (constant.shapesModule)
      ofSizes.push_back(id);
  }
  auto add = [&](Alternative::Role role, const std::vector<uint32_t> &group,
                 const std::vector<uint64_t> &numbers) {
    Specializations values;
    for (size_t at = 0; at < group.size(); ++at)
      values[group[at]] = numbers[at % numbers.size()];
    if (!group.empty() && (numbers.size() == 1 || numbers.size() == group.size()))
      all.push_back(alternativeOf(role, values));
  };
  // The shapes that devices offer, as M, N and K.
  for (const std::vector<uint64_t> &shape : std::initializer_list<std::vector<uint64_t>>{
           {16}, {8}, {16, 8, 16}, {8, 8, 16}, {8, 16, 16}, {16, 16, 32}, {8, 8, 32}})
    add(Alternative::Role::ForMatrices, ofMatrices, shape);
  for (uint64_t number : {64, 256, 1024, 4096})
    add(Alternative::Role::ForPlaceholders, ofSizes, {number});
  for (uint64_t number : {4, 64})
    if (ofAll != ofSizes || number != 64)
      add(Alternative::Role::ForPlaceholders, ofAll, {number});
}

} // namespace spvrt::harness

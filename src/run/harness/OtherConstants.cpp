// The other values that specialization constants are tried with.

#include "run/harness/Constants.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::harness {

using plan::Alternative;

constexpr uint64_t kLargeWorkgroup = 512;

Alternative Constants::alternativeOf(Alternative::Role role, const Specializations &values) const {
  Alternative alternative{role, inputsOf(values)};
  for (auto [id, value] : values) {
    const std::string &name = constants.at(id).name;
    alternative.varied.push_back(
        {{plan::Input::Kind::Constant, id},
         "the specialization constant " + (name.empty() ? std::to_string(id) : "'" + name + "'"),
         formatted("--spec {}", id)});
  }
  return alternative;
}

std::vector<Alternative> Constants::listed() const {
  std::vector<Alternative> all;
  for (const Combination &combination : std::span(combinations).subspan(1))
    all.push_back({Alternative::Role::Listed, combination.listed});
  return all;
}

void Constants::addReshapings(std::vector<Alternative> &all) const {
  // A host often must keep equal constants equal, so they change together.
  std::map<std::pair<bool, uint64_t>, std::vector<uint32_t>> groups;
  for (const auto &[id, constant] : constants)
    if (!isFree(id) && !givenValues.contains(id) && !constant.scalar.isFloat())
      groups[{constant.isBoolean, valueOf(id)}].push_back(id);
  for (bool isFirst : {true, false})
    for (const auto &[key, group] : groups) {
      auto [isBoolean, value] = key;
      bool sizesWorkgroup =
          std::ranges::any_of(group, [&](uint32_t id) { return constants.at(id).sizesWorkgroup; });
      // Workgroups stay powers of two, as reductions need, and an axis that is not used stays so.
      uint64_t other = isBoolean        ? !value
                       : isFirst        ? 2 * value
                       : sizesWorkgroup ? value / 2
                                        : value + 1;
      if (isBoolean ? !isFirst
                    : other == value || (sizesWorkgroup && value == 1) ||
                          (!isFirst && other == 2 * value) || other > 1 << 16)
        continue;
      Specializations values;
      for (uint32_t id : group)
        values[id] = other;
      all.push_back(alternativeOf(Alternative::Role::Guess, values));
      // Only a large workgroup has more subgroups than a subgroup has invocations.
      if (!isFirst && sizesWorkgroup && 2 * value < kLargeWorkgroup) {
        for (uint32_t id : group)
          values[id] = kLargeWorkgroup;
        all.push_back(alternativeOf(Alternative::Role::Guess, values));
      }
    }
}

void Constants::addComparedValues(std::vector<Alternative> &all) const {
  constexpr size_t kMostValues = 8;
  for (const auto &[id, constant] : constants) {
    if (givenValues.contains(id) || constant.isBoolean || constant.sizesWorkgroup ||
        constant.scalar.isFloat())
      continue;
    std::set<uint64_t> tried{valueOf(id)};
    for (uint32_t set = 1; set < setCount(); ++set)
      for (const plan::Specialization &own : values(0, set))
        if (own.id == id)
          tried.insert(own.value);
    size_t count = 0;
    for (auto number = constant.comparedWith.rbegin(); number != constant.comparedWith.rend();
         ++number)
      for (int step : {1, 0, -1})
        if (uint64_t value = (*number + step) & constant.scalar.mask();
            count < kMostValues && (step >= 0 || *number > 1) && tried.insert(value).second &&
            satisfy({{id, value}})) {
          all.push_back(alternativeOf(Alternative::Role::Guess, {{id, value}}));
          ++count;
        }
  }
}

std::vector<Alternative> Constants::alternatives() const {
  std::vector<Alternative> all = listed();
  addPlaceholderValues(all);
  addReshapings(all);
  addComparedValues(all);
  return all;
}

} // namespace spvrt::harness

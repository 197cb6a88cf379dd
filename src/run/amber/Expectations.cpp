// EXPECT.

#include "run/amber/Parser.h"

#include <algorithm>

namespace spvrt::amber {

using Kind = plan::Expectation::Kind;

void Parser::parseTolerances(plan::Expectation &expectation, size_t most) {
  constexpr plan::Scalar real{plan::Scalar::Kind::Float, 64};
  do {
    std::string word = tokens.word("a tolerance");
    bool percent = word.ends_with('%');
    std::optional<uint64_t> amount = real.parse(word.substr(0, word.size() - percent));
    if (!amount || !(real.toNumber(*amount) >= 0))
      tokens.fail("'" + word + "' is no tolerance");
    expectation.tolerances.push_back({real.toNumber(*amount), tokens.accept("%") || percent});
  } while (expectation.tolerances.size() < most && tokens.atNumber());
}

void Parser::parseExpectation() {
  plan::Expectation expectation{.line = tokens.line(), .resource = find(buffers, "buffer")};
  const Element &element = elements[expectation.resource];
  expectation.other = expectation.resource;
  uint32_t form = tokens.choice({"idx", "eq_buffer", "rmse_buffer", "eq_histogram_emd_buffer"},
                                "IDX, EQ_BUFFER, RMSE_BUFFER or EQ_HISTOGRAM_EMD_BUFFER");
  uint32_t start = form == 0 ? tokens.count("an offset or x") : 0;

  if (form > 0) {
    expectation.kind = Kind(static_cast<uint32_t>(Kind::Pixels) + form);
    expectation.other = find(buffers, "buffer");
    spend(element.scalars.size() * sizeof(plan::Probe));
    expectation.probes = element.scalars;
    expectation.stride = element.size;
    if (expectation.kind != Kind::SameBytes) {
      tokens.expect("TOLERANCE");
      parseTolerances(expectation, 1);
    }
    if (expectation.kind == Kind::CloseHistograms && element.size != element.scalars.size())
      tokens.fail("histograms need channels of 8 bits");
    if (plan.resources[expectation.resource].data.empty())
      tokens.fail(plan.resources[expectation.resource].name + " has no contents");
  } else if (tokens.atNumber()) {
    expectation.kind = Kind::Pixels;
    expectation.area = {start, tokens.count("y"), 1, 1};
    if (tokens.accept("SIZE"))
      for (size_t axis : {2, 3})
        if (!(expectation.area[axis] = tokens.count("a size")))
          tokens.fail("an area of no pixels expects nothing");
    expectation.color.resize(3 + tokens.choice({"eq_rgb", "eq_rgba"}, "EQ_RGB or EQ_RGBA"));
    for (double &level : expectation.color)
      level = tokens.real("a color from 0 to 255");
    if (tokens.accept("TOLERANCE"))
      parseTolerances(expectation, expectation.color.size());
    // Colors count to 255, but a tolerance is in the units that a shader writes.
    for (plan::Tolerance &tolerance : expectation.tolerances)
      if (!tolerance.percent)
        tolerance.amount *= 255;
    useAsTexels(expectation.resource);
  } else {
    if (tokens.accept("TOLERANCE"))
      parseTolerances(expectation, 4);
    expectation.kind =
        Kind(tokens.choice({"eq", "ne", "lt", "le", "gt", "ge"}, "EQ, NE, LT, LE, GT or GE"));
    // The values follow the buffer's type from the offset on, as if an element started there.
    do {
      size_t count = expectation.probes.size();
      plan::Probe probe = element.scalars[count % element.scalars.size()];
      probe.offset += (start + count / element.scalars.size() * element.size) * 8;
      probe.value = tokens.value(probe.scalar);
      expectation.probes.push_back(probe);
    } while (!tokens.peek().empty());
  }
  for (uint32_t buffer : {expectation.resource, expectation.other})
    if (plan.resources[buffer].shape.samples > 1)
      tokens.fail(plan.resources[buffer].name + " is multisampled, and cannot be read");
  plan.expectations.push_back(std::move(expectation));
  stepsBefore.push_back(plan.steps.size());
}

/// An expectation that steps follow is about a copy, made where it stands.
void Parser::takeSnapshots() {
  std::vector<plan::Step> steps;
  size_t taken = 0;
  std::map<std::pair<size_t, uint32_t>, uint32_t> copies;
  for (size_t index = 0; index < stepsBefore.size() && stepsBefore[index] < plan.steps.size();
       ++index) {
    while (taken < stepsBefore[index])
      steps.push_back(plan.steps[taken++]);
    for (uint32_t *named : {&plan.expectations[index].resource, &plan.expectations[index].other}) {
      auto [copy, isNew] = copies.try_emplace({taken, *named}, plan.resources.size());
      if (isNew) {
        spend(plan.resources[*named].data.size() +
              (elements[*named].scalars.size() + 4) * sizeof(plan::Field));
        plan.resources.push_back(plan.resources[*named]);
        steps.push_back({plan::Step::Kind::Copy, copy->second, {*named}});
      }
      *named = copy->second;
    }
  }
  steps.insert(steps.end(), plan.steps.begin() + static_cast<ptrdiff_t>(taken), plan.steps.end());
  plan.steps = std::move(steps);
}

} // namespace spvrt::amber

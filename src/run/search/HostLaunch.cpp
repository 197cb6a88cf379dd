// Spells the launch that an application has made as options that a user could have given.

#include "run/search/Generator.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt::search {
namespace {

/// A whole frame of video would take an instrumented copy minutes, and reach no other code.
constexpr double kMostInvocations = 1 << 16;

/// Halves the longest side until the launch is small enough. A step has so many invocations.
template <size_t Count>
std::array<uint32_t, Count> shrunk(std::array<uint32_t, Count> size, double step) {
  auto total = [&] {
    double product = step;
    for (uint32_t side : size)
      product *= side;
    return product;
  };
  while (total() > kMostInvocations && std::ranges::max(size) > 1)
    *std::ranges::max_element(size) /= 2;
  return size;
}

Words parseWords(const std::string &text) {
  Words words;
  for (const std::string &item : text.empty() ? std::vector<std::string>() : splitList(text))
    if (std::optional<uint64_t> word = model::kUint32.parse(item))
      words.push_back(*word);
    else
      throw harness::BadOverride(formatted("'{}' in --host-push is no word of 32 bits", item));
  return words;
}

} // namespace

std::optional<plan::Alternative> Generator::findHostLaunch() const {
  const run::Inputs &inputs = programs.inputs;
  const plan::Pipeline &pipeline = programs.draft->plan.pipelines.front();
  run::Inputs added;
  if (inputs.hostDispatch && !inputs.dispatch && pipeline.isDispatched()) {
    plan::Launch smallest = *draw(plan::Launch::Source::Fill, 0);
    std::ranges::fill_n(smallest.arguments.begin(), 3, 1);
    added.dispatch = shrunk(*inputs.hostDispatch, static_cast<double>(invocations(smallest)));
  }
  if (inputs.hostDraw && !inputs.draw && !pipeline.isDispatched() &&
      programs.stage->stage != VK_SHADER_STAGE_FRAGMENT_BIT)
    added.draw = shrunk(*inputs.hostDraw, 1);
  // Addresses are not listed, so the host's stale ones give way to our own.
  Words words = parseWords(inputs.hostPush);
  plan::ByteSpan bytes = std::as_bytes(std::span(words));
  for (const Member &member : members.listed())
    if (member.block->resource == pipeline.pushConstants && !parameters.givenValueOf(member) &&
        member.offset + member.scalar.size() <= bytes.size())
      added.members.emplace(
          members.nameOf(member),
          member.scalar.toText(plan::readBits(bytes, member.offset * 8, member.scalar.bits)));
  if (!added.dispatch && !added.draw && added.members.empty())
    return std::nullopt;
  return plan::Alternative{plan::Alternative::Role::OfHost, std::move(added)};
}

} // namespace spvrt::search

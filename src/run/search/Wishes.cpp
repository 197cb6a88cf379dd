// Spells the bytes that are wanted of a launch as options that a user could have given.

#include "run/search/Generator.h"

#include <algorithm>
#include <cmath>

namespace spvrt::search {
namespace {

uint64_t bitsOf(const Member &member, const plan::Wish::Buffer &buffer) {
  uint64_t bits = 0;
  for (uint32_t at = 0; at < member.scalar.size(); ++at)
    if (auto byte = buffer.bytes.find(member.offset + at); byte != buffer.bytes.end())
      bits |= uint64_t{byte->second} << 8 * at;
  return bits;
}

/// See `FillHints::isWellScaled`.
bool isWellScaled(plan::Scalar scalar, uint64_t bits) {
  return !scalar.isFloat() || std::fabs(scalar.toNumber(bits)) <= 4;
}

} // namespace

std::optional<run::Inputs> Generator::grant(const plan::Wish &wish) const {
  const harness::Draft &draft = *programs.draft;
  run::Inputs added{.fill = nameOf(plan::Launch::Source::Zero, 0)};
  if (!programs.inputs.dispatch)
    added.dispatch = wish.dispatch;
  for (const plan::Wish::Buffer &buffer : wish.buffers) {
    auto block = std::ranges::find(draft.blocks, buffer.key, &harness::Block::key);
    if (block == draft.blocks.end() || block->isGiven)
      continue;
    uint64_t end = draft.plan.resources[block->resource].data.size();
    if (auto found = draft.arrays.find(block->resource);
        found != draft.arrays.end() && !found->second.isFixed) {
      end = UINT64_MAX;
      if (buffer.length.value_or(0) != 0)
        end =
            found->second.offset +
            found->second.stride * added.lengths.emplace(buffer.key, *buffer.length).first->second;
    }
    for (auto [offset, byte] : buffer.bytes) {
      std::optional<Member> member =
          byte == 0 ? std::nullopt : parameters.members.at(*block, offset);
      if (!member || member->offset + member->scalar.size() > end ||
          parameters.givenValueOf(*member))
        continue;
      uint64_t bits = bitsOf(*member, buffer);
      if (programs.inputs.wellScaled && !isWellScaled(member->scalar, bits))
        return std::nullopt;
      added.members.emplace(parameters.members.nameOf(*member), member->scalar.toText(bits));
    }
  }
  return added;
}

} // namespace spvrt::search

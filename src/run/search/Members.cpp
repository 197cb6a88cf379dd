#include "run/search/Members.h"

#include "run/plan/Compare.h"
#include "support/Format.h"

#include <algorithm>
#include <charconv>

namespace spvrt::search {
namespace {

using harness::Block;

/// That are listed of one block.
constexpr size_t kMostMembers = 4096;

std::string joined(const std::string &path, const std::string &name) {
  return path.empty() || name.empty() || name[0] == '[' ? path + name : path + "." + name;
}

/// Whether `path` is `start`, or a part of what that names.
bool liesIn(std::string_view path, std::string_view start) {
  return path.starts_with(start) &&
         (path.size() == start.size() || path[start.size()] == '.' || path[start.size()] == '[');
}

/// `path` is the field's own, and `base` is where the field around it starts.
void list(const Block &block, const plan::Field &field, const std::string &path, uint64_t base,
          std::vector<Member> &members) {
  base += field.offset;
  if (field.scalar.bits && field.target == plan::kNone)
    members.push_back({&block, path, base, field.scalar});
  for (uint64_t at = 0; at < std::max(field.count, 1U) && members.size() < kMostMembers; ++at)
    for (const plan::Field &member : field.members)
      list(block, member, joined(field.count ? formatted("{}[{}]", path, at) : path, member.name),
           base + at * field.stride, members);
}

/// Takes `[N]` from the start of a path.
std::optional<uint32_t> takeIndex(std::string_view &path) {
  uint32_t index = 0;
  if (!path.starts_with('['))
    return std::nullopt;
  auto [end, error] = std::from_chars(path.begin() + 1, path.end(), index);
  if (error != std::errc() || end == path.end() || *end != ']')
    return std::nullopt;
  path.remove_prefix(end + 1 - path.begin());
  return index;
}

std::array<std::string, 4> qualifiersOf(const Block &block) {
  return {"", block.variableName, block.typeName, block.key};
}

} // namespace

Members::Members(const harness::Draft &draft) : draft(draft) {
  for (const Block &block : draft.blocks) {
    std::vector<Member> own;
    for (const plan::Field &member : draft.plan.resources[block.resource].layout.members)
      if (!isRuntimeArray(block, member))
        list(block, member, member.name, 0, own);
    members.insert(members.end(), own.begin(), own.end());
  }
}

bool Members::isRuntimeArray(const Block &block, const plan::Field &member) const {
  auto array = draft.arrays.find(block.resource);
  return member.count == UINT32_MAX ||
         (array != draft.arrays.end() && member.offset >= array->second.offset);
}

std::vector<Member> Members::follow(const Block &block, std::string_view path) const {
  const plan::Field &layout = draft.plan.resources[block.resource].layout, *field = &layout;
  uint64_t base = 0;
  bool isUnbounded = false;
  for (std::string_view rest = path; !rest.empty();) {
    base += field->offset;
    if (field->count) {
      std::optional<uint32_t> index = takeIndex(rest);
      if (!index || (!std::exchange(isUnbounded, false) && *index >= field->count))
        return {};
      base += uint64_t{*index} * field->stride;
      field = &field->members.front();
      continue;
    }
    rest.remove_prefix(rest.starts_with('.'));
    auto member = std::ranges::find_if(
        field->members, [&](const plan::Field &each) { return liesIn(rest, each.name); });
    if (member == field->members.end())
      return {};
    rest.remove_prefix(member->name.size());
    isUnbounded = field == &layout && isRuntimeArray(block, *member);
    field = &*member;
  }
  std::vector<Member> found;
  if (field->target != plan::kNone) // It may have been taken for an address by mistake.
    found.push_back({&block, std::string(path), base + field->offset, field->scalar});
  else if (field != &layout && !isUnbounded)
    list(block, *field, std::string(path), base, found);
  return found;
}

std::vector<Member> Members::find(std::string_view name) const {
  std::vector<Member> found;
  for (const Block &block : draft.blocks) {
    size_t before = found.size();
    std::array<std::string, 4> qualifiers = qualifiersOf(block);
    for (const Member &member : members)
      if (member.block == &block && std::ranges::any_of(qualifiers, [&](const std::string &each) {
            return liesIn(joined(each, member.path), name);
          }))
        found.push_back(member);
    for (const std::string &qualifier : qualifiers)
      if (found.size() == before && (qualifier.empty() || liesIn(name, qualifier)))
        std::ranges::move(follow(block, name.substr(qualifier.size())), std::back_inserter(found));
  }
  return found;
}

std::optional<Member> Members::at(const Block &block, uint64_t byte) const {
  plan::Resource endless{.layout = draft.plan.resources[block.resource].layout};
  for (plan::Field &member : endless.layout.members)
    if (isRuntimeArray(block, member))
      member.count = UINT32_MAX;
  std::vector<Member> found = follow(block, plan::describe(endless, {.offset = byte * 8}));
  // Two members may have one name.
  if (found.size() != 1 || found.front().scalar.kind == plan::Scalar::Kind::Address ||
      byte - found.front().offset >= found.front().scalar.size())
    return std::nullopt;
  return found.front();
}

std::string Members::nameOf(const Member &member) const {
  std::string name = joined(member.block->variableName, member.path);
  return find(name).size() == 1 ? name : joined(member.block->key, member.path);
}

} // namespace spvrt::search

#include "run/vulkan/Addresses.h"

#include <algorithm>
#include <set>

namespace spvrt::vulkan {
namespace {

/// Eight bytes of a resource whose value lies in an addressable resource, or just after its end.
struct Candidate {
  uint32_t resource;
  uint64_t byte;
  uint64_t portable;
  /// The plan has put this very address there.
  bool isGiven;
};

std::optional<uint64_t> portableAt(const plan::Plan &plan, const RawContents &contents,
                                   uint32_t resource, uint64_t byte) {
  uint64_t value = plan::readBits(contents.bytes[resource], byte * 8, 64);
  for (uint32_t target = 0; target < contents.addresses.size(); ++target)
    if (uint64_t start = contents.addresses[target];
        start != 0 && value - start <= plan.resources[target].data.size())
      return portableAddress(target, value - start);
  return std::nullopt;
}

std::vector<Candidate> findCandidates(const plan::Plan &plan, const RawContents &contents) {
  std::vector<Candidate> found;
  if (std::ranges::none_of(plan.resources, &plan::Resource::addressable))
    return found;
  for (uint32_t index = 0; index < contents.bytes.size(); ++index) {
    const plan::Resource &resource = plan.resources[index];
    std::set<uint64_t> given(resource.addresses.begin(), resource.addresses.end());
    for (uint64_t byte = 0; byte + 8 <= contents.bytes[index].size(); byte += 4)
      if (std::optional<uint64_t> portable = portableAt(plan, contents, index, byte))
        found.push_back(
            {index, byte, *portable,
             given.contains(byte) && plan::readBits(resource.data, byte * 8, 64) == *portable});
  }
  return found;
}

} // namespace

bool mayHoldNewAddresses(const plan::Plan &plan, const RawContents &contents) {
  return !std::ranges::all_of(findCandidates(plan, contents), &Candidate::isGiven);
}

std::vector<plan::Bytes> withPortableAddresses(const plan::Plan &plan, RawContents contents,
                                               const RawContents *moved) {
  // Which address a place holds may depend on scheduling, so any address will do in `moved`.
  for (const auto &[resource, byte, portable, isGiven] : findCandidates(plan, contents))
    if (isGiven || (moved && portableAt(plan, *moved, resource, byte)))
      plan::writeBits(contents.bytes[resource], byte * 8, 64, portable);
  return std::move(contents.bytes);
}

} // namespace spvrt::vulkan

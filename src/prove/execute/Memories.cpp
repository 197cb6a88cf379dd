#include "prove/execute/Memories.h"

#include <algorithm>

namespace spvrt::prove {

using scalar::kNone;
using scalar::Memory;

Memories::Memories(const scalar::Program &original, const scalar::Program &second) {
  std::map<std::string_view, uint32_t> numbers;
  std::vector<Memory> joint;
  bool hasAddresses = false;
  for (const scalar::Program *program : {&original, &second})
    for (const Memory &memory : program->memories) {
      hasAddresses |= memory.kind == Memory::Kind::Addressed;
      if (memory.key.empty())
        continue;
      auto [found, isNew] = numbers.try_emplace(memory.key, joint.size());
      if (isNew) {
        joint.push_back({memory.kind, {}, 0, false, memory.isFixed});
        numbered.push_back(&memory);
      }
      joint[found->second].isWritten |= memory.isWritten;
      joint[found->second].mayAlias |= memory.mayAlias;
    }

  // A device address may point into any buffer.
  end = kFirstChain;
  std::vector<uint32_t> chains;
  std::set<uint32_t> ofBuffers;
  bool writesBuffer = false;
  for (const Memory &memory : joint) {
    bool isBuffer = memory.kind == Memory::Kind::Buffer;
    if (memory.mayAlias || (isBuffer && hasAddresses))
      chains.push_back(aliasedChain = aliasedChain == kNone ? end++ : aliasedChain);
    else if (memory.isWritten)
      chains.push_back(end++);
    else
      chains.push_back(memory.kind == Memory::Kind::Constant || memory.isFixed ? kFixed : kEffects);
    if (isBuffer)
      ofBuffers.insert(chains.back());
    writesBuffer |= isBuffer && memory.isWritten;
  }
  assumesDisjointBuffers = writesBuffer && ofBuffers.size() > 1;

  auto isUnnamed = [](const Memory &memory) {
    return memory.kind == Memory::Kind::Workgroup && memory.key.empty() &&
           (memory.isRead || memory.mayAlias);
  };
  firstWorkgroupChain = end;
  end += std::max(std::ranges::count_if(original.memories, isUnnamed),
                  std::ranges::count_if(second.memories, isUnnamed));
  privateEnd = end;
  for (size_t version = 0; const scalar::Program *program : {&original, &second}) {
    for (const Memory &memory : program->memories)
      if (!memory.key.empty())
        byVersion[version].push_back({numbers[memory.key], chains[numbers[memory.key]]});
      else if (isUnnamed(memory))
        byVersion[version].push_back({kNone, memory.mayAlias ? aliasedChain : kNone});
      else // No other invocation sees it, and its chain alone tells it from others.
        byVersion[version].push_back({uint32_t(joint.size()), privateEnd++});
    ++version;
  }
}

} // namespace spvrt::prove

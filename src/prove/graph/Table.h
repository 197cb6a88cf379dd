#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace spvrt::prove {

/// A hash table whose first few entries for each term lie beside those of the terms before and
/// after it. Work on a graph stays near its newest terms, so it then stays in the cache too.
///
/// An `Entry` is false while it is empty, and has a `hash()`. None is ever removed.
template <typename Entry, size_t kNear>
class Table {
public:
  /// The entry that `matches`, or else an empty one for the caller to fill before the next call.
  /// `newest` is the newest term in the key.
  template <typename Matches>
  Entry &find(uint32_t newest, uint64_t hash, const Matches &matches) {
    if (newest >= near.size())
      near.resize(std::max<size_t>(2 * near.size(), newest + 256));
    for (Entry &entry : near[newest])
      if (!entry || matches(entry))
        return entry;
    if (2 * farCount >= far.size())
      grow();
    Entry &entry = probe(hash, matches);
    farCount += !entry;
    return entry;
  }

private:
  template <typename Matches>
  Entry &probe(uint64_t hash, const Matches &matches) {
    size_t mask = far.size() - 1, place = hash & mask;
    while (far[place] && !matches(far[place]))
      place = (place + 1) & mask;
    return far[place];
  }

  void grow() {
    farCount = 0;
    for (const Entry &entry :
         std::exchange(far, std::vector<Entry>(std::max<size_t>(2 * far.size(), 256))))
      if (entry) {
        probe(entry.hash(), [](const Entry &) { return false; }) = entry;
        ++farCount;
      }
  }

  std::vector<std::array<Entry, kNear>> near;
  std::vector<Entry> far;
  /// At least as many as there are.
  size_t farCount = 0;
};

} // namespace spvrt::prove

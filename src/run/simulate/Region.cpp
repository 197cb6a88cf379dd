#include "run/simulate/Region.h"

#include <cstring>

namespace spvrt::simulate {
namespace {

/// Fewer pages than these, about 14 MB, are never packed.
constexpr size_t kLeastPagesToPack = 2048;
/// A page with more runs is not worth packing.
constexpr size_t kMostRuns = 16;

} // namespace

void Grains::load(uint64_t page) {
  pages.resize(std::max<uint64_t>(pages.size(), page + 1));
  pages[page] = std::make_unique<Page>();
  if (page >= packed.size() || packed[page].empty())
    return fresh.push_back(page);
  unpack(std::exchange(packed[page], {}), *pages[page]);
}

void Grains::unpack(std::span<const Run> runs, Page &page) {
  Grain *next = page.data();
  for (const Run &run : runs) {
    Words words = run.first;
    for (uint32_t left = run.count; left != 0; --left) {
      std::memcpy(static_cast<void *>(next++), words.data(), sizeof(Grain));
      for (size_t word = 0; word < words.size(); ++word)
        words[word] += run.step[word];
    }
  }
}

std::vector<Grains::Run> Grains::pack(const Page &page) {
  std::vector<Run> runs;
  Words previous{};
  for (const Grain &grain : page) {
    Words words, step;
    std::memcpy(words.data(), &grain, sizeof(Grain));
    for (size_t word = 0; word < words.size(); ++word)
      step[word] = words[word] - previous[word];
    previous = words;
    if (!runs.empty() && runs.back().count == 1)
      runs.back().step = step;
    if (!runs.empty() && runs.back().step == step)
      ++runs.back().count;
    else if (runs.size() == kMostRuns)
      return {};
    else
      runs.push_back({.first = words, .count = 1});
  }
  return runs;
}

void Grains::compact() {
  if (fresh.size() < kLeastPagesToPack)
    return;
  packed.resize(pages.size());
  // The newest pages are the likeliest to be touched again.
  auto end = fresh.begin() + static_cast<ptrdiff_t>(fresh.size() / 2);
  for (uint64_t page : std::span(fresh.begin(), end))
    if (packed[page] = pack(*pages[page]); !packed[page].empty())
      pages[page].reset();
  fresh.erase(fresh.begin(), end);
}

} // namespace spvrt::simulate

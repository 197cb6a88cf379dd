#pragma once

#include "run/plan/Plan.h"
#include "run/simulate/Races.h"

#include <memory>

namespace spvrt::simulate {

/// What has happened to each grain of one piece of memory. Only the pages that are touched exist.
class Grains {
public:
  struct Grain {
    Races::History history;
    /// The instruction at which its undefined value began, or 0.
    uint32_t poison = 0;
  };

  Grain &at(uint64_t offset) { return byIndex(offset >> shift); }
  Grain &byIndex(uint64_t index) {
    uint64_t page = index / kPage;
    if (page >= pages.size() || !pages[page])
      load(page);
    return (*pages[page])[index % kPage];
  }
  /// Finds grains that lie close together more quickly.
  class Cursor {
  public:
    explicit Cursor(Grains &grains) : grains(grains) {}

    Grain &byIndex(uint32_t index) {
      if (index - first >= kPage) [[unlikely]]
        page = &grains.byIndex(first = index / kPage * kPage);
      return page[index - first];
    }

  private:
    Grains &grains;
    uint64_t first = UINT32_MAX + uint64_t{1};
    Grain *page = nullptr;
  };

  uint32_t size() const { return 1U << shift; }

  /// Visits the offset of each grain that may have been touched, and the grain.
  template <typename Visit>
  void forEach(Visit visit) const {
    std::unique_ptr<Page> unpacked;
    for (uint64_t page = 0; page < pages.size(); ++page) {
      const Page *own = pages[page].get();
      if (page < packed.size() && !packed[page].empty()) {
        if (!unpacked)
          unpacked = std::make_unique<Page>();
        unpack(packed[page], *unpacked);
        own = unpacked.get();
      }
      for (uint64_t index = 0; own && index < kPage; ++index)
        visit((page * kPage + index) << shift, (*own)[index]);
    }
  }

  /// Packs older pages without loss, if there are many. References to grains become invalid. A page
  /// is packed at most once, so scattered accesses do not pay for it again and again.
  void compact();

  /// A grain has 1 << shift bytes. It must not change once one is touched.
  uint32_t shift = 2;
  bool hasPoison = false;

private:
  static constexpr size_t kPage = 128;
  using Page = std::array<Grain, kPage>;
  using Words = std::array<uint32_t, sizeof(Grain) / 4>;
  static_assert(sizeof(Words) == sizeof(Grain));

  /// Grains whose words are arithmetic progressions, as when neighbouring lanes access neighbouring
  /// grains.
  struct Run {
    Words first{}, step{};
    uint32_t count = 0;
  };

  /// Nothing if the page is too irregular.
  static std::vector<Run> pack(const Page &page);
  static void unpack(std::span<const Run> runs, Page &page);
  void load(uint64_t page);

  /// A page is in at most one of the two.
  std::vector<std::unique_ptr<Page>> pages;
  std::vector<std::vector<Run>> packed;
  /// The pages that `compact` has yet to try, oldest first.
  std::vector<uint64_t> fresh;
};

/// What one descriptor, one variable of a workgroup or one object behind addresses refers to.
struct Region {
  std::span<std::byte> bytes;
  Races::Storage storage = Races::Buffers;
  /// Null if nothing writes it and its reads are of no interest.
  Grains *grains = nullptr;
  /// Where the bytes begin in the resource, and so among the grains.
  uint32_t start = 0;
  uint32_t resource = plan::kNone;
  /// For workgroup memory, which grows as it is used.
  plan::Bytes *owner = nullptr;
  bool isZeroed = false;
};

} // namespace spvrt::simulate

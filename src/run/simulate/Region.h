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
      addPage(page);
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
    for (uint64_t page = 0; page < pages.size(); ++page)
      for (uint64_t index = 0; pages[page] && index < kPage; ++index)
        visit((page * kPage + index) << shift, (*pages[page])[index]);
  }

  /// A grain has 1 << shift bytes. It must not change once one is touched.
  uint32_t shift = 2;
  bool hasPoison = false;

private:
  static constexpr size_t kPage = 128;

  [[gnu::noinline]] void addPage(uint64_t page) {
    pages.resize(std::max<uint64_t>(pages.size(), page + 1));
    pages[page] = std::make_unique<std::array<Grain, kPage>>();
  }

  std::vector<std::unique_ptr<std::array<Grain, kPage>>> pages;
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

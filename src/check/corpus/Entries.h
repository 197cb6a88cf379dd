#pragma once

#include "check/corpus/Entry.h"

#include <deque>
#include <ranges>

namespace spvrt::corpus {

/// The subjects of a corpus, in order. One that is only a file takes little more memory than its
/// path, as a corpus may have millions.
class Entries {
public:
  Entries() = default;
  explicit Entries(Entry only) { add(std::move(only)); }

  void add(Entry entry);
  size_t size() const { return items.size(); }
  Entry operator[](size_t index) const;
  auto all() const & {
    return std::views::iota(size_t{0}, size()) |
           std::views::transform([this](size_t index) { return (*this)[index]; });
  }
  void all() && = delete;

private:
  struct Item {
    std::string path;
    /// The name is the path from here on.
    size_t nameStart = 0;
    /// Takes the place of both for any other entry.
    std::shared_ptr<const Entry> whole;
  };

  std::deque<Item> items;
};

} // namespace spvrt::corpus

#include "check/corpus/Entries.h"

namespace spvrt::corpus {

void Entries::add(Entry entry) {
  if (entry.path.ends_with(entry.name) && entry == Entry{{entry.path}, entry.name})
    items.push_back({.path = entry.path, .nameStart = entry.path.size() - entry.name.size()});
  else
    items.push_back({.whole = std::make_shared<Entry>(std::move(entry))});
}

Entry Entries::operator[](size_t index) const {
  const Item &item = items[index];
  return item.whole ? *item.whole : Entry{{item.path}, item.path.substr(item.nameStart)};
}

} // namespace spvrt::corpus

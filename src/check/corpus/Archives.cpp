#include "check/corpus/Archives.h"

#include "check/capture/Fossilize.h"
#include "support/Format.h"

#include <algorithm>
#include <cstring>
#include <fstream>

namespace spvrt::corpus {
namespace {

/// By their names. A module that no pipeline uses, or that is damaged, is still checked once.
std::map<std::string, capture::Settings> settingsOf(std::istream &archive,
                                                    const capture::ArchiveIndex::Module &module) {
  Result<Words> words = Words();
  if (std::ranges::any_of(module.uses, [](auto &use) { return !use.constants.empty(); }))
    words = capture::readModule(archive, module.offset);
  if (!words || module.uses.empty())
    return {{"", {}}};
  std::map<std::string, capture::Settings> all;
  for (const capture::Use &use : module.uses) {
    capture::Settings settings = capture::settingsOf(use, *words);
    all.try_emplace(settings.name(), std::move(settings));
  }
  return all;
}

} // namespace

Result<std::vector<Entry>> listArchive(const std::string &path, const std::filesystem::path &prefix,
                                       const Search &search) {
  std::ifstream archive(path, std::ios::binary);
  if (!archive)
    return Error{ErrorKind::System,
                 formatted("{}: error: cannot read: {}", path, std::strerror(errno))};
  Result<capture::ArchiveIndex> index = capture::indexArchive(archive);
  if (!index)
    return Error{index.error().kind, path + ": error: " + index.error().message};
  for (const std::string &warning : index->warnings)
    announce(search.onWarning, formatted("{}: warning: {}", path, warning));

  std::vector<Entry> entries;
  const std::string &wanted = search.options.module;
  for (const auto &[hash, module] : index->modules) {
    if (!wanted.empty() && !wanted.starts_with(hash))
      continue;
    for (auto &[name, settings] : settingsOf(archive, module)) {
      std::string whole = name.empty() ? hash : formatted("{},{}", hash, name);
      if (!wanted.empty() && wanted != hash && wanted != whole)
        continue;
      Entry entry{{.path = path, .module = whole}, prefix / (hash + ".spv"), "[" + whole + "]"};
      entry.name += name.empty() ? "" : "[" + name + "]";
      entry.archived = std::make_shared<Archived>(Archived{module.offset, std::move(settings)});
      entries.push_back(std::move(entry));
    }
  }
  for (const auto &[offset, damage] : index->damage) {
    std::string place = formatted("byte-{}", offset);
    if (!wanted.empty() && wanted != place)
      continue;
    Entry entry{{.path = path, .module = place}, prefix / place, "[" + place + "]"};
    entry.archived = std::make_shared<Archived>(Archived{offset});
    entry.refusal = std::make_shared<Verdict>(Verdict::fail(
        Kind::InvalidInput, formatted("{}: error: byte {}: {}", path, offset, damage)));
    entries.push_back(std::move(entry));
  }
  return entries;
}

} // namespace spvrt::corpus

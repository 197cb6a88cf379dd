// Pairs the shaders of two collections.

#include "check/corpus/Discover.h"
#include "run/amber/Script.h"
#include "run/plan/OptionTable.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::corpus {
namespace {

namespace fs = std::filesystem;

/// What an argument sets: its option and, in a table such as that of `--set`, its name.
std::string keyOf(const Argument &argument) {
  size_t equals = argument.back().find('=');
  return argument.front() +
         (equals == std::string::npos ? "" : " " + argument.back().substr(0, equals));
}

/// Both versions get the same launches, so a manifest gives those from either side.
void joinManifests(Entry &entry, const Entry &second) {
  if (!entry.options) {
    std::tie(entry.options, entry.manifestArguments, entry.runArguments, entry.origin) =
        std::tie(second.options, second.manifestArguments, second.runArguments, second.origin);
    return;
  }
  auto joined = std::make_shared<RoundTripOptions>(*entry.options);
  for (const Argument &argument : second.runArguments) {
    bool isSet = std::ranges::count(entry.runArguments, keyOf(argument), keyOf) > 0;
    auto join = [&]<typename T>(T &own, const T &theirs) {
      if (isSet && own != theirs)
        entry.refusal = std::make_shared<Verdict>(Verdict::fail(
            Kind::UsageError,
            formatted("{}: error: {} is not as in {}, and both versions get the same launches",
                      second.origin, keyOf(argument), entry.origin)));
      own = theirs;
    };
    run::forEachOption(
        [&]<typename T>(const run::OptionRow &row, T &own, const T &theirs) {
          if (argument.front() != row.name)
            return;
          if constexpr (codec::Map<T>) {
            std::string name = argument.back().substr(0, argument.back().find('='));
            join(own[name], theirs.at(name));
          } else {
            join(own, theirs);
          }
        },
        joined->run, second.options->run);
    if (!isSet)
      entry.runArguments.push_back(argument);
  }
  entry.options = std::move(joined);
}

void join(Entry &entry, const Entry &second) {
  entry.against = static_cast<const ShaderFile &>(second);
  entry.dependencies.insert(second.dependencies.begin(), second.dependencies.end());
  joinManifests(entry, second);
}

/// By name, the binaries that stand in a list without a use.
std::map<std::string, Entry> findPlainBinaries(const Entries &entries) {
  std::map<std::string, Entry> plain;
  for (const Entry &entry : entries.all())
    if (entry.name == entry.nameOfModule() && !entry.options && !entry.archived)
      plain.emplace(entry.name, entry);
  return plain;
}

/// Where one side has uses of a binary and the other only the binary, each use gets that partner.
void pairUses(std::vector<Entry> &entries, std::map<std::string, Entry> &unpaired,
              const Entries &firsts, const Entries &seconds) {
  std::set<std::string> taken;
  auto findPartner = [&](const Entry &use, const std::map<std::string, Entry> &plain) {
    auto found = plain.find(use.nameOfModule());
    if (found == plain.end() || use.name == found->first)
      return static_cast<const Entry *>(nullptr);
    taken.insert(found->first);
    return &found->second;
  };
  std::map<std::string, Entry> plain = findPlainBinaries(seconds);
  for (Entry &entry : entries)
    if (const Entry *second = entry.against.path.empty() ? findPartner(entry, plain) : nullptr)
      join(entry, *second);
  plain = findPlainBinaries(firsts);
  std::erase_if(unpaired, [&](const auto &named) {
    const Entry &second = named.second, *first = findPartner(second, plain);
    if (first) {
      Entry &entry = entries.emplace_back(*first);
      std::tie(entry.name, entry.variant) = std::tie(second.name, second.variant);
      join(entry, second);
    }
    return first != nullptr;
  });
  std::erase_if(unpaired, [&](const auto &named) { return taken.contains(named.first); });
  std::erase_if(entries, [&](const Entry &entry) {
    return entry.against.path.empty() && taken.contains(entry.name);
  });
}

} // namespace

Result<Entries> discoverPairs(const std::string &first, const std::string &second,
                              const Search &search) {
  if (!isCollection(first) || !isCollection(second))
    return Error{ErrorKind::Usage,
                 formatted("{}: error: a folder or a manifest is compared only with another",
                           isCollection(first) ? second : first)};
  Result<Entries> firsts = discover({&first, 1}, search), others = discover({&second, 1}, search);
  if (!firsts || !others)
    return firsts ? others : firsts;
  std::vector<Entry> entries;
  std::ranges::copy(firsts->all(), std::back_inserter(entries));
  std::map<std::string, Entry> unpaired;
  for (const Entry &other : others->all())
    unpaired.emplace(other.name, other);
  auto pair = [&](Entry &entry, const std::string &name) {
    if (auto other =
            entry.against.path.empty() ? unpaired.extract(name) : decltype(unpaired)::node_type())
      join(entry, other.mapped());
  };
  for (Entry &entry : entries)
    pair(entry, entry.name);
  for (Entry &entry : entries)
    pair(entry, entry.name.ends_with(".spv") ? entry.name.substr(0, entry.name.size() - 4)
                                             : entry.name + ".spv");
  pairUses(entries, unpaired, *firsts, *others);

  auto leaveAlone = [](Entry &entry, const std::string &other) {
    entry.against.path =
        fs::path(isManifest(other) ? fs::path(other).parent_path().string() : other) /
        entry.name.substr(0, entry.name.size() -
                                 (entry.name.ends_with(entry.variant) ? entry.variant.size() : 0));
    entry.refusal = std::make_shared<Verdict>(
        Verdict::inconclusive(Kind::Unpaired, formatted("it has no counterpart in {}", other)));
  };
  for (Entry &entry : entries)
    if (entry.against.path.empty())
      leaveAlone(entry, second);
    else if (amber::isScript(entry.path, ""))
      entry.refusal = std::make_shared<Verdict>(
          Verdict::skipped(Kind::Unsupported, "scripts are not compared with each other"));
  for (auto &[name, other] : unpaired)
    leaveAlone(entries.emplace_back(std::move(other)), first);
  Entries pairs;
  for (Entry &entry : entries)
    pairs.add(std::move(entry));
  return pairs;
}

} // namespace spvrt::corpus

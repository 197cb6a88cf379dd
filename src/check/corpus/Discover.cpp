#include "check/corpus/Discover.h"

#include "check/input/Compilers.h"
#include "glsl/Sections.h"
#include "run/amber/Script.h"
#include "run/plan/OptionTable.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace spvrt::corpus {
namespace {

namespace fs = std::filesystem;

Result<std::deque<std::string>> shadersIn(const fs::path &root, const Search &search) {
  std::deque<std::string> found;
  std::set<fs::path> visited; // Links may form a cycle.
  std::error_code ignored;
  for (std::set<fs::path> pending{root}; !pending.empty();) {
    fs::path folder = pending.extract(pending.begin()).value();
    if (!visited.insert(fs::canonical(folder, ignored)).second)
      continue;
    std::error_code code;
    for (fs::directory_iterator it(folder, code); !code && it != end(it); it.increment(code)) {
      const fs::path &path = it->path();
      if (path.filename().string().starts_with('.'))
        continue;
      if (!it->is_directory(ignored)) {
        if (!it->is_other(ignored) && (findCompiler(path, search.options) || isShaderFile(path)))
          found.push_back(path);
      } else if (!fs::equivalent(path, search.excluded, ignored)) {
        pending.insert(path);
      }
    }
    if (code)
      return Error{ErrorKind::System, folder.string() + ": error: cannot read: " + code.message()};
  }
  if (found.empty())
    return Error{ErrorKind::Usage, root.string() + ": error: there is no shader in this folder"};
  std::ranges::sort(found);
  return found;
}

/// Those of a file that has several.
std::vector<ShaderStage> stagesOf(const std::string &path, const InputOptions &options) {
  std::string suffix = toLower(fs::path(path).extension().string());
  if (std::error_code ignored; options.stage || (suffix != ".glsl" && suffix != ".slang") ||
                               findCompiler(path, options) || !fs::is_regular_file(path, ignored))
    return {};
  Result<std::string> text = readFile(path);
  text = text ? cleanText(*text) : text;
  std::vector<ShaderStage> stages = glsl::stagesOfSections(text ? *text : "");
  return stages.size() > 1 ? stages : std::vector<ShaderStage>();
}

/// The keys that the entries of a list have. It holds their hashes, and no copy of them.
class Keys {
public:
  Keys(const Entries &entries, std::string (*keyOf)(const Entry &))
      : entries(entries), keyOf(keyOf) {}

  /// Whether the key is new. If so, its entry must be the next that is added to the list.
  bool claim(const Entry &entry) {
    std::string key = keyOf(entry);
    size_t hash = std::hash<std::string>()(key);
    auto [first, last] = indices.equal_range(hash);
    if (std::any_of(first, last, [&](auto &each) { return keyOf(entries[each.second]) == key; }))
      return false;
    indices.emplace(hash, entries.size());
    return true;
  }

private:
  const Entries &entries;
  std::string (*keyOf)(const Entry &);
  std::unordered_multimap<size_t, size_t> indices;
};

std::string absoluteLabel(const Entry &entry) {
  std::error_code ignored;
  return fs::absolute(entry.path, ignored).lexically_normal().string() + entry.variant;
}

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

} // namespace

bool isManifest(const fs::path &path) { return toLower(path.extension().string()) == ".toml"; }

bool isCollection(const fs::path &path) {
  std::error_code ignored;
  return isManifest(path) || (path != "-" && fs::is_directory(path, ignored));
}

Result<Entries> discover(std::span<const std::string> inputs, const Search &search) {
  Entries entries;
  Keys labels(entries, absoluteLabel),
      names(entries, [](const Entry &entry) { return entry.name; });
  std::error_code ignored;
  auto add = [&](Entry entry) {
    if (!labels.claim(entry))
      return;
    std::string name = entry.name;
    for (int n = 2; !names.claim(entry); ++n)
      entry.name = name + "-" + std::to_string(n);
    entries.add(std::move(entry));
  };
  auto addFile = [&](const std::string &path, const std::string &name) {
    std::vector<ShaderStage> stages = stagesOf(path, search.options);
    if (stages.empty())
      add({{path}, name});
    for (ShaderStage stage : stages) {
      Entry entry{{.path = path, .stage = stage}, name, formatted("[{}]", toString(stage))};
      entry.name += entry.variant;
      add(std::move(entry));
    }
  };
  for (const std::string &input : inputs) {
    if (input != "-" && fs::is_directory(input, ignored)) {
      Result<std::deque<std::string>> found = shadersIn(input, search);
      if (!found)
        return found.error();
      for (; !found->empty(); found->pop_front())
        addFile(found->front(), fs::path(found->front()).lexically_relative(input));
    } else if (isManifest(input) && search.readManifest) {
      Result<std::vector<Entry>> listed = search.readManifest(input);
      if (!listed)
        return listed.error();
      std::ranges::for_each(*listed, add);
    } else {
      addFile(input, input == "-" ? "stdin" : fs::path(input).filename().string());
    }
  }
  return entries;
}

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
            entry.against.path.empty() ? unpaired.extract(name) : decltype(unpaired)::node_type()) {
      entry.against = static_cast<const Version &>(other.mapped());
      entry.dependencies.merge(other.mapped().dependencies);
      joinManifests(entry, other.mapped());
    }
  };
  for (Entry &entry : entries)
    pair(entry, entry.name);
  for (Entry &entry : entries)
    pair(entry, entry.name.ends_with(".spv") ? entry.name.substr(0, entry.name.size() - 4)
                                             : entry.name + ".spv");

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

void keepShard(Entries &entries, report::Shard &shard) {
  std::string names, digests;
  Entries kept;
  for (const Entry &entry : entries.all()) {
    names += entry.name + '\0';
    digests += digestOfFile(entry.path) + digestOfFile(entry.against.path);
    for (const std::vector<Argument> &list :
         {entry.inputArguments(), entry.against.inputArguments(), entry.runArguments})
      for (const Argument &argument : list)
        for (const std::string &word : argument)
          digests += word + '\0';
    // The low bits of an FNV hash depend only on the low bits of each byte, so it is hashed again.
    if ((hashOf(digestOf(entry.name)) >> 16) % shard.count == shard.index - 1)
      kept.add(entry);
  }
  shard.contents = digestOf(digests);
  shard.corpus = digestOf(names);
  entries = std::move(kept);
}

} // namespace spvrt::corpus

#include "check/corpus/Discover.h"

#include "check/capture/Fossilize.h"
#include "check/corpus/Archives.h"
#include "check/corpus/Corpus.h"
#include "check/input/Compilers.h"
#include "check/input/Read.h"
#include "check/subjects/Legs.h"
#include "glsl/Sections.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace spvrt::corpus {
namespace {

namespace fs = std::filesystem;

bool isArchiveName(const fs::path &path) { return toLower(path.extension().string()) == ".foz"; }

/// With the archives, and the manifests of captures.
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
        if (!it->is_other(ignored) &&
            (isArchiveName(path) || (path.filename() == kCaptureManifest && search.readManifest) ||
             findCompiler(path, search.options) || isShaderFile(path)))
          found.push_back(path);
      } else if (std::ranges::none_of(search.excluded, [&](const std::string &each) {
                   return fs::equivalent(path, each, ignored);
                 })) {
        pending.insert(path);
      }
    }
    if (code)
      return Error{ErrorKind::System, folder.string() + ": error: cannot read: " + code.message()};
  }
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

/// Gives each subject one entry, with a name of its own.
class Finder {
public:
  explicit Finder(const Search &search) : search(search) {}

  Result<> addInput(const std::string &input) {
    if (std::error_code ignored; input != "-" && fs::is_directory(input, ignored))
      return addFolder(input);
    if (isManifest(input) && search.readManifest)
      return addAll(search.readManifest(input));
    if (!capture::isArchive(input)) {
      addFile(input, input == "-" ? "stdin" : fs::path(input).filename().string());
      return {};
    }
    Result<std::vector<Entry>> listed = listArchive(input, "", search);
    if (listed && listed->empty())
      return Error{ErrorKind::Usage,
                   formatted("{}: error: there is no module {}in this archive", input,
                             search.options.module.empty() ? "" : search.options.module + " ")};
    return addAll(std::move(listed));
  }

  Entries entries;

private:
  Result<> addFolder(const std::string &folder) {
    Result<std::deque<std::string>> found = shadersIn(folder, search);
    if (!found)
      return found.error();
    auto nameOf = [&](const fs::path &path) { return path.lexically_relative(folder); };
    size_t before = offered;
    std::set<fs::path> captured;
    for (const fs::path path : *found) {
      if (path.filename() != kCaptureManifest)
        continue;
      Result<std::vector<Entry>> listed = search.readManifest(path);
      if (!listed)
        return listed.error();
      for (Entry &entry : *listed) {
        captured.insert(entry.path);
        entry.name = nameOf(path).parent_path() / entry.name;
        add(std::move(entry));
      }
    }
    for (; !found->empty(); found->pop_front())
      if (fs::path path = found->front(); isArchiveName(path))
        addArchive(path, nameOf(path));
      else if (path.filename() != kCaptureManifest && !captured.contains(path.lexically_normal()))
        addFile(path, nameOf(path));
    if (offered == before)
      return Error{ErrorKind::Usage, folder + ": error: there is no shader in this folder"};
    return {};
  }

  /// In a folder, one that cannot be read costs only itself.
  void addArchive(const std::string &path, const std::string &name) {
    Result<> added = addAll(listArchive(path, name, search));
    if (added)
      return;
    Entry entry{{path}, name};
    entry.refusal = std::make_shared<Verdict>(failureOf(added.error(), Kind::InvalidInput));
    add(std::move(entry));
  }

  void addFile(const std::string &path, const std::string &name) {
    std::vector<Entry> parts;
    for (ShaderStage stage : stagesOf(path, search.options))
      parts.push_back({{.path = path, .stage = stage}, name, formatted("[{}]", toString(stage))});
    if (mayHoldDumps(path) && search.options.module.empty() && !isStream(path))
      for (const Dump &dump : findDumpsIn(path))
        parts.push_back({{.path = path, .module = dump.name}, name, "[" + dump.name + "]"});
    if (parts.size() < 2)
      parts = {{{path}, name}};
    for (Entry &part : parts) {
      part.name += part.variant;
      add(std::move(part));
    }
  }

  Result<> addAll(Result<std::vector<Entry>> listed) {
    if (!listed)
      return listed.error();
    for (Entry &entry : *listed)
      add(std::move(entry));
    return {};
  }

  void add(Entry entry) {
    ++offered;
    if (!labels.claim(entry))
      return;
    std::string name = entry.name;
    for (int n = 2; !names.claim(entry); ++n)
      entry.name = name + "-" + std::to_string(n);
    entries.add(std::move(entry));
  }

  const Search &search;
  Keys labels{entries, absoluteLabel};
  Keys names{entries, [](const Entry &entry) { return entry.name; }};
  /// With those that were there already.
  size_t offered = 0;
};

} // namespace

bool isManifest(const fs::path &path) { return toLower(path.extension().string()) == ".toml"; }

bool isCollection(const fs::path &path) {
  std::error_code ignored;
  return isManifest(path) || capture::isArchive(path) ||
         (path != "-" && fs::is_directory(path, ignored));
}

Result<Entries> discover(std::span<const std::string> inputs, const Search &search) {
  Finder finder(search);
  for (const std::string &input : inputs)
    SPVRT_TRY(finder.addInput(input));
  return std::move(finder.entries);
}

void keepShard(Entries &entries, report::Shard &shard) {
  std::string names, digests;
  Entries kept;
  for (const Entry &entry : entries.all()) {
    names += entry.name + '\0';
    digests += entry.digest() + entry.against.digest();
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

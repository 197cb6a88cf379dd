#include "check/corpus/Discover.h"

#include "spvrt/Check.h"
#include "support/Files.h"
#include "support/Text.h"

#include <algorithm>
#include <set>

namespace spvrt::corpus {
namespace {

namespace fs = std::filesystem;

Result<std::vector<std::string>> shadersIn(const fs::path &root, const std::string &excluded) {
  std::vector<std::string> found;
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
        if (!it->is_other(ignored) && isShaderFile(path))
          found.push_back(path);
      } else if (!fs::equivalent(path, excluded, ignored)) {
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

} // namespace

Result<std::vector<Entry>> discover(std::span<const std::string> inputs,
                                    const std::string &excluded) {
  std::vector<Entry> entries;
  std::set<std::string> paths, names;
  std::error_code ignored;
  auto add = [&](const std::string &path, const std::string &name) {
    if (!paths.insert(fs::absolute(path, ignored).lexically_normal()).second)
      return;
    std::string unique = name;
    for (int n = 2; !names.insert(unique).second; ++n)
      unique = name + "-" + std::to_string(n);
    entries.push_back({path, unique});
  };
  for (const std::string &input : inputs) {
    if (input == "-" || !fs::is_directory(input, ignored)) {
      add(input, input == "-" ? "stdin" : fs::path(input).filename().string());
      continue;
    }
    Result<std::vector<std::string>> found = shadersIn(input, excluded);
    if (!found)
      return found.error();
    for (const std::string &path : *found)
      add(path, fs::path(path).lexically_relative(input));
  }
  return entries;
}

void keepShard(std::vector<Entry> &entries, report::Shard &shard) {
  std::string names, digests;
  for (const Entry &entry : entries) {
    names += entry.name + '\0';
    digests += digestOfFile(entry.path) + digestOfFile(entry.against);
  }
  shard.contents = digestOf(digests);
  shard.corpus = digestOf(names);
  // The low bits of an FNV hash depend only on the low bits of each byte, so it is hashed again.
  std::erase_if(entries, [&](const Entry &entry) {
    return (hashOf(digestOf(entry.name)) >> 16) % shard.count != shard.index - 1;
  });
}

} // namespace spvrt::corpus

#include "glsl/Includer.h"

#include "glsl/Source.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxDepth = 100;

/// Sources from Windows may part folders with backslashes.
fs::path pathOf(std::string header) {
  std::ranges::replace(header, '\\', '/');
  return header;
}

} // namespace

Includer::IncludeResult *Includer::includeLocal(const char *header, const char *includer,
                                                size_t depth) {
  localFolders.resize(depth - 1);
  localFolders.push_back(fs::path(includer).parent_path());
  for (size_t outer = depth; outer-- > 0;)
    if (IncludeResult *found = open(localFolders[outer] / pathOf(header), depth))
      return found;
  return nullptr;
}

Includer::IncludeResult *Includer::includeSystem(const char *header, const char *includer,
                                                 size_t depth) {
  localFolders.resize(depth - 1);
  localFolders.push_back(fs::path(includer).parent_path());
  for (const std::string &folder : folders)
    if (IncludeResult *found = open(folder / pathOf(header), depth))
      return found;
  return result("", failure.empty() ? "no such file; add its folder with -I DIR" : failure);
}

Includer::IncludeResult *Includer::open(const fs::path &path, size_t depth) {
  std::error_code ignored;
  if (!failure.empty())
    return nullptr;
  if (!fs::is_regular_file(path, ignored)) {
    ReadLog::noteMissing(path);
    return nullptr;
  }
  Result<std::string> text = readFile(path == "-" ? "./-" : path);
  if (text)
    text = cleanText(*text);
  if (!text || depth > kMaxDepth) {
    failure = !text ? text.error().message
              : std::ranges::count(includers, fs::canonical(path, ignored)) > 0
                  ? "files include each other without end"
                  : formatted("includes nest deeper than the limit of {}", kMaxDepth);
    return nullptr;
  }
  files.emplace(path.string(), *text);
  if (Source(*text).has({"#", "pragma", "once"}) &&
      !includedOnce.insert(fs::canonical(path, ignored)).second)
    text->clear();
  *text += '\n';
  includers.resize(depth - 1);
  includers.push_back(fs::canonical(path, ignored));
  includedText += *text;
  return result(path.string(), dialect.rewrite(std::move(*text)));
}

Includer::IncludeResult *Includer::result(const std::string &name, std::string text) {
  const std::string &kept = texts.emplace_back(std::move(text));
  return &results.emplace_back(name, kept.data(), kept.size(), nullptr);
}

} // namespace spvrt::glsl

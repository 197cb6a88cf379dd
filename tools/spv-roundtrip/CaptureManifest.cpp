#include "CaptureManifest.h"

#include "check/corpus/Discover.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

#include <toml++/toml.h>

#include <sstream>

namespace spvrt::tool {
namespace {

namespace fs = std::filesystem;
using capture::Event;

/// The path and the name of a table.
using Key = std::pair<std::string, std::string>;

struct Table {
  capture::Settings settings;
  std::optional<capture::Launch> launch;
};

std::string quote(const std::string &text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::none);
  return stream.str();
}

/// Within the range of the options that take a size.
std::string sizeOf(std::span<const uint32_t> sides) {
  std::string text;
  for (uint32_t side : sides)
    text += formatted("{}{}", text.empty() ? "" : ", ", std::min(side, 1U << 24));
  return "[" + text + "]";
}

std::string toText(const Key &key, const Table &table) {
  std::string text = "\n[[shader]]\n";
  auto add = [&](std::string_view name, bool isKnown, const std::string &value) {
    if (isKnown)
      text += formatted("{} = {}\n", name, value);
  };
  const auto &[entryPoint, constants, subgroupSize] = table.settings;
  std::string values, push;
  for (const auto &[id, value] : constants)
    values += formatted("{}{} = {}", values.empty() ? "" : ", ", id, quote(value));
  capture::Launch launch = table.launch.value_or(capture::Launch());
  for (uint32_t word : launch.push)
    push += formatted("{}{:#x}", push.empty() ? "" : ",", word);
  add("path", true, quote(key.first));
  add("name", !key.second.empty(), quote(key.second));
  add("entry_point", !entryPoint.empty(), quote(entryPoint));
  add("spec", !constants.empty(), "{ " + values + " }");
  add("subgroup_size", subgroupSize != 0, std::to_string(subgroupSize));
  add("host_dispatch", !launch.dispatch.empty(), sizeOf(launch.dispatch));
  add("host_draw", !launch.draw.empty(), sizeOf(launch.draw));
  add("host_push", !push.empty(), quote(push));
  return text;
}

std::map<Key, Table> tablesOf(const fs::path &folder, std::span<const Event> events) {
  std::map<std::string, std::vector<const Event *>> uses;
  for (const Event &event : events)
    if (event.kind == Event::Kind::Saved)
      uses[event.module];
    else if (event.kind == Event::Kind::Used || event.kind == Event::Kind::Launched)
      uses[event.module].push_back(&event);
  std::map<Key, Table> tables;
  for (const auto &[module, own] : uses) {
    std::string file = module + ".spv";
    Result<std::string> bytes = readFile(folder / file);
    if (!bytes) // The layer has counted it as missed.
      continue;
    Result<Words> words = wordsFromBytes(*bytes);
    if (own.empty())
      tables[{file, ""}];
    for (const Event *event : own) {
      capture::Settings settings = capture::settingsOf(event->use, words ? *words : Words());
      Table &table = tables[{file, settings.name()}];
      table.settings = std::move(settings);
      if (!table.launch && event->kind == Event::Kind::Launched)
        table.launch = event->launch;
    }
  }
  return tables;
}

/// Throws toml::parse_error.
std::set<Key> keysIn(std::string_view manifest) {
  std::set<Key> keys;
  toml::table parsed = toml::parse(manifest);
  if (const toml::array *tables = parsed["shader"].as_array())
    for (const toml::node &table : *tables)
      keys.emplace(table.at_path("path").value_or(""), table.at_path("name").value_or(""));
  return keys;
}

} // namespace

Result<std::vector<Event>> readJournal(const fs::path &path) {
  Result<std::string> text = readFile(path);
  if (!text)
    return text.error();
  std::vector<Event> events;
  for (std::string_view line : splitLines(*text))
    try {
      if (!line.empty())
        events.push_back(nlohmann::json::parse(line));
    } catch (const nlohmann::json::exception &) {
      events.push_back({.kind = Event::Kind::Missed,
                        .module = digestOf(line),
                        .reason = "what the layer wrote about it is cut off"});
    }
  return events;
}

Result<> extendManifest(const fs::path &folder, std::span<const Event> events) {
  fs::path path = folder / corpus::kCaptureManifest;
  std::error_code ignored;
  Result<std::string> text =
      fs::exists(path, ignored) ? readFile(path) : std::string("version = 1\n");
  if (!text)
    return text.error();
  std::string added;
  try {
    std::set<Key> known = keysIn(*text);
    for (const auto &[key, table] : tablesOf(folder, events))
      if (!known.contains(key))
        added += toText(key, table);
  } catch (const toml::parse_error &cause) {
    return Error{ErrorKind::Usage, formatted("{}:{}: error: {}", path.string(),
                                             cause.source().begin.line, cause.description())};
  }
  return added.empty() ? Result<>() : writeFile(path, *text + added);
}

} // namespace spvrt::tool

#include "Manifest.h"

#include "Commands.h"
#include "Options.h"
#include "RunOptions.h"
#include "run/plan/Scalar.h"
#include "run/search/Jobs.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

#include <toml++/toml.h>

#include <glob.h>

namespace spvrt::tool {
namespace {

namespace fs = std::filesystem;
using corpus::Entry;
using Texts = std::vector<std::string>;

constexpr size_t kMostPermutations = 100'000;
/// So that a name with its file's fits in a folder's name.
constexpr size_t kLongestVariant = 150;

/// One value for each macro.
struct Permutation {
  Texts defines;
  std::string name;
};

/// Reads one [[shader]] table, and throws an Error.
class TableReader {
public:
  TableReader(const std::string &file, const RoundTripOptions &common, const CLI::App &command)
      : file(file), folder(fs::path(file).parent_path()), common(common), command(command),
        options(std::make_shared<RoundTripOptions>(common)) {
    addInputOptions(parser, options->input);
    addRunOptions(parser, options->run);
    parser.set_help_flag();
  }

  std::vector<Entry> read(const toml::table &table, const toml::table &defaults) {
    ReadLog log;
    std::string name = table.contains("name") ? textOf(*table.get("name")) : "";
    std::set<std::string> defaultOverrides;
    for (const toml::table *source : {&defaults, &table}) {
      defaultOverrides = search::overridesOf(options->run.inputs);
      for (const auto &[key, value] : *source) {
        const toml::node *own = source == &defaults ? table.get(key) : nullptr;
        if (key == "define")
          readDefines(value, own, name.empty() && source == &table);
        else if (key != "path" && key != "name")
          readOption(key, value, own != nullptr);
        else if (source == &defaults)
          fail(key.source(), formatted("'{}' belongs in a [[shader]] table", key.str()));
      }
    }
    restoreCommon();
    std::map<std::string, std::string> dependencies = log.files;
    if (!table.contains("path"))
      fail(table.source(), "this [[shader]] has no path");

    std::vector<Entry> entries;
    for (const toml::node *pattern : itemsOf(*table.get("path"))) {
      corpus::Entries files = findFiles(*pattern);
      for (const Entry &found : files.all())
        for (const Permutation &permutation : permutations) {
          Entry &entry = entries.emplace_back(found);
          entry.options = options;
          entry.defines = permutation.defines;
          if (std::string variant =
                  name + (name.empty() || permutation.name.empty() ? "" : ",") + permutation.name;
              !variant.empty())
            entry.variant += "[" + variant + "]";
          entry.manifestArguments = inputArguments;
          entry.runArguments = runArguments;
          entry.dependencies = dependencies;
          entry.defaultOverrides = defaultOverrides;
          entry.origin = formatted("{}:{}", file, table.source().begin.line);
        }
    }
    return entries;
  }

private:
  [[noreturn]] void fail(const toml::source_region &place, const std::string &message) const {
    throw Error{ErrorKind::Usage, formatted("{}:{}: error: {}", file, place.begin.line, message)};
  }

  /// A list's items, or else the value itself.
  std::vector<const toml::node *> itemsOf(const toml::node &value) const {
    if (!value.is_array())
      return {&value};
    std::vector<const toml::node *> items;
    for (const toml::node &item : *value.as_array())
      items.push_back(&item);
    if (items.empty())
      fail(value.source(), "this list is empty");
    return items;
  }

  std::string textOf(const toml::node &value) const {
    if (value.is_string())
      return value.as_string()->get();
    if (value.is_boolean())
      return value.as_boolean()->get() ? "true" : "false";
    if (value.is_integer())
      return std::to_string(value.as_integer()->get());
    if (!value.is_floating_point())
      fail(value.source(), "expected a string, a number or a boolean");
    constexpr plan::Scalar kDouble{plan::Scalar::Kind::Float, 64};
    std::string text = kDouble.toText(kDouble.fromNumber(value.as_floating_point()->get()));
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
  }

  std::string joined(const toml::node &value, const char *separator) const {
    std::string text;
    for (const toml::node *item : itemsOf(value))
      text += (text.empty() ? "" : separator) + textOf(*item);
    return text;
  }

  std::string pathOf(const toml::node &value) const {
    std::string path = (folder / textOf(value)).lexically_normal().string();
    return path.starts_with('-') ? "./" + path : path;
  }

  /// Leaves out the macros that `replacing` has too. One with a single value is part of the
  /// shader's name only with `namesAll`.
  void readDefines(const toml::node &value, const toml::node *replacing, bool namesAll) {
    if (!value.is_table())
      fail(value.source(),
           "'define' is a table, such as { TILE = 16, TYPE = [\"float\", \"int\"] }");
    for (const auto &[key, values] : *value.as_table()) {
      std::string name(key.str());
      if ((replacing && replacing->is_table() && replacing->as_table()->contains(key)) ||
          std::ranges::any_of(common.input.defines, [&](const std::string &given) {
            return given.substr(0, given.find('=')) == name;
          }))
        continue;
      std::vector<const toml::node *> items = itemsOf(values);
      if (permutations.size() * items.size() > kMostPermutations)
        fail(values.source(),
             formatted("these lists make more than {} permutations", kMostPermutations));
      for (const Permutation &earlier : std::exchange(permutations, {}))
        for (const toml::node *item : items) {
          Permutation &next = permutations.emplace_back(earlier);
          if (namesAll || items.size() > 1)
            next.name += formatted("{}{}={}", next.name.empty() ? "" : ",", name, textOf(*item));
          if (!item->is_boolean() || item->as_boolean()->get())
            next.defines.push_back(name + "=" + (item->is_boolean() ? "1" : textOf(*item)));
        }
    }
  }

  /// TOML reads `p.rows = 70` as a table in a table.
  void readAssignments(const std::string &option, run::Syntax syntax, const toml::table &table,
                       const std::string &prefix) {
    for (const auto &[key, value] : table)
      if (std::string name = prefix + std::string(key.str()); value.is_table())
        readAssignments(option, syntax, *value.as_table(), name + ".");
      else
        apply(value,
              {option,
               name + "=" + (syntax == run::Syntax::File ? pathOf(value) : joined(value, ","))});
  }

  /// With `isReplaced`, it counts only if it is of a kind that accumulates.
  void readOption(const toml::key &key, const toml::node &value, bool isReplaced) {
    std::string name = key == "include" ? "-I" : "--" + std::string(key.str());
    std::ranges::replace(name, '_', '-');
    const CLI::Option *option = parser.get_option_no_throw(name);
    if (name == "--compiler")
      fail(key.source(), "a manifest starts no program; give --compiler on the command line");
    if (!option)
      fail(key.source(), formatted("unknown key '{}'; the keys are path, name, define, include{}",
                                   key.str(), otherKeys()));
    const CLI::Option *given = command.get_option_no_throw(name);
    bool isFlag = option->get_items_expected_max() == 0;
    std::optional<run::Syntax> tableSyntax;
    forEachInput(
        [&]<typename T>(const run::OptionRow &row, const T &) {
          if (codec::Map<T> && name == row.name)
            tableSyntax = row.syntax;
        },
        common.run.inputs);
    if (tableSyntax) {
      if (!value.is_table())
        fail(value.source(), formatted("'{}' is a table of names and values", key.str()));
      readAssignments(name, *tableSyntax, *value.as_table(), "");
    } else if (name == "-I") {
      for (const toml::node *item : itemsOf(value)) {
        includeDirs.push_back(pathOf(*item));
        inputArguments.push_back({name, includeDirs.back()});
      }
    } else if (name == "--assume") {
      for (const toml::node *item : itemsOf(value))
        apply(*item, {name, textOf(*item)});
    } else if (isFlag && !value.is_boolean()) {
      fail(value.source(), formatted("'{}' is true or false", key.str()));
    } else if (!isReplaced && (!given || given->count() == 0) &&
               (!isFlag || value.as_boolean()->get())) {
      apply(value, isFlag ? Texts{name}
                          : Texts{name, name == "--preamble" ? pathOf(value) : joined(value, "x")});
    }
  }

  std::string otherKeys() const {
    std::string keys;
    for (const CLI::Option *option : parser.get_options())
      if (!option->get_lnames().empty() && !option->check_lname("compiler"))
        keys += ", " + option->get_lnames().front();
    std::ranges::replace(keys, '-', '_');
    return keys;
  }

  void apply(const toml::node &value, const Texts &words) {
    try {
      parser.parse(Texts{words.size() == 1 ? words[0] : words[0] + "=" + words[1]});
    } catch (const CLI::ParseError &error) {
      fail(value.source(), error.what());
    }
    // `diff` has no options for runs.
    if (command.get_option_no_throw(words[0]))
      (parser.get_option(words[0])->get_group() == "Input" ? inputArguments : runArguments)
          .push_back(words);
  }

  void restoreCommon() {
    std::vector<std::string> &folders = options->input.includeDirs;
    folders.insert(folders.begin(), includeDirs.begin(), includeDirs.end());
    forEachInput(
        []<typename T>(const run::OptionRow &, T &own, const T &given) {
          if constexpr (codec::Map<T>)
            for (const auto &[name, value] : given)
              own[name] = value;
        },
        options->run.inputs, common.run.inputs);
  }

  corpus::Entries findFiles(const toml::node &pattern) const {
    if (textOf(pattern).find("**") != std::string::npos)
      fail(pattern.source(), "a path has no '**'; name the folder to take all shaders below it");
    Texts paths{pathOf(pattern)};
    if (std::error_code ignored; !fs::exists(paths[0], ignored)) {
      std::string escaped; // The manifest's own folder is no pattern.
      for (char letter : folder.string())
        escaped += letter == '/' ? std::string("/") : std::string{'\\', letter};
      glob_t matches{};
      glob((escaped / fs::path(textOf(pattern))).c_str(), 0, nullptr, &matches);
      paths.assign(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
      globfree(&matches);
    }
    if (paths.empty())
      fail(pattern.source(), formatted("no file matches '{}'", textOf(pattern)));
    for (std::string &path : paths)
      path = fs::path(path).lexically_normal();
    Result<corpus::Entries> found =
        corpus::discover(paths, {.options = options->input, .onWarning = warn});
    if (!found)
      throw Error(found.error());
    return *found;
  }

  const std::string &file;
  fs::path folder;
  const RoundTripOptions &common;
  const CLI::App &command;
  std::shared_ptr<RoundTripOptions> options;
  CLI::App parser;
  Texts includeDirs;
  std::vector<corpus::Argument> inputArguments, runArguments;
  std::vector<Permutation> permutations{1};
};

/// Gives each entry a variant of its own, and a name that stays inside any folder.
void nameEntries(std::vector<Entry> &entries, const fs::path &folder) {
  std::map<std::string, int> counts;
  for (Entry &entry : entries) {
    if (entry.variant.size() > kLongestVariant || entry.variant.find('/') != std::string::npos) {
      std::string start =
          entry.variant.substr(0, std::min(kLongestVariant - 20, entry.variant.find('/')));
      entry.variant = start + "~" + digestOf(entry.variant) + "]";
    }
    if (int count = ++counts[entry.label()]; count > 1)
      entry.variant += formatted("[{}]", count);
    fs::path name;
    for (const fs::path &part :
         fs::absolute(entry.path)
             .lexically_normal()
             .lexically_relative(fs::absolute(folder / ".").lexically_normal()))
      name /= part == ".." ? "__" : part;
    entry.name = name.string() + entry.variant;
  }
}

Result<std::vector<Entry>> readManifest(const std::string &path, const RoundTripOptions &common,
                                        const CLI::App &command) {
  Result<std::string> text = readFile(path);
  if (!text)
    return text.error();
  auto error = [&](const toml::source_region &place, std::string_view message) {
    return Error{ErrorKind::Usage,
                 formatted("{}:{}: error: {}", path, std::max(place.begin.line, 1U), message)};
  };
  if (text = cleanText(*text); !text)
    return error({}, text.error().message);
  try {
    toml::table manifest = toml::parse(*text);
    for (const auto &[key, value] : manifest)
      if (key != "version" && key != "shader" && key != "defaults")
        return error(
            key.source(),
            formatted(
                "unknown key '{}'; a manifest has 'version = 1', [defaults] and [[shader]] tables",
                key.str()));
    if (const toml::node *version = manifest.get("version");
        !version || version->value<int64_t>() != 1)
      return error(version ? version->source() : toml::source_region(),
                   "expected 'version = 1', the only version that this tool reads");
    const toml::node *tables = manifest.get("shader");
    if (!tables || !tables->is_array_of_tables())
      return error(tables ? tables->source() : toml::source_region(), "expected [[shader]] tables");
    const toml::table none;
    const toml::node *defaults = manifest.contains("defaults") ? manifest.get("defaults") : &none;
    if (!defaults->is_table())
      return error(defaults->source(), "expected one [defaults] table");
    std::vector<Entry> entries;
    for (const toml::node &table : *tables->as_array())
      std::ranges::move(
          TableReader(path, common, command).read(*table.as_table(), *defaults->as_table()),
          std::back_inserter(entries));
    nameEntries(entries, fs::path(path).parent_path());
    return entries;
  } catch (const toml::parse_error &cause) {
    return error(cause.source(), cause.description());
  } catch (const Error &cause) {
    return cause;
  }
}

} // namespace

corpus::Search searchOf(const RoundTripOptions &common, const CLI::App &command) {
  return {
      .options = common.input,
      .readManifest = [&](const std::string &path) { return readManifest(path, common, command); },
      .onWarning = warn};
}

} // namespace spvrt::tool

#include "RunOptions.h"

#include "check/checks/Table.h"
#include "model/contract/Contract.h"
#include "run/plan/Npy.h"
#include "support/Files.h"
#include "support/Text.h"

#include <charconv>

namespace spvrt::tool {
namespace {

using run::OptionRow;
using run::Syntax;

/// Such as `8`, `8x4` or `8,4`.
template <size_t Count>
void parse(const std::string &text, Syntax syntax, std::array<uint32_t, Count> &size) {
  size.fill(1);
  const char *at = text.data(), *end = at + text.size();
  for (size_t axis = 0; axis < Count; ++axis) {
    auto [next, error] = std::from_chars(at, end, size[axis]);
    if (error != std::errc() || size[axis] == 0 || size[axis] > 1 << 24)
      break;
    if (next == end && (syntax == Syntax::Size || axis + 1 == Count))
      return;
    if (next == end || (*next != 'x' && *next != ','))
      break;
    at = next + 1;
  }
  throw CLI::ValidationError("'" + text + "' is not a size such as " +
                             (syntax == Syntax::Extent ? "64x48"
                              : Count == 2             ? "36 or 36x2"
                                                       : "16 or 8x8x1"));
}

template <typename Number>
  requires std::is_arithmetic_v<Number>
void parse(const std::string &text, Syntax syntax, Number &number) {
  double real = NAN;
  if constexpr (std::is_integral_v<Number>) {
    std::optional<uint64_t> whole = plan::Scalar{plan::Scalar::Kind::Unsigned, 64}.parse(text);
    if (!whole || text.starts_with('-'))
      throw CLI::ValidationError("'" + text + "' is not a whole number of at least 0");
    real = static_cast<double>(*whole);
    number = static_cast<Number>(*whole);
  } else {
    number = real = CLI::detail::lexical_cast(text, real) ? real : NAN;
  }
  if (const char *range = findRangeFault(syntax, real))
    throw CLI::ValidationError("'" + text + "' is not " + range);
}

void parse(const std::string &text, Syntax syntax, std::string &value) {
  Result<std::string> bytes = syntax == Syntax::File ? readFile(text) : text;
  if (!bytes)
    throw CLI::ValidationError(bytes.error().message);
  std::string suffix = toLower(std::filesystem::path(text).extension().string());
  if (const char *fault = syntax == Syntax::File ? plan::findOtherFormat(*bytes, suffix) : nullptr)
    throw CLI::ValidationError(text + " " + fault);
  value = std::move(*bytes);
}

void parse(const std::string &text, Syntax, std::vector<std::string> &assumptions) {
  if (Result<model::Contract> contract = model::Contract::parse({&text, 1}); !contract)
    throw CLI::ValidationError(contract.error().message);
  assumptions.push_back(text);
}

template <typename T>
void parse(const std::string &text, Syntax syntax, std::optional<T> &value) {
  parse(text, syntax, value.emplace());
}

template <typename T>
void parse(const std::string &text, Syntax syntax, run::ByName<T> &values) {
  size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw CLI::ValidationError("'" + text + "' does not have the form NAME=VALUE");
  parse(text.substr(equals + 1), syntax, values[text.substr(0, equals)]);
}

template <typename T>
CLI::Option *addOption(CLI::App &parser, const OptionRow &row, T &value) {
  if constexpr (std::is_same_v<T, bool>) {
    return parser.add_flag(row.name, value, row.help);
  } else {
    CLI::Option *option = parser.add_option(row.name, row.help)->type_name(row.placeholder);
    option->each([&value, row](const std::string &text) { parse(text, row.syntax, value); });
    // The inputs that repeat a launch may follow the user's own.
    return row.scope == run::Scope::Inputs ? option->take_all() : option;
  }
}

} // namespace

void addRunOptions(CLI::App &parser, run::Options &options,
                   std::initializer_list<run::Scope> scopes) {
  forEachOption(
      [&](const OptionRow &row, auto &value) {
        if (std::ranges::count(scopes, row.scope) > 0)
          addOption(parser, row, value)->group("Run");
      },
      options);
}

void addLaunchOptions(CLI::App &parser, run::Options &options) {
  addRunOptions(parser, options, {run::Scope::Inputs, run::Scope::Launch, run::Scope::Device});
}

CLI::Option *addTimeoutOption(CLI::App &parser, double &seconds) {
  const run::Options usual;
  CLI::Option *option = nullptr;
  forEachOption(
      [&](const OptionRow &row, const auto &value) {
        if (static_cast<const void *>(&value) == &usual.timeoutSeconds)
          option = addOption(parser, row, seconds);
      },
      usual);
  return option;
}

void addRequireOption(CLI::App &parser, std::vector<std::string> &required) {
  std::vector<std::string> names;
  for (const CheckRow &row : checkTable())
    names.emplace_back(row.name);
  parser.add_option("--require", required, "A shader fails unless these checks pass")
      ->type_name("CHECK,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(names).description(""))
      ->group("Checks");
}

} // namespace spvrt::tool

#include "RunOptions.h"

#include "Options.h"
#include "check/checks/Table.h"
#include "run/plan/Scalar.h"
#include "support/Files.h"

#include <charconv>
#include <cmath>

namespace spvrt::tool {
namespace {

/// Such as `8`, `8x4` or `8,4`. Numbers that are left out are 1.
template <size_t Count>
std::array<uint32_t, Count> parseSize(const std::string &text, size_t least) {
  std::array<uint32_t, Count> size{};
  size.fill(1);
  const char *at = text.data(), *end = at + text.size();
  for (size_t axis = 0; axis < Count; ++axis) {
    auto [next, error] = std::from_chars(at, end, size[axis]);
    if (error != std::errc() || size[axis] == 0 || size[axis] > 1 << 24)
      break;
    if (next == end && axis + 1 >= least)
      return size;
    if (next == end || (*next != 'x' && *next != ','))
      break;
    at = next + 1;
  }
  throw CLI::ValidationError("'" + text + "' is not a size such as " +
                             (Count == 2 ? "64x48" : "16 or 8x8x1"));
}

uint64_t parseCount(const std::string &text) {
  std::optional<uint64_t> value = plan::Scalar{plan::Scalar::Kind::Unsigned, 64}.parse(text);
  if (!value || text.starts_with('-'))
    throw CLI::ValidationError("'" + text + "' is not a whole number of at least 0");
  return *value;
}

std::pair<std::string, std::string> splitAssignment(const std::string &text) {
  size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw CLI::ValidationError("'" + text + "' does not have the form NAME=VALUE");
  return {text.substr(0, equals), text.substr(equals + 1)};
}

} // namespace

void addRunOptions(CLI::App &parser, run::Options &options) {
  using Setter = std::function<void(const std::string &text)>;
  auto add = [&](const std::string &flag, const std::string &type, const std::string &help,
                 const Setter &set) {
    return parser.add_option(flag, help)->type_name(type)->group("Run")->each(set);
  };
  // The options that repeat a launch may follow the user's own, so those take several values.
  run::Inputs &inputs = options.inputs;
  add("--seed", "N", "Chooses the generated inputs (default: 1)", [&](auto &text) {
    inputs.seed = parseCount(text);
  })->take_all();
  addTimeoutOption(parser, options.timeoutSeconds)->group("Run");
  add("--device", "NAME|INDEX", "The Vulkan device (default: a GPU, if there is one)",
      [&](auto &text) { options.device = text; });
  add("--dispatch", "XxYxZ", "The number of workgroups, or of rays", [&](auto &text) {
    inputs.dispatch = parseSize<3>(text, 1);
  })->take_all();
  add("--image-size", "WxH", "The size of render targets and images (default: 32x32)",
      [&](auto &text) { inputs.imageSize = parseSize<2>(text, 2); });
  add("--spec", "ID|NAME=VALUE", "Sets a specialization constant", [&](auto &text) {
    auto [name, value] = splitAssignment(text);
    inputs.specializations[name] = value;
  })->take_all();
  add("--buffer", "SET.BINDING|NAME|push=FILE",
      "Takes a buffer from a .npy file, or from raw bytes",
      [&](auto &text) {
        auto [name, path] = splitAssignment(text);
        Result<std::string> bytes = readFile(path);
        if (!bytes)
          throw CLI::ValidationError(bytes.error().message);
        inputs.buffers[name] = *bytes;
      })
      ->take_all();
  add("--set", "NAME=VALUE", "Sets a member of a block, such as p.rows=70 or scale=1,2,3",
      [&](auto &text) {
        auto [name, value] = splitAssignment(text);
        inputs.members[name] = value;
      })
      ->take_all();
  add("--length", "SET.BINDING|NAME=N", "Sets the elements of a buffer's runtime array",
      [&](auto &text) {
        auto [name, value] = splitAssignment(text);
        inputs.lengths[name] = parseCount(value);
      })
      ->take_all();
  add("--fill", "NAME", "Only the launch that a verdict names, such as plain or 'search 37'",
      [&](auto &text) { inputs.fill = text; })
      ->take_all();
  add("--launches", "N", "How many launches to search for a difference; 0 for none (default: 500)",
      [&](auto &text) {
        if (parseCount(text) > 1 << 24)
          throw CLI::ValidationError("at most 16777216 launches can be searched");
        options.launches = parseCount(text);
      });
  add("--min-coverage", "PERCENT", "A run of fewer of either version's blocks is inconclusive",
      [&](auto &text) {
        if (!CLI::detail::lexical_cast(text, options.minCoverage) ||
            !(options.minCoverage >= 0 && options.minCoverage <= 100))
          throw CLI::ValidationError("'" + text + "' is not a number from 0 to 100");
      });
  parser.add_flag("--exact-nans", options.exactNans, "Compares the bits of NaNs on every launch")
      ->group("Run");
  parser
      .add_flag("--pin-floats", options.pinFloats,
                "Keeps the driver from fusing and reordering float operations")
      ->group("Run");
  add("--tolerance-ulps", "N", "Lets floats be this far apart, and takes all NaNs as equal",
      [&](auto &text) { options.toleranceUlps = parseCount(text); });
  for (auto [name, tolerance] : {std::pair("--atol", &options.absoluteTolerance),
                                 std::pair("--rtol", &options.relativeTolerance)})
    add(name, "X", "Floats are equal if |a - b| <= atol + rtol * |a|, and so are all NaNs",
        [tolerance](auto &text) {
          double &value = tolerance->emplace();
          if (!CLI::detail::lexical_cast(text, value) || !std::isfinite(value) || value < 0)
            throw CLI::ValidationError("'" + text + "' is not a number of at least 0");
        });
  parser
      .add_flag("--extreme-floats", options.extremeFloats,
                "Generates huge, tiny and non-finite floats under a tolerance too")
      ->group("Run");
  parser
      .add_flag("--validation-layer", options.validationLayer,
                "Runs under the Khronos validation layer")
      ->group("Run");
}

void removeComparisonOptions(CLI::App &parser) {
  for (const char *name : {"--tolerance-ulps", "--atol", "--rtol", "--extreme-floats", "--launches",
                           "--min-coverage", "--exact-nans"})
    parser.remove_option(parser.get_option(name));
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

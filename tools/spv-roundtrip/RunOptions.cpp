#include "RunOptions.h"

#include "run/plan/Scalar.h"
#include "support/Files.h"

#include <charconv>

namespace spvrt::tool {
namespace {

/// Such as `8`, `8x4` or `8,4`. Numbers that are left out are 1.
template <size_t Count>
std::array<uint32_t, Count> parseSize(const std::string &flag, const std::string &text,
                                      size_t least) {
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
  throw CLI::ValidationError(flag, "'" + text + "' is not a size such as " +
                                       (Count == 2 ? "64x48" : "16 or 8x8x1"));
}

uint64_t parseCount(const std::string &flag, const std::string &text) {
  std::optional<uint64_t> value = plan::Scalar{plan::Scalar::Kind::Unsigned, 64}.parse(text);
  if (!value || text.starts_with('-'))
    throw CLI::ValidationError(flag, "'" + text + "' is not a whole number of at least 0");
  return *value;
}

std::pair<std::string, std::string> splitAssignment(const std::string &flag,
                                                    const std::string &text) {
  size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw CLI::ValidationError(flag, "'" + text + "' does not have the form NAME=VALUE");
  return {text.substr(0, equals), text.substr(equals + 1)};
}

} // namespace

void addRunOptions(CLI::App &parser, run::Options &options) {
  using Setter = std::function<void(const std::string &flag, const std::string &text)>;
  auto add = [&](const std::string &flag, const std::string &type, const std::string &help,
                 const Setter &set) {
    return parser.add_option(flag, help)
        ->type_name(type)
        ->group("Run")
        ->each([flag, set](const std::string &text) { set(flag, text); });
  };
  run::Inputs &inputs = options.inputs;
  add("--seed", "N", "Chooses the generated inputs (default: 1)",
      [&](auto &flag, auto &text) { inputs.seed = parseCount(flag, text); });
  add("--timeout", "SECONDS", "For each step, such as one execution (default: 20)",
      [&](auto &flag, auto &text) {
        if (!CLI::detail::lexical_cast(text, options.timeoutSeconds) ||
            !(options.timeoutSeconds > 0))
          throw CLI::ValidationError(flag, "'" + text + "' is not a positive number");
      });
  add("--device", "NAME|INDEX", "The Vulkan device (default: a GPU, if there is one)",
      [&](auto &, auto &text) { options.device = text; });
  add("--dispatch", "XxYxZ", "The workgroups of a compute shader",
      [&](auto &flag, auto &text) { inputs.dispatch = parseSize<3>(flag, text, 1); });
  add("--image-size", "WxH", "The size of render targets and images (default: 32x32)",
      [&](auto &flag, auto &text) { inputs.imageSize = parseSize<2>(flag, text, 2); });
  add("--spec", "ID|NAME=VALUE", "Sets a specialization constant", [&](auto &flag, auto &text) {
    auto [name, value] = splitAssignment(flag, text);
    inputs.specializations[name] = value;
  })->take_all();
  add("--buffer", "SET.BINDING|NAME|push=FILE", "Takes the bytes of a buffer from a file",
      [&](auto &flag, auto &text) {
        auto [name, path] = splitAssignment(flag, text);
        Result<std::string> bytes = readFile(path);
        if (!bytes)
          throw CLI::ValidationError(flag, bytes.error().message);
        inputs.buffers[name] = *bytes;
      })
      ->take_all();
  add("--tolerance-ulps", "N", "Lets floats be this far apart, and takes all NaNs as equal",
      [&](auto &flag, auto &text) { options.toleranceUlps = parseCount(flag, text); });
  parser
      .add_flag("--validation-layer", options.validationLayer,
                "Runs under the Khronos validation layer")
      ->group("Run");
}

} // namespace spvrt::tool

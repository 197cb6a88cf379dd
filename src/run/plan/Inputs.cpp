#include "run/plan/Inputs.h"

#include "run/plan/OptionTable.h"
#include "support/Format.h"

namespace spvrt::plan {
namespace {

std::string textOf(uint32_t number) { return std::to_string(number); }

template <size_t Count>
std::string textOf(const std::array<uint32_t, Count> &size) {
  std::string text;
  for (uint32_t side : size)
    text += formatted("{}{}", text.empty() ? "" : "x", side);
  return text;
}

} // namespace

run::Inputs combined(run::Inputs given, const run::Inputs &added) {
  const run::Inputs usual;
  forEachInput(
      []<typename T>(const run::OptionRow &, T &own, const T &other, const T &none) {
        if constexpr (codec::Map<T>)
          for (const auto &[name, value] : other)
            own[name] = value;
        else if (other != none)
          own = other;
      },
      given, added, usual);
  return given;
}

std::vector<std::string> optionsOf(const run::Inputs &added) {
  std::vector<std::string> words;
  forEachInput(
      [&]<typename T>(const run::OptionRow &row, const T &value) {
        if constexpr (codec::Map<T>) {
          for (const auto &[name, own] : value)
            if (row.syntax != run::Syntax::File)
              words.insert(words.end(), {row.name, formatted("{}={}", name, own)});
        } else if constexpr (requires { value.has_value(); }) {
          if (value)
            words.insert(words.end(), {row.name, textOf(*value)});
        }
      },
      added);
  return words;
}

std::string describe(const run::Inputs &added) {
  std::string line;
  for (const std::string &word : optionsOf(added))
    line += (line.empty() ? "" : " ") + word;
  return line;
}

} // namespace spvrt::plan

#include "glsl/Source.h"

#include <algorithm>
#include <cctype>

namespace spvrt::glsl {

Source::Source(std::string_view text) : text(text) {
  auto isWord = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  for (std::string_view rest = text; !rest.empty();) {
    size_t length = 1;
    if (rest.starts_with("//")) {
      length = rest.find('\n');
    } else if (rest.starts_with("/*")) {
      length = std::min(rest.find("*/", 2), rest.size()) + 2;
    } else if (!std::isspace(static_cast<unsigned char>(rest[0]))) {
      length = std::max<size_t>(1, std::ranges::find_if_not(rest, isWord) - rest.begin());
      tokens.push_back(rest.substr(0, length));
    }
    rest.remove_prefix(std::min(length, rest.size()));
  }
}

size_t Source::lineOf(size_t index) const {
  return std::ranges::count(text.substr(0, tokens[index].data() - text.data()), '\n') + 1;
}

std::vector<size_t> Source::findAll(std::initializer_list<std::string_view> sequence) const {
  std::vector<size_t> result;
  for (size_t i = 0; i + sequence.size() <= tokens.size(); ++i)
    if (std::equal(sequence.begin(), sequence.end(), &tokens[i]))
      result.push_back(i);
  return result;
}

} // namespace spvrt::glsl

#include "glsl/Source.h"

#include <algorithm>
#include <cctype>
#include <regex>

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

size_t Source::after(size_t index) const {
  int depth = 0;
  do {
    std::string_view each = token(index++);
    depth +=
        (each == "(" || each == "[" || each == "{") - (each == ")" || each == "]" || each == "}");
  } while (depth > 0 && index < tokens.size());
  return index;
}

std::string Source::spell(size_t begin, size_t end) const {
  std::string result;
  for (size_t at = begin; at < std::min(end, tokens.size()); ++at)
    result.append(at > begin && tokens[at - 1].end() != tokens[at].begin() ? " " : "")
        .append(tokens[at]);
  return result;
}

std::string Source::replace(const std::map<size_t, std::string> &replacements) const {
  std::string result;
  const char *next = text.data();
  for (const auto &[index, replacement] : replacements) {
    if (index >= tokens.size())
      break;
    result.append(next, tokens[index].begin()).append(replacement);
    next = tokens[index].data() + tokens[index].size();
  }
  return result.append(next, text.data() + text.size());
}

std::optional<size_t> Source::findShadertoyEntry(std::string_view wanted) const {
  std::optional<size_t> entry;
  for (std::string_view name : {"mainImage", "mainCubemap", "mainSound", "mainVR"})
    for (size_t at : findAll({name == "mainSound" ? "vec2" : "void", name, "("}))
      if (!entry || name == wanted)
        entry = at + 1;
  return hasMain() ? std::nullopt : entry;
}

bool isIdentifier(std::string_view token) {
  return !token.empty() && (std::isalpha(static_cast<unsigned char>(token[0])) || token[0] == '_');
}

bool isOpaqueType(std::string_view token) {
  static const std::regex pattern(
      "[iu]?(sampler|image|texture)(1D|2D|3D|Cube|2DRect|2DMS|Buffer)(Array)?(Shadow)?");
  return token.size() >= 7 && token.size() < 32 &&
         std::regex_match(token.begin(), token.end(), pattern);
}

} // namespace spvrt::glsl

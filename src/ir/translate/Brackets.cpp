#include "ir/translate/Brackets.h"

#include <algorithm>
#include <array>
#include <vector>

namespace spvrt {
namespace {

constexpr std::array<bool, 256> kMatters = [] {
  std::array<bool, 256> table{};
  for (unsigned char c : std::string_view("([{<>}])\"/"))
    table[c] = true;
  return table;
}();

/// The position of the quote that ends the string at `at`, or of the end of its line.
size_t endOfString(std::string_view text, size_t at) {
  for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at)
    at += text[at] == '\\';
  return at;
}

Error tooDeep(std::string_view before, std::string_view name) {
  return {ErrorKind::Unsupported, std::string(name) + ":" +
                                      std::to_string(std::ranges::count(before, '\n') + 1) + ":" +
                                      std::to_string(before.size() - before.rfind('\n')) +
                                      ": error: brackets are nested deeper than the limit of " +
                                      std::to_string(kMaxBracketDepth)};
}

} // namespace

Result<> checkBracketDepth(std::string_view text, std::string_view name) {
  std::vector<char> open;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '\n') // Deep nesting is mostly indentation.
      while (text.substr(at + 1).starts_with("                "))
        at += 16;
    if (!kMatters[static_cast<unsigned char>(c)])
      continue;
    if (c == '"') {
      at = endOfString(text, at);
    } else if (c == '/') {
      if (text.substr(at).starts_with("//"))
        at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (c == '>') {
      if (!open.empty() && open.back() == '<' && text[at - 1] != '-')
        open.pop_back();
    } else if (c == ')' || c == ']' || c == '}') {
      // A `<` that is still open was a comparison.
      while (!open.empty() && open.back() == '<')
        open.pop_back();
      if (!open.empty())
        open.pop_back();
    } else if (open.size() == kMaxBracketDepth) {
      return tooDeep(text.substr(0, at), name);
    } else {
      open.push_back(c);
    }
  }
  return {};
}

} // namespace spvrt

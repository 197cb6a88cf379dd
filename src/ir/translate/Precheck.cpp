#include "ir/translate/Precheck.h"

#include "support/Format.h"

#include <algorithm>
#include <array>
#include <vector>

namespace spvrt {
namespace {

constexpr std::array<bool, 256> kMatters = [] {
  std::array<bool, 256> table{};
  for (unsigned char c : std::string_view("([{<>}])\"/@"))
    table[c] = true;
  return table;
}();

/// The position of the quote that ends the string at `at`, or of the end of its line.
size_t endOfString(std::string_view text, size_t at) {
  for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at)
    at += text[at] == '\\';
  return at;
}

std::string placeAfter(std::string_view before, std::string_view name) {
  return formatted("{}:{}:{}", name, std::ranges::count(before, '\n') + 1,
                   before.size() - before.rfind('\n'));
}

/// The first position from `at` on that is neither white space nor in a comment.
size_t nextToken(std::string_view text, size_t at) {
  while ((at = text.find_first_not_of(" \t\r\n", at)) < text.size() && text.substr(at, 2) == "//")
    at = text.find_first_of("\r\n", at);
  return std::min(at, text.size());
}

/// If the symbol at `at` is that of a `spirv.ExecutionMode`, the position of its first value that
/// is no plain integer.
std::optional<size_t> findOddModeValue(std::string_view text, size_t at) {
  if (!text.substr(0, text.find_last_not_of(" \t\r\n", at - 1) + 1)
           .ends_with("spirv.ExecutionMode"))
    return std::nullopt;
  if (text.substr(at + 1).starts_with('"'))
    at = endOfString(text, at + 1) + 1;
  if ((at = text.find('"', at)) == std::string_view::npos)
    return std::nullopt;
  for (at = nextToken(text, endOfString(text, at) + 1); text.substr(at).starts_with(',');) {
    size_t value = nextToken(text, at + 1);
    size_t digits = text.substr(value).starts_with('-') ? nextToken(text, value + 1) : value;
    size_t end = std::min(text.find_first_not_of("0123456789abcdefABCDEFx", digits), text.size());
    at = nextToken(text, end);
    if (end == digits || text[digits] > '9' || text.substr(end).starts_with('.'))
      return value;
  }
  return std::nullopt;
}

} // namespace

Result<> checkForParser(std::string_view text, std::string_view name) {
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
    } else if (c == '@') {
      if (std::optional<size_t> odd = findOddModeValue(text, at))
        return Error{ErrorKind::InvalidInput,
                     placeAfter(text.substr(0, *odd), name) +
                         ": error: the values of 'spirv.ExecutionMode' must be integers"};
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
      return Error{ErrorKind::Unsupported,
                   formatted("{}: error: brackets are nested deeper than the limit of {}",
                             placeAfter(text.substr(0, at), name), kMaxBracketDepth)};
    } else {
      open.push_back(c);
    }
  }
  return {};
}

} // namespace spvrt

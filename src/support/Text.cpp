#include "support/Text.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt {

std::string toLower(std::string_view text) {
  std::string result(text);
  for (char &c : result)
    if (c >= 'A' && c <= 'Z')
      c += 'a' - 'A';
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\f\v";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string> splitList(std::string_view text) {
  std::vector<std::string> items;
  for (size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
    end = text.find(',', begin);
    items.emplace_back(trim(text.substr(begin, end - begin)));
  }
  return items;
}

std::vector<std::string_view> splitLines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(firstLine(text));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

Diagnostic splitDiagnostic(std::string_view message) {
  constexpr std::string_view kSeparator = ": error: ";
  std::string_view line = firstLine(message);
  size_t at = line.find(kSeparator);
  return at == std::string_view::npos
             ? Diagnostic{{}, line}
             : Diagnostic{line.substr(0, at), line.substr(at + kSeparator.size())};
}

bool jsonNestsDeeperThan(std::string_view text, int limit) {
  int depth = 0;
  bool isInString = false;
  for (size_t at = 0; at < text.size() && depth <= limit; ++at) {
    char c = text[at];
    if (c == '"')
      isInString = !isInString;
    else if (isInString)
      at += c == '\\';
    else
      depth += (c == '[' || c == '{') - (c == ']' || c == '}');
  }
  return depth > limit;
}

uint64_t hashOf(std::string_view bytes) {
  uint64_t hash = 0xCBF29CE484222325;
  for (unsigned char byte : bytes)
    hash = (hash ^ byte) * 0x100000001B3;
  return hash;
}

std::string digestOf(std::string_view bytes) { return formatted("{:016x}", hashOf(bytes)); }

Result<std::string> cleanText(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    return Error{ErrorKind::InvalidInput, "the file is UTF-16 or UTF-32; save it as UTF-8"};
  if (bytes.find('\0') != std::string_view::npos)
    return Error{ErrorKind::InvalidInput,
                 "the file has NUL bytes: it is neither UTF-8 text nor a SPIR-V binary"};
  if (bytes.starts_with("\xEF\xBB\xBF"))
    bytes.remove_prefix(3);
  // Where the first line ends in a bare line feed, a later carriage return may be a string's data.
  if (size_t end = bytes.find_first_of("\r\n"); end == std::string_view::npos || bytes[end] == '\n')
    return std::string(bytes);
  std::string text;
  text.reserve(bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i)
    if (!bytes.substr(i).starts_with("\r\n"))
      text += bytes[i] == '\r' ? '\n' : bytes[i];
  return text;
}

} // namespace spvrt

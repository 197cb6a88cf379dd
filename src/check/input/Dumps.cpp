#include "check/input/Dumps.h"

#include "glsl/Source.h"
#include "spirv/binary/Module.h"
#include "spvrt/Spirv.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <set>

namespace spvrt {
namespace {

constexpr size_t kMostBytes = binary::kMaxModuleWords * sizeof(uint32_t);
constexpr size_t kMagicAndVersion = 8;

/// How numbers stand for bytes.
enum class Notation : uint8_t {
  /// Literals as in C, of a byte or of a word each.
  Bytes,
  Words,
  /// Groups of hexadecimal digits, in the order of the bytes or as little-endian numbers.
  Digits,
  ReversedDigits,
};

Error errorAt(size_t line, const std::string &message) {
  return {ErrorKind::InvalidInput, formatted("{}: error: {}", line, message)};
}

std::optional<uint64_t> parseNumber(std::string_view digits, int base) {
  if (base == 16 && (digits.starts_with("0x") || digits.starts_with("0X")))
    digits.remove_prefix(2);
  uint64_t value = 0;
  auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  return error == std::errc() && end == digits.end() ? std::optional(value) : std::nullopt;
}

/// With the suffixes of C, and those of Rust.
std::optional<uint64_t> parseLiteral(std::string_view token) {
  std::string digits = toLower(token.substr(0, token.find_first_of("uUlL")));
  std::erase(digits, '_');
  return parseNumber(digits, digits.starts_with("0x") ? 16 : digits.starts_with('0') ? 8 : 10);
}

/// The bytes for which a token stands, or none if it is no number of that notation.
std::string decode(std::string_view token, Notation notation, bool isNegative = false) {
  std::string bytes;
  if (notation == Notation::Bytes || notation == Notation::Words) {
    size_t size = notation == Notation::Bytes ? 1 : 4;
    std::optional<uint64_t> value = parseLiteral(token);
    for (size_t at = 0; at < size && value && *value >> 8 * size == 0; ++at)
      bytes += static_cast<char>((isNegative ? -*value : *value) >> 8 * at);
    return bytes;
  }
  for (size_t at = 0; at < token.size(); at += 2) {
    std::optional<uint64_t> byte = parseNumber(token.substr(at, 2), 16);
    if (!byte || isNegative || token.size() % 2 != 0)
      return {};
    bytes += static_cast<char>(*byte);
  }
  if (notation == Notation::ReversedDigits)
    std::ranges::reverse(bytes);
  return bytes;
}

/// The magic number alone is also in programs that handle SPIR-V.
bool startsAsModule(std::string_view bytes) {
  Result<Words> header = wordsFromBytes(bytes.substr(0, kMagicAndVersion));
  return header && header->size() == 2 && ((*header)[1] & 0xFFFF00FF) == spirvVersion(1, 0);
}

/// Numbers with commas or white space between them, in brackets or as all of the text.
class ListReader {
public:
  explicit ListReader(const glsl::Source &source) : source(source) {}

  std::vector<Dump> readAll() {
    std::vector<Dump> dumps;
    std::set<std::string> names;
    for (size_t start = 0; start < source.size(); ++start) {
      std::optional<Notation> notation = findNotation(start);
      if (!notation)
        continue;
      std::string name = nameBefore(start);
      if (name.empty() || !names.insert(name).second)
        name = std::to_string(dumps.size() + 1);
      dumps.push_back({name, readWhole(start, *notation)});
      start = next - 1;
    }
    return dumps;
  }

private:
  std::optional<Notation> findNotation(size_t start) {
    if (std::isdigit(static_cast<unsigned char>(source.token(start)[0])) &&
        (start == 0 || source.token(start - 1) != ","))
      for (Notation notation :
           {Notation::Words, Notation::Bytes, Notation::Digits, Notation::ReversedDigits})
        if (startsAsModule(read(start, notation, kMagicAndVersion)))
          return notation;
    return std::nullopt;
  }

  /// Stops at the first token that is no number, or once it has `enough` bytes.
  std::string read(size_t start, Notation notation, size_t enough) {
    std::string bytes;
    for (next = start; bytes.size() < enough;) {
      bool isNegative = source.token(next) == "-";
      std::string more = decode(source.token(next + isNegative), notation, isNegative);
      if (more.empty())
        break;
      bytes += more;
      next += 1 + isNegative;
      next += source.token(next) == ",";
      next += source.token(next) == "\\"; // The list of a macro goes on in the next line.
    }
    return bytes;
  }

  Result<std::string> readWhole(size_t start, Notation notation) {
    std::string bytes = read(start, notation, kMostBytes + 1);
    std::string_view end = source.token(next);
    if (end.empty() || end == "}" || end == "]" || end == ")")
      return bytes;
    return errorAt(source.lineOf(next),
                   formatted("this list of numbers is SPIR-V, but '{}' is not one of its {}", end,
                             notation == Notation::Bytes ? "bytes" : "words"));
  }

  /// The name in `uint32_t name[N] = {`, `name: [u32; N] = [` and the like. What is in
  /// parentheses, or takes them, is an attribute.
  std::string nameBefore(size_t start) const {
    int depth = 0;
    constexpr size_t kLongestDeclaration = 32;
    for (size_t back = 2; back <= std::min(start, kLongestDeclaration); ++back) {
      std::string_view token = source.token(start - back);
      depth += (token == "]" || token == ")") - (token == "[" || token == "(");
      if (depth == 0 && (token == ";" || token == "}"))
        break;
      if (depth == 0 && glsl::isIdentifier(token) && source.token(start - back + 1) != "(")
        return std::string(token);
    }
    return {};
  }

  const glsl::Source &source;
  /// The token at which `read` has stopped.
  size_t next = 0;
};

/// Lines that start with an offset, and may end with the same bytes as characters.
class ListingReader {
public:
  /// Nothing unless `line` is the first of such a dump of a module.
  static std::optional<ListingReader> startAt(std::string_view line) {
    std::vector<std::string_view> fields = fieldsOf(line);
    if (fields.size() < 2 || !offsetOf(line, 16))
      return std::nullopt;
    for (Notation notation : {Notation::Digits, Notation::ReversedDigits, Notation::Words}) {
      ListingReader reader{notation};
      std::string bytes;
      for (std::string_view field : std::span(fields).subspan(1)) {
        std::string more = decode(field, notation);
        if (more.empty())
          break;
        bytes += more;
        reader.width = field.end() - fields[0].begin();
        reader.bytesPerLine = bytes.size();
      }
      if (startsAsModule(bytes))
        return reader;
    }
    return std::nullopt;
  }

  /// `first` is the number of the first line.
  Result<std::string> read(std::span<const std::string_view> lines, size_t first) const {
    std::string bytes, previous;
    int base = findBase(lines);
    uint64_t origin = offsetOf(lines[0], base).value_or(0);
    bool repeats = false;
    for (size_t index = 0; index < lines.size(); ++index) {
      std::vector<std::string_view> fields = fieldsOf(trim(lines[index]).substr(0, width));
      if (fields.empty() || fields[0] == "*") {
        repeats |= !fields.empty();
        continue;
      }
      std::optional<uint64_t> offset = offsetOf(lines[index], base);
      uint64_t size = offset.value_or(origin) - origin;
      while (repeats && size <= kMostBytes && bytes.size() < size && !previous.empty())
        bytes += previous;
      // The last line may give the size, beyond which the last group was filled up.
      if (offset && fields.size() == 1 && size < bytes.size() &&
          bytes.size() - size < sizeof(uint64_t))
        bytes.resize(size);
      if (!offset || size != bytes.size())
        return errorAt(first + index,
                       formatted("this hex dump is SPIR-V, but '{}' is not the offset of byte {}",
                                 fields[0], bytes.size()));
      repeats = false;
      previous.clear();
      for (std::string_view field : std::span(fields).subspan(1)) {
        std::string more = decode(field, notation);
        if (more.empty())
          return errorAt(first + index,
                         formatted("this hex dump is SPIR-V, but '{}' is no number", field));
        previous += more;
      }
      bytes += previous;
    }
    return bytes;
  }

private:
  explicit ListingReader(Notation notation) : notation(notation) {}

  static std::vector<std::string_view> fieldsOf(std::string_view line) {
    std::vector<std::string_view> fields;
    for (line = trim(line); !line.empty(); line = trim(line.substr(fields.back().size())))
      fields.push_back(line.substr(0, line.find_first_of(" \t")));
    return fields;
  }

  static std::optional<uint64_t> offsetOf(std::string_view line, int base) {
    line = trim(line);
    return parseNumber(line.substr(0, line.find_first_of(": \t")), base);
  }

  /// od counts in octal or decimal too.
  int findBase(std::span<const std::string_view> lines) const {
    auto second =
        std::ranges::find_if(lines.subspan(1), [](auto line) { return !trim(line).empty(); });
    for (int base : {16, 8, 10})
      if (second != lines.end() &&
          offsetOf(*second, base) == offsetOf(lines[0], base).value_or(0) + bytesPerLine)
        return base;
    return 16;
  }

  Notation notation;
  /// Of the offset and the numbers of a line, without the characters after them.
  size_t width = 0;
  size_t bytesPerLine = 0;
};

} // namespace

std::vector<Dump> findDumps(std::string_view text) {
  glsl::Source source(text);
  if (source.has({"#", "version"}) || source.hasMain())
    return {};
  std::vector<std::string_view> lines = splitLines(text);
  for (size_t index = 0; index < lines.size(); ++index)
    if (std::optional<ListingReader> listing = ListingReader::startAt(lines[index]))
      return {{"1", listing->read(std::span(lines).subspan(index), index + 1)}};
  return ListReader(source).readAll();
}

} // namespace spvrt

#include "run/amber/Tokens.h"

#include "support/Text.h"

#include <algorithm>
#include <cmath>

namespace spvrt::amber {
namespace {

using plan::Scalar;

constexpr Scalar kDouble{Scalar::Kind::Float, 64};

} // namespace

void Tokens::fail(const std::string &message) const {
  throw Error{ErrorKind::InvalidInput,
              path + ":" + std::to_string(lineNumber) + ": error: " + message};
}

std::string_view Tokens::peek() {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    if (text.starts_with('#'))
      text.remove_prefix(firstLine(text).size());
    if (!text.starts_with('\\') || trim(firstLine(text)) != "\\")
      break;
    text.remove_prefix(std::min(firstLine(text).size() + 1, text.size()));
    ++lineNumber;
  }
  return text.substr(0, text.find_first_of(" \t\n#"));
}

bool Tokens::skipBlankLines() {
  while (peek().empty() && !text.empty()) {
    text.remove_prefix(1);
    lineNumber += !text.empty();
  }
  return !text.empty();
}

std::string Tokens::word(std::string_view what) {
  std::string found(peek());
  if (found.empty())
    fail("expected " + std::string(what) + ", but the line ends");
  text.remove_prefix(found.size());
  return found;
}

std::string Tokens::name(std::string_view what) {
  if (!peek().starts_with('"'))
    return word(what);
  size_t end = text.find_first_of("\"\n", 1);
  if (end == std::string_view::npos || text[end] != '"')
    fail("this quote is not closed");
  std::string found(text.substr(1, end - 1));
  text.remove_prefix(end + 1);
  return found;
}

bool Tokens::accept(std::string_view keyword) {
  if (peek() != keyword)
    return false;
  text.remove_prefix(keyword.size());
  return true;
}

void Tokens::expect(std::string_view keyword) {
  if (std::string found = word(keyword); found != keyword)
    fail("expected " + std::string(keyword) + ", not '" + found + "'");
}

void Tokens::endLine() {
  if (!peek().empty())
    fail("unexpected '" + std::string(peek()) + "'");
}

bool Tokens::inBlock() {
  if (!skipBlankLines())
    fail("the script ends where END is expected");
  return !accept("END");
}

std::string_view Tokens::rawBlock() {
  endLine();
  Tokens start = *this;
  text.remove_prefix(std::min<size_t>(1, text.size()));
  for (std::string_view block = text; !text.empty();) {
    ++lineNumber;
    std::string_view current = firstLine(text);
    if (trim(current.substr(0, current.find('#'))) == "END") {
      block.remove_suffix(text.size());
      text.remove_prefix(current.size());
      return block;
    }
    text.remove_prefix(std::min(current.size() + 1, text.size()));
  }
  start.fail("this block has no END");
}

bool Tokens::atNumber() {
  std::string_view next = peek();
  return next.find_first_of("+-.0123456789") == 0 || toLower(next) == "nan" ||
         toLower(next) == "inf";
}

uint32_t Tokens::count(std::string_view what) {
  std::string found = word(what);
  std::optional<uint64_t> number = plan::kUint32.parse(found);
  if (!number || found.starts_with('-'))
    fail("expected " + std::string(what) + ", a whole number, not '" + found + "'");
  return static_cast<uint32_t>(*number);
}

double Tokens::real(std::string_view what) {
  std::string found = word(what);
  std::optional<uint64_t> number = kDouble.parse(found);
  if (!number)
    fail("expected " + std::string(what) + ", a number, not '" + found + "'");
  return kDouble.toNumber(*number);
}

uint64_t Tokens::value(Scalar scalar, bool wrap) {
  std::string found = word("a value");
  if (std::optional<uint64_t> bits = scalar.parse(found)) {
    // AmberScript rounds to a float, and from there towards zero.
    if (scalar == Scalar{Scalar::Kind::Float, 16} &&
        std::fabs(scalar.toNumber(*bits)) >
            std::fabs(plan::kFloat32.toNumber(*plan::kFloat32.parse(found))))
      --*bits;
    return *bits;
  }
  // Scripts write whole numbers as `0.0`.
  if (std::optional<uint64_t> bits = kDouble.parse(found)) {
    double number = kDouble.toNumber(*bits), limit = std::ldexp(1, wrap ? 53 : scalar.bits);
    if (number == std::trunc(number) && number < limit && number >= -limit / 2)
      return scalar.fromNumber(number);
  }
  fail("'" + found + "' is no " + (scalar.isFloat() ? "float" : "integer") + " of " +
       std::to_string(scalar.bits) + " bits");
}

uint32_t Tokens::choice(std::initializer_list<std::string_view> names, std::string_view what) {
  std::string found = word(what);
  const auto *match = std::find(names.begin(), names.end(), toLower(found));
  if (match == names.end())
    fail("expected " + std::string(what) + ", not '" + found + "'");
  return static_cast<uint32_t>(match - names.begin());
}

} // namespace spvrt::amber

#pragma once

#include "run/plan/Scalar.h"
#include "spvrt/Core.h"

#include <initializer_list>
#include <string_view>

namespace spvrt::amber {

/// Splits a script into words, which white space separates. `#` starts a comment, and a backslash
/// joins two lines. What is malformed is thrown as an Error, which ends in `parse`.
class Tokens {
public:
  Tokens(std::string_view text, std::string path) : text(text), path(std::move(path)) {}

  /// The line of the last word, from 1.
  uint32_t line() const { return lineNumber; }
  size_t bytesLeft() const { return text.size(); }
  [[noreturn]] void fail(const std::string &message) const;

  /// Goes to the next word, on whatever line. False at the end of the script.
  bool skipBlankLines();
  /// The next word of this line, or nothing.
  std::string_view peek();
  /// `what` says what is expected, for the message if the line ends.
  std::string word(std::string_view what);
  /// A word, or the text between double quotes.
  std::string name(std::string_view what);
  bool accept(std::string_view keyword);
  void expect(std::string_view keyword);
  void endLine();
  /// Within a block: goes to its next word, and is false once that is END, which it consumes.
  bool inBlock();
  /// The lines after this one, up to one that starts with END.
  std::string_view rawBlock();

  bool atNumber();
  uint32_t count(std::string_view what);
  double real(std::string_view what);
  /// A number as the bits of `scalar`. With `wrap`, an integer that is too large loses its top
  /// bits.
  uint64_t value(plan::Scalar scalar, bool wrap = false);
  bool onOrOff() { return choice({"off", "on"}, "on or off"); }
  /// The index of the next word among `names`, in either letter case.
  uint32_t choice(std::initializer_list<std::string_view> names, std::string_view what);

private:
  std::string_view text;
  std::string path;
  uint32_t lineNumber = 1;
};

} // namespace spvrt::amber

#pragma once

#include "spvrt/Core.h"

#include <string>
#include <string_view>
#include <vector>

namespace spvrt {

/// With ASCII letters in lower case.
std::string toLower(std::string_view text);

/// Without white space at either end.
std::string_view trim(std::string_view text);

/// The lines of `text`, without their line feeds.
std::vector<std::string_view> splitLines(std::string_view text);

/// The items between commas, without the white space around them.
std::vector<std::string> splitList(std::string_view text);

/// Up to the first line feed.
inline std::string_view firstLine(std::string_view text) { return text.substr(0, text.find('\n')); }

/// A line of the form `place: error: text`, taken apart.
struct Diagnostic {
  std::string_view place, text;
};
/// Of the first line of `message`. Without a place, all of that line is the text.
Diagnostic splitDiagnostic(std::string_view message);

/// Whether the brackets of JSON text nest deeper than `limit`. The library's values recurse.
bool jsonNestsDeeperThan(std::string_view text, int limit);

/// A 64-bit FNV-1a hash, which is the same on every machine.
uint64_t hashOf(std::string_view bytes);

/// The hash in 16 hexadecimal digits.
std::string digestOf(std::string_view bytes);

/// A text file as an editor saved it, less its UTF-8 byte-order mark and with line feeds for its
/// line ends. UTF-16 and binary data are errors, whose message has no place.
Result<std::string> cleanText(std::string_view bytes);

} // namespace spvrt

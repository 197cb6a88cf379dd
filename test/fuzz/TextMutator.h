#pragma once

#include "Fuzz.h"

#include <cctype>
#include <string>
#include <vector>

namespace spvrt::fuzz {

/// Changes a word, a line or an entry of a list. Words and lines are taken from the text itself or
/// from earlier texts, and a word is replaced by one that starts alike or follows the same word.
class TextMutator {
public:
  size_t operator()(uint8_t *data, size_t size, size_t maxSize, unsigned seed) {
    Random random(seed);
    std::string text(asText(data, size));
    std::vector<std::string_view> words = split(text);
    if (words.size() < 2 || random.oneIn(12))
      return LLVMFuzzerMutate(data, size, maxSize);
    if (earlier.size() < 256)
      earlier.push_back(text);
    const std::string donor = random.oneIn(3) ? random.pick(earlier) : text;
    random.pick(earlier) = text;

    size_t index = 1 + random.below(words.size() - 1);
    std::string_view word = words[index], line = lineAt(text, word.data() - text.data());
    auto replace = [&](std::string_view part, std::string_view by) {
      return store(std::string(text).replace(part.data() - text.data(), part.size(), by), data,
                   maxSize);
    };
    switch (random.below(10)) {
    case 0:
      return replace(line, "");
    case 1:
      return replace(line.substr(0, 0), lineAt(donor, random.below(donor.size())));
    case 2:
      return replace(entryAt(text, word.data() - text.data()), "");
    case 3:
      return replace(entryAt(text, word.data() - text.data()).substr(0, 0),
                     entryAt(donor, random.below(donor.size())));
    case 4:
    case 5:
      for (int tries = 0; tries < 20 && !std::isdigit(static_cast<uint8_t>(word[0])); ++tries)
        word = random.pick(words);
      return replace(word, std::to_string(static_cast<int64_t>(random.number())));
    default:
      std::vector<std::string_view> offered = donor == text ? words : split(donor);
      for (int tries = 0; tries < 200; ++tries) {
        size_t other = 1 + random.below(offered.size() - 1);
        if (offered[other] != word &&
            (offered[other][0] == word[0] || tries > 150 || offered[other - 1] == words[index - 1]))
          return replace(word, offered[other]);
      }
      return replace(word, "");
    }
  }

private:
  /// Under the sanitizers this would take longer than the code that is tested.
  __attribute__((no_sanitize("address", "undefined",
                             "coverage"))) static std::vector<std::string_view>
  split(std::string_view text) {
    bool separates[256] = {};
    for (uint8_t letter : std::string_view(" \t\n,:=(){}[]<>\""))
      separates[letter] = true;
    std::vector<std::string_view> words;
    const char *start = text.data(), *end = start + text.size();
    for (const char *place = start; place <= end; ++place)
      if (place == end || separates[static_cast<uint8_t>(*place)]) {
        if (place > start)
          words.emplace_back(start, place);
        start = place + 1;
      }
    return words;
  }

  /// From after the last of `opening` before `place`, to the next of `closing`.
  static std::string_view between(std::string_view text, size_t place, std::string_view opening,
                                  std::string_view closing) {
    size_t start = text.substr(0, place).find_last_of(opening) + 1;
    return text.substr(start,
                       std::min(text.find_first_of(closing, place), text.size()) - start + 1);
  }

  static std::string_view lineAt(std::string_view text, size_t place) {
    return between(text, place, "\n", "\n");
  }

  /// With the comma after it, if there is one.
  static std::string_view entryAt(std::string_view text, size_t place) {
    std::string_view entry = between(text, place, ",{[(\n", ",}])\n");
    return entry.ends_with(',') ? entry : entry.substr(0, entry.size() - 1);
  }

  std::vector<std::string> earlier;
};

} // namespace spvrt::fuzz

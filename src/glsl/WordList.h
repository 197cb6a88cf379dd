#pragma once

#include <string_view>

namespace spvrt::glsl {

/// Whether a list of words, separated by spaces, has this one.
inline bool isAmong(std::string_view word, std::string_view list) {
  for (size_t at = word.empty() ? list.npos : list.find(word); at != list.npos;
       at = list.find(word, at + 1))
    if (size_t end = at + word.size();
        (at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' '))
      return true;
  return false;
}

} // namespace spvrt::glsl

#include "spvrt/Core.h"

#include <cstring>

namespace spvrt {
namespace {

constexpr uint32_t kMagic = 0x07230203;

uint32_t firstWord(std::string_view bytes) {
  uint32_t word = 0;
  if (bytes.size() >= sizeof word)
    std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

} // namespace

bool hasSpirvMagic(std::string_view bytes) {
  uint32_t word = firstWord(bytes);
  return word == kMagic || __builtin_bswap32(word) == kMagic;
}

Result<Words> wordsFromBytes(std::string_view bytes) {
  if (!hasSpirvMagic(bytes))
    return Error{ErrorKind::InvalidInput, "byte 0: not a SPIR-V binary: no magic number"};
  if (bytes.size() % sizeof(uint32_t) != 0)
    return Error{ErrorKind::InvalidInput, "byte " + std::to_string(bytes.size()) +
                                              ": the binary is truncated inside a word"};
  Words words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words.front() != kMagic)
    for (uint32_t &word : words)
      word = __builtin_bswap32(word);
  return words;
}

std::string_view asBytes(WordSpan words) {
  return {reinterpret_cast<const char *>(words.data()), words.size_bytes()};
}

} // namespace spvrt

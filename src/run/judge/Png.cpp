#include "run/judge/Png.h"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#include <stb/stb_image_write.h>

namespace spvrt::run {
namespace {

std::string bigEndian(uint32_t word) {
  std::string bytes;
  for (int shift : {24, 16, 8, 0})
    bytes += static_cast<char>(word >> shift);
  return bytes;
}

uint32_t crc32Of(std::string_view bytes) {
  uint32_t crc = ~0U;
  for (char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit)
      crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320 : 0);
  }
  return ~crc;
}

std::string textChunk(const std::string &keyword, const std::string &text) {
  // The zeros end the keyword, turn compression off, and leave the language and the translated
  // keyword empty.
  std::string data = keyword + std::string(5, '\0') + text, typed = "iTXt" + data;
  return bigEndian(data.size()) + typed + bigEndian(crc32Of(typed));
}

} // namespace

std::string encodePng(const Picture &picture) {
  constexpr size_t kEndChunkSize = 12;
  std::string png;
  auto append = [](void *out, void *data, int size) {
    static_cast<std::string *>(out)->append(static_cast<const char *>(data), size);
  };
  stbi_write_png_to_func(append, &png, static_cast<int>(picture.width),
                         static_cast<int>(picture.pixels.size() / picture.width), 3,
                         picture.pixels.data(), 0);
  if (!png.empty())
    for (const auto &[keyword, text] : picture.texts)
      png.insert(png.size() - kEndChunkSize, textChunk(keyword, text));
  return png;
}

} // namespace spvrt::run

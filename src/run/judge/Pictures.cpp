#include "run/judge/Pictures.h"

#include "run/plan/Format.h"
#include "support/Files.h"

#include <algorithm>
#include <cmath>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#include <stb/stb_image_write.h>

namespace spvrt::run {
namespace {

using Color = std::array<uint8_t, 3>;

/// Alpha is left out, since shaders put anything there.
Color colorOf(const plan::Format &format, plan::ByteSpan texel) {
  Color color{};
  for (const plan::Component &component : format.components()) {
    uint64_t bits = plan::readBits(texel, component.offset, component.bits);
    double number = component.toNumber(bits);
    if (component.numeric == plan::Numeric::Uint || component.numeric == plan::Numeric::Sint)
      number = static_cast<double>(bits & 0xFF) / 255;
    auto level = static_cast<uint8_t>(
        std::isnan(number) ? 0 : std::lround(std::clamp(number, 0.0, 1.0) * 255));
    if (size_t channel = std::string_view("RGB").find(component.name); channel < color.size())
      color[channel] = level;
    else if (component.name == 'D')
      color.fill(level);
  }
  return color;
}

/// Empty if memory runs out.
std::string encodePng(const std::vector<Color> &pixels, int width) {
  std::string png;
  auto append = [](void *out, void *data, int size) {
    static_cast<std::string *>(out)->append(static_cast<const char *>(data), size);
  };
  stbi_write_png_to_func(append, &png, width, static_cast<int>(pixels.size() / width), 3,
                         pixels.data(), 0);
  return png;
}

} // namespace

std::string toPng(const plan::Resource &image, plan::ByteSpan contents) {
  const plan::Format &format = *plan::findFormat(image.format);
  std::vector<Color> pixels(image.shape.texels());
  for (size_t texel = 0; texel < pixels.size(); ++texel)
    pixels[texel] = colorOf(format, contents.subspan(texel * format.size, format.size));
  return encodePng(pixels, static_cast<int>(image.shape.width));
}

Result<std::vector<std::string>> savePictures(const std::filesystem::path &folder,
                                              const std::string &stem, const plan::Plan &plan,
                                              const plan::Outcome &before,
                                              const plan::Outcome &after) {
  std::vector<std::string> paths;
  for (size_t index = 0; index < plan.resources.size(); ++index) {
    const plan::Resource &resource = plan.resources[index];
    const plan::Format *format = plan::findFormat(resource.format);
    bool isImage = format && resource.shape.height > 1;
    if (!resource.observed || (!isImage && before.contents[index] == after.contents[index]))
      continue;
    if (!isImage)
      format = plan::findFormat(VK_FORMAT_B8G8R8A8_UNORM);
    // Layers and slices are stacked from top to bottom.
    size_t width = isImage ? resource.shape.width : 64;
    size_t count = resource.data.size() / format->size;
    if (isImage)
      count = std::min<size_t>(count, resource.shape.texels());
    if (count == 0 || width == 0)
      continue;

    std::array<std::vector<Color>, 3> pictures;
    pictures.fill(std::vector<Color>((count + width - 1) / width * width));
    for (size_t texel = 0; texel < count; ++texel) {
      auto left =
          plan::ByteSpan(before.contents[index]).subspan(texel * format->size, format->size);
      auto right =
          plan::ByteSpan(after.contents[index]).subspan(texel * format->size, format->size);
      Color color = pictures[0][texel] = colorOf(*format, left);
      pictures[1][texel] = colorOf(*format, right);
      pictures[2][texel].fill((color[0] + color[1] + color[2]) / 9);
      if (!std::equal(left.begin(), left.end(), right.begin()))
        pictures[2][texel] = {255, 0, 0};
    }

    std::error_code ignored; // Writing reports it.
    std::filesystem::create_directories(folder, ignored);
    std::string name = stem + (paths.empty() ? "" : "." + std::to_string(paths.size() / 3 + 1));
    constexpr std::array endings{".before.png", ".after.png", ".difference.png"};
    for (size_t which = 0; which < endings.size(); ++which) {
      paths.push_back(folder / (name + endings[which]));
      SPVRT_TRY(writeFile(paths.back(), encodePng(pictures[which], static_cast<int>(width))));
    }
  }
  return paths;
}

} // namespace spvrt::run

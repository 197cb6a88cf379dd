#include "run/judge/Pictures.h"

#include "run/harness/Varyings.h"
#include "run/judge/Png.h"
#include "run/plan/Compare.h"
#include "run/plan/Format.h"
#include "support/Files.h"
#include "support/Format.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace spvrt::run {
namespace {

constexpr Color kBlack{0, 0, 0}, kWhite{255, 255, 255}, kNotFinite{0, 220, 255},
    kUnwritten{150, 190, 150};

/// The colors of a difference, each for the relative errors below its bound. They grow brighter.
struct Band {
  double bound;
  Color color;
  std::string_view meaning;
};
constexpr std::array<Band, 5> kBands{{{1e-5, {70, 90, 240}, "below 0.00001"},
                                      {1e-3, {195, 70, 200}, "below 0.001"},
                                      {1e-1, {245, 115, 50}, "below 0.1"},
                                      {HUGE_VAL, {255, 240, 90}, "0.1 or more"},
                                      {HUGE_VAL, kNotFinite, "NaN or infinity"}}};

void addKey(Picture &picture, Color color, std::string_view meaning) {
  picture.texts.emplace_back(
      "Key", formatted("#{:02x}{:02x}{:02x} {}", color[0], color[1], color[2], meaning));
}

uint8_t levelOf(double number) {
  return std::isnan(number) ? 0 : std::lround(std::clamp(number, 0.0, 1.0) * 255);
}

/// An integer shows its lowest byte.
uint8_t levelOf(const plan::Component &component, plan::ByteSpan texel) {
  uint64_t bits = plan::readBits(texel, component.offset, component.bits);
  bool isInteger =
      component.numeric == plan::Numeric::Uint || component.numeric == plan::Numeric::Sint;
  return isInteger ? bits & 0xFF : levelOf(component.toNumber(bits));
}

/// Alpha has a picture of its own, since shaders put anything there.
Color colorOf(const plan::Format &format, plan::ByteSpan texel) {
  Color color{};
  for (const plan::Component &component : format.components()) {
    if (size_t channel = std::string_view("RGB").find(component.name); channel < color.size())
      color[channel] = levelOf(component, texel);
    else if (component.name == 'D')
      color.fill(levelOf(component, texel));
  }
  return color;
}

/// The index of the band. The error is relative to the larger value, or to `floor` if that is more.
size_t bandOf(double before, double after, double floor) {
  if (!std::isfinite(before) || !std::isfinite(after))
    return kBands.size() - 1;
  double size = std::max({std::abs(before), std::abs(after), floor});
  double error = size == 0 ? 0 : std::abs(before / size - after / size);
  return std::ranges::find_if(kBands, [&](const Band &band) { return error < band.bound; }) -
         kBands.begin();
}

/// Draws one resource as both versions left it. Layers and slices are stacked from top to bottom.
class Painter {
public:
  Painter(const plan::Resource &resource, plan::ByteSpan before, plan::ByteSpan after)
      : resource(resource), versions{before, after},
        image(resource.shape.height > 1 ? plan::findFormat(resource.format) : nullptr),
        pixelSize(image ? image->size : 4), count(resource.data.size() / pixelSize) {
    if (image)
      count = std::min<size_t>(count, resource.shape.texels());
    width = image ? resource.shape.width : std::min(count, kWordsInRow);
  }

  /// Each picture, after the ending of its file's name. None for a buffer that does not differ.
  std::vector<std::pair<std::string, Picture>> paint() const {
    std::vector<std::pair<std::string, Picture>> pictures;
    if (count == 0 || width == 0 || (!image && std::ranges::equal(versions[0], versions[1])))
      return pictures;
    for (size_t version : {0, 1})
      pictures.emplace_back(kVersions[version], image ? colors(version) : words(version));
    pictures.emplace_back("difference", difference());
    if (const plan::Component *alpha = image ? image->find('A') : nullptr;
        alpha && !isOpaque(*alpha))
      for (size_t version : {0, 1})
        pictures.emplace_back(formatted("{}.alpha", kVersions[version]), opacity(version, *alpha));
    return pictures;
  }

private:
  static constexpr size_t kWordsInRow = 64;
  static constexpr std::array kVersions{"before", "after"};

  plan::ByteSpan bytesAt(size_t version, size_t pixel) const {
    return versions[version].subspan(pixel * pixelSize, pixelSize);
  }

  Picture draw(std::string description, const std::function<Color(size_t)> &colorAt) const {
    Picture picture{width, std::vector<Color>((count + width - 1) / width * width)};
    for (size_t pixel = 0; pixel < count; ++pixel)
      picture.pixels[pixel] = colorAt(pixel);
    picture.texts = {{"Title", resource.name}, {"Description", std::move(description)}};
    return picture;
  }

  Picture colors(size_t version) const {
    return draw(kVersions[version],
                [&](size_t pixel) { return colorOf(*image, bytesAt(version, pixel)); });
  }

  bool isOpaque(const plan::Component &alpha) const {
    for (size_t version : {0, 1})
      for (size_t pixel = 0; pixel < count; ++pixel)
        if (levelOf(alpha, bytesAt(version, pixel)) != 255)
          return false;
    return true;
  }

  Picture opacity(size_t version, const plan::Component &alpha) const {
    Picture picture = draw(formatted("alpha, {}", kVersions[version]), [&](size_t pixel) {
      uint8_t level = levelOf(alpha, bytesAt(version, pixel));
      return Color{level, level, level};
    });
    addKey(picture, kBlack, "transparent");
    addKey(picture, kWhite, "opaque");
    return picture;
  }

  double numberAt(size_t version, const plan::ScalarPosition &place) const {
    return place.scalar.toNumber(
        plan::readBits(versions[version], place.offset, place.scalar.bits));
  }

  /// The first number in a word. Nothing if it still holds what the launch put in its outputs.
  std::optional<double> numberInWord(size_t version, size_t word) const {
    if (plan::wordAt(resource.data, word * 4) == harness::kSentinel &&
        plan::wordAt(versions[version], word * 4) == harness::kSentinel)
      return std::nullopt;
    return numberAt(version, plan::placeOf(resource, word * 32));
  }

  /// Both versions share one gray scale.
  Picture words(size_t version) const {
    double least = HUGE_VAL, most = -HUGE_VAL;
    for (size_t own : {0, 1})
      for (size_t word = 0; word < count; ++word)
        if (double number = numberInWord(own, word).value_or(NAN); std::isfinite(number)) {
          least = std::min(least, number);
          most = std::max(most, number);
        }
    auto colorAt = [&](size_t word) {
      std::optional<double> number = numberInWord(version, word);
      if (!number || !std::isfinite(*number))
        return number ? kNotFinite : kUnwritten;
      // Halving keeps the range of doubles from overflowing.
      uint8_t level = levelOf((*number / 2 - least / 2) / (most / 2 - least / 2));
      return Color{level, level, level};
    };
    Picture picture =
        draw(formatted("{}, {} in a row", kVersions[version], counted(width, "word")), colorAt);
    if (least <= most)
      addKey(picture, kBlack, formatted("{:.6g}", least));
    if (least < most)
      addKey(picture, kWhite, formatted("{:.6g}", most));
    for (auto [color, meaning] :
         {std::pair(kNotFinite, "NaN or infinity"), std::pair(kUnwritten, "not written")})
      if (std::ranges::count(picture.pixels, color) != 0)
        addKey(picture, color, meaning);
    return picture;
  }

  /// The band of the largest error among the numbers of a pixel that differs, alpha included.
  size_t bandAt(size_t pixel) const {
    size_t band = 0;
    for (uint64_t bit = pixel * pixelSize * 8; bit < (pixel + 1) * pixelSize * 8;) {
      plan::ScalarPosition place = plan::placeOf(resource, bit);
      bit = place.offset + place.scalar.bits;
      if (plan::readBits(versions[0], place.offset, place.scalar.bits) !=
          plan::readBits(versions[1], place.offset, place.scalar.bits))
        band = std::max(band, bandOf(numberAt(0, place), numberAt(1, place), fullScaleOf(place)));
    }
    return band;
  }

  /// The integer that stands for 1 in a normalized component, and 0 for any other number.
  double fullScaleOf(const plan::ScalarPosition &place) const {
    for (const plan::Component &component :
         image ? image->components() : std::span<const plan::Component>())
      if (component.offset == place.offset % (pixelSize * 8) && !place.scalar.isFloat())
        if (double step = component.toNumber(1); step > 0 && step < 1)
          return 1 / step;
    return 0;
  }

  Picture difference() const {
    std::array<size_t, kBands.size()> counts{};
    size_t differing = 0;
    Picture picture = draw("difference, by relative error", [&](size_t pixel) {
      if (std::ranges::equal(bytesAt(0, pixel), bytesAt(1, pixel)))
        return kBlack;
      size_t band = bandAt(pixel);
      ++counts[band];
      ++differing;
      return kBands[band].color;
    });
    auto explain = [&](Color color, std::string_view meaning, size_t pixels) {
      addKey(picture, color,
             formatted("{}: {}", meaning, counted(pixels, image ? "pixel" : "word")));
    };
    explain(kBlack, "the same", count - differing);
    for (size_t band = 0; band < kBands.size(); ++band)
      if (counts[band] != 0)
        explain(kBands[band].color, kBands[band].meaning, counts[band]);
    picture.texts.emplace_back("Differing", std::to_string(differing));
    return picture;
  }

  const plan::Resource &resource;
  std::array<plan::ByteSpan, 2> versions;
  /// Null for a resource that is drawn as words.
  const plan::Format *image;
  size_t pixelSize, count, width = 0;
};

} // namespace

std::string toPng(const plan::Resource &image, plan::ByteSpan contents) {
  const plan::Format &format = *plan::findFormat(image.format);
  Picture picture{image.shape.width, std::vector<Color>(image.shape.texels())};
  for (size_t texel = 0; texel < picture.pixels.size(); ++texel)
    picture.pixels[texel] = colorOf(format, contents.subspan(texel * format.size, format.size));
  return encodePng(picture);
}

Result<std::vector<std::string>> savePictures(const std::filesystem::path &folder,
                                              const std::string &stem, const plan::Plan &plan,
                                              const plan::Outcome &before,
                                              const plan::Outcome &after) {
  std::vector<std::string> paths;
  size_t drawn = 0;
  for (size_t index = 0; index < plan.resources.size(); ++index) {
    if (!plan.resources[index].observed)
      continue;
    auto pictures =
        Painter(plan.resources[index], before.contents[index], after.contents[index]).paint();
    if (pictures.empty())
      continue;
    std::error_code ignored; // Writing reports it.
    std::filesystem::create_directories(folder, ignored);
    std::string name = ++drawn == 1 ? stem : formatted("{}.{}", stem, drawn);
    for (auto &[ending, picture] : pictures) {
      picture.texts.emplace_back("Source", stem);
      paths.push_back(folder / formatted("{}.{}.png", name, ending));
      SPVRT_TRY(writeFile(paths.back(), encodePng(picture)));
    }
  }
  return paths;
}

} // namespace spvrt::run

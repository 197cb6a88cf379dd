// BUFFER and IMAGE.

#include "run/amber/Parser.h"
#include "support/Text.h"

#include <bit>
#include <cstring>
#include <memory>

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#include <stb/stb_image.h>

namespace spvrt::amber {

uint32_t Parser::addBuffer(const std::string &name, Element element) {
  plan.resources.push_back({.name = "buffer '" + name + "'"});
  elements.push_back(std::move(element));
  return static_cast<uint32_t>(elements.size() - 1);
}

uint64_t Parser::lengthOf(uint32_t buffer) const {
  return plan.resources[buffer].data.size() / elements[buffer].size;
}

void Parser::resize(uint32_t buffer, uint64_t count) {
  constexpr uint64_t largest = uint64_t{1} << 29;
  if (count > largest / elements[buffer].size)
    tokens.fail(plan.resources[buffer].name + " would take more than 512 MiB");
  plan::Bytes &data = plan.resources[buffer].data.edit();
  uint64_t size = count * elements[buffer].size;
  spend(size - std::min<uint64_t>(size, data.size()));
  data.resize(size);
}

void Parser::useAsTexels(uint32_t buffer) {
  plan::Resource &resource = plan.resources[buffer];
  const Element &element = elements[buffer];
  if (!element.format || element.format->size != element.size)
    tokens.fail("the type of " + resource.name + " is no format of texels");
  resource.format = element.format->format;
}

const plan::Format &Parser::parseFormat() {
  std::string name = tokens.word("a format");
  const plan::Format *format = plan::findFormat(name);
  if (!format)
    tokens.fail("unknown format '" + name + "'");
  return *format;
}

bool Parser::acceptShape(plan::Shape &shape) {
  if (tokens.peek().starts_with("DIM_")) {
    shape.view = VkImageViewType(tokens.choice({"dim_1d", "dim_2d", "dim_3d"}, "a dimension"));
    return true;
  }
  const std::map<std::string_view, uint32_t *> numbers{{"WIDTH", &shape.width},
                                                       {"HEIGHT", &shape.height},
                                                       {"DEPTH", &shape.depth},
                                                       {"MIP_LEVELS", &shape.levels},
                                                       {"SAMPLES", &shape.samples}};
  auto number = numbers.find(tokens.peek());
  if (number == numbers.end())
    return false;
  std::string name = tokens.word("an option");
  *number->second = tokens.count("a value for " + name);
  if (*number->second == 0 || *number->second > 1 << 20 || shape.levels > 21)
    tokens.fail(name + " is out of range");
  if (!std::has_single_bit(shape.samples) || shape.samples > 64)
    tokens.fail("SAMPLES must be a power of two, at most 64");
  return true;
}

Element Parser::parseElement(bool isFormat) {
  if (isFormat)
    return Types::ofFormat(parseFormat());
  std::string type = tokens.word("a type");
  bool std140 = tokens.accept("STD140");
  if (!std140)
    tokens.accept("STD430");
  return types.layOut(type, std140, tokens);
}

void Parser::parseBuffer(bool isImage) {
  std::string name = newName(buffers, "buffer");
  plan::Shape early; // An image's type may stand anywhere among its options.
  while (isImage && acceptShape(early)) {
  }
  bool hasFormat = tokens.choice({"data_type", "format"}, "DATA_TYPE or FORMAT");
  uint32_t buffer = buffers[name] = addBuffer(name, parseElement(hasFormat));
  plan::Shape &shape = plan.resources[buffer].shape = early;
  bool hasSize = isImage || tokens.peek() == "WIDTH";
  while (acceptShape(shape)) {
  }
  if (hasFormat)
    useAsTexels(buffer);

  std::optional<uint64_t> count;
  if (hasSize)
    count = shape.texels();
  else if (tokens.accept("SIZE"))
    count = tokens.count("a size");
  if (!tokens.peek().empty() || (!hasFormat && !hasSize))
    parseContents(buffer, count);
  if (hasSize)
    resize(buffer, shape.texelsBefore(shape.levels));
}

void Parser::parseValues(uint32_t buffer, Tokens &source, bool untilEnd) {
  const Element &element = elements[buffer];
  uint64_t count = 0;
  for (; untilEnd ? source.inBlock() : source.skipBlankLines(); ++count) {
    uint64_t index = count / element.scalars.size();
    const plan::Probe &place = element.scalars[count % element.scalars.size()];
    resize(buffer, index + 1);
    plan::writeBits(plan.resources[buffer].data.edit(), index * element.size * 8 + place.offset,
                    place.scalar.bits, source.value(place.scalar, true));
  }
  if (count % element.scalars.size())
    source.fail(std::to_string(count) + " values do not make whole elements of " +
                std::to_string(element.scalars.size()));
}

void Parser::loadPng(uint32_t buffer) {
  std::string file = readNamedFile();
  if (elements[buffer].size != 4)
    tokens.fail("a PNG needs a format of four bytes, such as R8G8B8A8_UNORM");
  plan::Resource &resource = plan.resources[buffer];
  while (tokens.peek() == "MIP_LEVELS")
    acceptShape(resource.shape);
  auto unreadable = [&] {
    tokens.fail(std::string("the picture cannot be read: ") + stbi_failure_reason());
  };
  const auto *bytes = reinterpret_cast<const stbi_uc *>(file.data());
  int size = static_cast<int>(file.size()), width = 0, height = 0, channels = 0;
  if (!stbi_info_from_memory(bytes, size, &width, &height, &channels))
    unreadable();
  resource.shape = {.width = static_cast<uint32_t>(width),
                    .height = static_cast<uint32_t>(height),
                    .levels = resource.shape.levels};
  resize(buffer, resource.shape.texelsBefore(resource.shape.levels));
  std::unique_ptr<stbi_uc, void (*)(void *)> pixels(
      stbi_load_from_memory(bytes, size, &width, &height, &channels, 4), stbi_image_free);
  if (!pixels)
    unreadable();
  std::memcpy(resource.data.edit().data(), pixels.get(), resource.shape.texels() * 4);
}

void Parser::parseSeries(uint32_t buffer, uint64_t count, bool hasStep) {
  const Element &element = elements[buffer];
  plan::Bytes &data = plan.resources[buffer].data.edit();
  resize(buffer, count);
  uint64_t distinct = hasStep ? count : std::min<uint64_t>(count, 1);
  // Each scalar reads the same words in its own type.
  Tokens start = tokens;
  for (size_t index = 0; index < element.scalars.size(); ++index) {
    auto [offset, scalar, unused] = element.scalars[index];
    plan::Scalar read = scalar.isFloat() ? plan::Scalar{scalar.kind, 64} : scalar;
    tokens = start;
    uint64_t first = tokens.value(read, true), step = 0;
    if (hasStep) {
      tokens.expect("INC_BY");
      step = tokens.value(read, true);
    }
    // The members of a struct may overlap, so the buffer's size does not bound this work.
    if (index >= element.size)
      spend(distinct);
    for (uint64_t item = 0; item < distinct; ++item) {
      uint64_t position = item * element.scalars.size() + index;
      uint64_t value = first + position * step;
      if (scalar.isFloat())
        value = scalar.fromNumber(step ? read.toNumber(first) +
                                             static_cast<double>(position) * read.toNumber(step)
                                       : read.toNumber(first));
      plan::writeBits(data, item * element.size * 8 + offset, scalar.bits, value);
    }
  }
  for (size_t done = distinct * element.size; done < data.size(); done *= 2)
    std::memcpy(&data[done], data.data(), std::min(done, data.size() - done));
}

void Parser::parseContents(uint32_t buffer, std::optional<uint64_t> count) {
  enum : uint8_t { Data, File, Fill, Series };
  uint32_t kind =
      tokens.choice({"data", "file", "fill", "series_from"}, "DATA, FILE, FILL or SERIES_FROM");
  // As in Amber, a file brings its own size.
  if (kind == Data) {
    parseValues(buffer, tokens, true);
    if (count && *count != lengthOf(buffer))
      tokens.fail(plan.resources[buffer].name + " should have " + std::to_string(*count) +
                  " elements, but its data has " + std::to_string(lengthOf(buffer)));
  } else if (kind == File && tokens.accept("TEXT")) {
    std::filesystem::path file;
    Result<std::string> text = cleanText(readNamedFile(&file));
    if (!text)
      tokens.fail(file.string() + ": " + text.error().message);
    Tokens values(*text, file.string());
    parseValues(buffer, values, false);
  } else if (kind == File && tokens.accept("BINARY")) {
    const plan::Bytes &data = plan.resources[buffer].data = plan::toBytes(readNamedFile());
    if (data.size() % elements[buffer].size)
      tokens.fail("the file's " + std::to_string(data.size()) +
                  " bytes do not make whole elements of " + std::to_string(elements[buffer].size));
  } else if (kind == File) {
    tokens.accept("PNG");
    loadPng(buffer);
  } else if (count) {
    parseSeries(buffer, *count, kind == Series);
  } else {
    tokens.fail("FILL and SERIES_FROM need a SIZE");
  }
}

} // namespace spvrt::amber

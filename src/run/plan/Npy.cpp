#include "run/plan/Npy.h"

#include "run/plan/Format.h"
#include "support/Format.h"
#include "support/Text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

namespace spvrt::plan {
namespace {

using Json = nlohmann::json;
using Sizes = std::vector<uint64_t>;

constexpr std::string_view kMagic = "\x93NUMPY";
/// By Scalar::Kind.
constexpr std::string_view kKinds = "uifu";

[[noreturn]] void refuse(std::string cause) { throw Error{ErrorKind::Usage, std::move(cause)}; }

void forEachScalar(const Field &field, uint64_t base,
                   const std::function<void(uint64_t, Scalar)> &visit) {
  base += field.offset;
  if (field.scalar.bits)
    visit(base, field.scalar);
  for (uint64_t element = 0; element < std::max(field.count, 1U); ++element)
    for (const Field &member : field.members)
      forEachScalar(member, base + element * field.stride, visit);
}

uint64_t countScalars(const Field &field) {
  uint64_t count = field.scalar.bits != 0;
  for (const Field &member : field.members)
    count += std::max(field.count, 1U) * countScalars(member);
  return count;
}

class Array {
public:
  explicit Array(std::string_view file) {
    size_t start = file.size() > 6 && file[6] == 1 ? 10 : 12;
    if (file.size() < start)
      refuse("is cut short");
    uint64_t length = readBits(std::as_bytes(std::span(file)), 64, (start - 8) * 8);
    Json header = parseHeader(file.substr(start, length));
    data = std::as_bytes(std::span(file.substr(std::min<uint64_t>(start + length, file.size()))));
    shape = header.at("shape").get<Sizes>();
    isByColumns = header.at("fortran_order");
    addParts(header.at("descr"));
    double total = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
    if (total * static_cast<double>(std::max<uint64_t>(itemSize, 1)) >
        static_cast<double>(data.size()))
      refuse("is cut short");
    count = static_cast<uint64_t>(total) * parts.size();
  }

  /// In NumPy's order of indices, however the file is ordered.
  std::pair<Scalar, uint64_t> operator[](uint64_t index) const {
    uint64_t item = index / parts.size();
    if (isByColumns) {
      uint64_t rest = std::exchange(item, 0);
      for (auto size = shape.rbegin(); size != shape.rend(); rest /= *size++)
        item = item * *size + rest % *size;
    }
    const Part &part = parts[index % parts.size()];
    std::array<std::byte, 8> bytes{};
    auto *end = std::copy_n(&data[item * itemSize + part.offset], part.scalar.size(), bytes.data());
    if (part.isBigEndian)
      std::reverse(bytes.data(), end);
    return {part.scalar, readBits(bytes, 0, 64)};
  }

  /// Its scalars in that order. Empty unless they are of one type, little-endian and without gaps.
  ByteSpan asPlainBytes() const {
    bool isPlain = parts.size() == 1 && !parts[0].isBigEndian && !isByColumns &&
                   itemSize == parts[0].scalar.size();
    return data.first(isPlain ? count * itemSize : 0);
  }

  struct Part {
    uint64_t offset;
    Scalar scalar;
    bool isBigEndian;
  };
  std::vector<Part> parts;
  Sizes shape;
  /// Of its scalars.
  uint64_t count = 0;
  bool hasBooleans = false;

private:
  /// The header is a Python literal, which differs from JSON only in its spelling.
  static Json parseHeader(std::string_view literal) {
    std::string text;
    bool isQuoted = false;
    for (char letter : literal) {
      isQuoted ^= letter == '\'';
      size_t place = std::string_view("'()TF").find(letter);
      if (place == 0 || (place != std::string_view::npos && !isQuoted))
        letter = "\"[]tf"[place];
      if (!isQuoted && (letter == ']' || letter == '}') && text.ends_with(','))
        text.pop_back();
      if (isQuoted || letter != ' ')
        text += letter;
    }
    if (jsonNestsDeeperThan(text, 64))
      refuse("has a type that nests too deeply");
    return Json::parse(text);
  }

  void addParts(const Json &type) {
    if (type.is_array()) {
      for (const Json &member : type) {
        Sizes sizes = member.size() > 2 ? member[2].get<Sizes>() : Sizes();
        double copies = std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies());
        if (copies > static_cast<double>(data.size()) ||
            (visits += static_cast<uint64_t>(copies)) > 1 << 26)
          refuse("is cut short, or has too many fields");
        for (auto left = static_cast<uint64_t>(copies); left > 0; --left)
          addParts(member.at(1));
      }
      return;
    }
    std::string name = type;
    uint64_t size = name.size() > 2 ? kUint32.parse(name.substr(2)).value_or(0) : 0;
    size_t kind = size == 0 ? 0 : kKinds.find(name[1] == 'b' ? 'u' : name[1]);
    bool isPadding = size != 0 && name[1] == 'V';
    if (!isPadding && (kind == std::string_view::npos || !std::has_single_bit(size) || size > 8 ||
                       (name[1] == 'f' && size == 1)))
      refuse(formatted("has the type '{}', and not one of integers or floats", name));
    hasBooleans |= name[1] == 'b';
    if (!isPadding)
      parts.push_back(
          {itemSize, {Scalar::Kind(kind), static_cast<uint8_t>(size * 8)}, name[0] == '>'});
    itemSize += size;
  }

  ByteSpan data;
  bool isByColumns = false;
  uint64_t itemSize = 0, visits = 0;
};

/// Floats round. Integers of one width keep their bits, and others their value.
uint64_t convert(Scalar from, uint64_t bits, Scalar to) {
  if (from.bits == to.bits && from.isFloat() == to.isFloat())
    return bits;
  if (to.isFloat())
    return to.fromNumber(from.toNumber(bits));
  double number = from.toNumber(bits),
         limit = std::ldexp(1, to.bits - (to.kind == Scalar::Kind::Signed));
  if (number != std::trunc(number) || number >= limit ||
      number < (to.kind == Scalar::Kind::Signed ? -limit : 0))
    refuse(formatted("holds {}, where the shader has an integer of {} bits", from.toText(bits),
                     to.bits));
  return to.fromNumber(number);
}

/// Gives the runtime array its length, and returns the size of the block.
uint64_t fitRuntimeArray(Field &block, const Array &array) {
  Field &last = *std::ranges::max_element(block.members, {}, &Field::offset);
  last.count = 1;
  uint64_t each = std::max<uint64_t>(countScalars(last), 1),
           fixed = countScalars(block) - countScalars(last);
  if (array.count <= fixed || (array.count - fixed) % each != 0)
    refuse(formatted("has {}, which do not make {}whole elements of {}",
                     counted(array.count, "number"),
                     fixed ? formatted("the {} of its first members and ", fixed) : "", each));
  // Such as rows of four for a vec3, whose fourth number would move all after it.
  if (array.shape.size() > 1 && array.parts.size() == 1 && array.shape.back() % each != 0 &&
      each % array.shape.back() != 0)
    refuse(formatted("has rows of {}, but each element has {} numbers and no padding",
                     array.shape.back(), each));
  last.count = static_cast<uint32_t>((array.count - fixed) / each);
  return last.offset + uint64_t{last.count} * last.stride;
}

/// Whether the scalars of a field follow each other from byte `start` without a gap, and `convert`
/// keeps the bits of `from` for all of them.
bool isDense(const Field &field, uint64_t start, Scalar from) {
  if (field.offset != start)
    return false;
  if (field.scalar.bits)
    return field.scalar.bits == from.bits && field.scalar.isFloat() == from.isFloat();
  uint64_t end = 0;
  for (const Field &member : field.members) {
    if (!isDense(member, end, from))
      return false;
    end += countScalars(member) * from.size();
  }
  return field.count <= 1 || field.stride == end;
}

/// A dtype as a Python literal, with the shape of a subarray.
struct Type {
  std::string literal;
  Sizes shape;

  bool operator==(const Type &) const = default;
};

std::string tupleOf(const Sizes &sizes) {
  std::string text = "(";
  for (uint64_t size : sizes)
    text += formatted("{},", size);
  return text + ")";
}

Type typeOf(const Field &field) {
  if (Scalar scalar = field.scalar; scalar.bits)
    return {formatted("'<{}{}'", kKinds[static_cast<size_t>(scalar.kind)], scalar.size()), {}};
  std::vector<Type> types;
  bool isVector = true;
  for (const Field &member : field.members) {
    types.push_back(typeOf(member));
    bool isComponent = member.name.size() == 1
                           ? types.size() <= 4 && member.name[0] == "xyzw"[types.size() - 1]
                           : member.name.starts_with('[');
    isVector &= isComponent && types.back() == types.front();
  }
  if (types.size() == 1 || (isVector && !types.empty())) {
    if (field.count || types.size() > 1)
      types[0].shape.insert(types[0].shape.begin(), field.count ? field.count : types.size());
    return types[0];
  }
  std::string literal = "[";
  std::set<std::string> names;
  for (size_t index = 0; index < types.size(); ++index) {
    std::string name = field.members[index].name;
    std::ranges::replace_if(name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
    while (name.empty() || !names.insert(name).second)
      name += '_';
    literal +=
        formatted("('{}', {}, {}), ", name, types[index].literal, tupleOf(types[index].shape));
  }
  return {literal + "]", {}};
}

/// Its first level. A texel whose components are not whole bytes of one type is one integer.
Field layoutOfTexels(const Format &format, const Shape &shape) {
  Scalar scalar = format.packed ? Scalar{.bits = static_cast<uint8_t>(format.size * 8)}
                                : format.components().front().scalar();
  Field field{.scalar = scalar};
  uint32_t stride = scalar.size();
  for (auto [count, isKept] :
       {std::pair(format.size / stride, false), std::pair(shape.width, true),
        std::pair(shape.height, false), std::pair(shape.depth * shape.layers, false)}) {
    if (count > 1 || isKept)
      field = {.count = count, .stride = stride, .members = {field}};
    stride *= count;
  }
  return field;
}

} // namespace

bool isNpy(std::string_view file) { return file.starts_with(kMagic); }

const char *findOtherFormat(std::string_view file, std::string_view suffix) {
  if (isNpy(file))
    return nullptr;
  if (file.starts_with("version https://git-lfs."))
    return "is a Git LFS pointer, and not the data; fetch that with 'git lfs pull'";
  // A zip archive starts with a header of 30 bytes, which the name of its first file follows.
  if (file.starts_with("PK\3\4") && file.size() >= 30) {
    std::string_view name = file.substr(30, readBits(std::as_bytes(std::span(file)), 26 * 8, 16));
    if (name.ends_with(".npy"))
      return "is an .npz archive; save one of its arrays with numpy.save";
  }
  if (suffix == ".npy")
    return "does not start as a .npy file does; give raw bytes another suffix, such as .bin";
  constexpr std::array kContainers{".npz", ".csv", ".pt", ".pth", ".pkl", ".safetensors", ".h5"};
  if (std::ranges::count(kContainers, suffix) > 0)
    return "is in a format that is not read; save its numbers with numpy.save";
  return nullptr;
}

Result<Converted> fromNpy(std::string_view file, Field block, bool isUnbounded) {
  try {
    Array array(file);
    bool hasBytes = false;
    forEachScalar(block, 0, [&](uint64_t, Scalar scalar) { hasBytes |= scalar.bits == 8; });
    if (!hasBytes && !array.hasBooleans && array.parts.size() == 1 &&
        array.parts[0].scalar == Scalar{.bits = 8})
      block = {.count = static_cast<uint32_t>(array.count),
               .stride = 1,
               .members = {{.scalar = {.bits = 8}}}};
    uint64_t size = isUnbounded && !block.count ? fitRuntimeArray(block, array) : 0;
    if (countScalars(block) != array.count || array.count == 0)
      refuse(formatted("has {}, and the shader declares {}", counted(array.count, "number"),
                       countScalars(block)));
    if (ByteSpan plain = array.asPlainBytes();
        !plain.empty() && plain.size() >= size && isDense(block, 0, array.parts[0].scalar))
      return Converted{{plain.begin(), plain.end()}};
    Bytes bytes(size);
    uint64_t index = 0;
    bool keepsTypes = true;
    forEachScalar(block, 0, [&](uint64_t offset, Scalar scalar) {
      auto [from, bits] = array[index++];
      keepsTypes &= from.bits == scalar.bits && from.isFloat() == scalar.isFloat();
      bytes.resize(std::max<uint64_t>(bytes.size(), offset + scalar.size()));
      writeBits(bytes, offset * 8, scalar.bits, convert(from, bits, scalar));
    });
    return Converted{std::move(bytes), keepsTypes};
  } catch (const Error &error) {
    return error;
  } catch (const Json::exception &) {
    return Error{ErrorKind::Usage, "has a header that cannot be read"};
  }
}

std::string toNpy(const Resource &resource, ByteSpan contents) {
  const Format *format = findFormat(resource.format);
  Field layout = format ? layoutOfTexels(*format, resource.shape) : resource.layout;
  for (Field &member : layout.members)
    if (member.count == UINT32_MAX) // The user has given its bytes.
      member.count = static_cast<uint32_t>((contents.size() - member.offset + member.stride - 1) /
                                           member.stride);
  Type type = typeOf(layout);
  std::string header = formatted("{{'descr': {}, 'fortran_order': False, 'shape': {}}}",
                                 type.literal, tupleOf(type.shape));
  // Version 2 differs only in a longer field for the header's size.
  size_t sizeBytes = header.size() < 65000 ? 2 : 4, start = kMagic.size() + 2 + sizeBytes;
  header.resize((start + header.size()) / 64 * 64 + 63 - start, ' ');
  header += '\n';
  std::string file = std::string(kMagic) + static_cast<char>(sizeBytes / 2) + '\0';
  for (size_t byte = 0; byte < sizeBytes; ++byte)
    file += static_cast<char>(header.size() >> 8 * byte);
  file += header;
  forEachScalar(layout, 0, [&](uint64_t offset, Scalar scalar) {
    std::string_view bytes =
        asText(contents).substr(std::min<uint64_t>(offset, contents.size()), scalar.size());
    file.append(bytes).append(scalar.size() - bytes.size(), '\0');
  });
  return file;
}

} // namespace spvrt::plan

#include "run/amber/Types.h"

#include <algorithm>

namespace spvrt::amber {
namespace {

using plan::Scalar;

constexpr uint64_t kLargestElement = 1 << 22;
/// As in SPIR-V.
constexpr uint32_t kDeepestStruct = 255;

uint32_t roundUp(uint32_t size, uint32_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

} // namespace

/// Lays a type out as Amber does, which is not always what std140 and std430 say. It does not align
/// a member. It pads each to the alignment of the whole struct, and lets only scalars move up into
/// that padding.
class Types::Packer {
public:
  Packer(bool std140, const Tokens &tokens, uint64_t &bytesLeft)
      : std140(std140), tokens(tokens), bytesLeft(bytesLeft) {}

  /// Appends one element of a type, and describes it in `field`, with an offset from the start of
  /// the whole. Returns the bytes that Amber counts for it.
  uint32_t add(const Type &type, plan::Field &field) {
    spend(sizeof field);
    if (type.declared || type.rows > 1 || type.isArray)
      isPackable = false;
    field.offset = whole.size;
    if (type.declared)
      return addStruct(*type.declared, field);
    uint32_t start = whole.size;
    if (type.format) {
      for (const plan::Probe &part : ofFormat(*type.format).scalars)
        addScalar(part.scalar, "", field);
      return whole.size - start;
    }
    bool isPadded = type.rows == 3 || (std140 && (type.columns > 1 || type.isArray));
    for (uint32_t column = 0; column < type.columns; ++column) {
      std::string prefix = type.columns > 1 ? "[" + std::to_string(column) + "]." : "";
      for (uint32_t row = 0; row < type.rows; ++row)
        addScalar(type.scalar, type.rows > 1 ? prefix + "xyzw"[row] : "", field);
      if (isPadded)
        pad((4 - type.rows) * type.scalar.size(), type.columns == 1);
    }
    return whole.size - start;
  }

  Element whole;

private:
  void spend(uint64_t bytes) {
    if (bytes > bytesLeft)
      tokens.fail("the types of this script have too many parts");
    bytesLeft -= bytes;
  }

  void pad(uint64_t bytes, bool mayBeFilled) {
    if (whole.size + bytes > kLargestElement)
      tokens.fail("this type would take more than 4 MiB");
    whole.size += bytes;
    padding += bytes;
    isPackable = mayBeFilled;
  }

  void addScalar(Scalar scalar, std::string name, plan::Field &parent) {
    spend(sizeof(plan::Probe) + sizeof(plan::Field));
    if (!isPackable || padding < scalar.size()) {
      padding = 0;
      pad(scalar.size(), false);
    }
    uint32_t offset = whole.size - padding;
    padding -= scalar.size();
    whole.scalars.push_back({uint64_t{offset} * 8, scalar});
    parent.offset = std::min(parent.offset, offset);
    parent.members.push_back({std::move(name), offset - parent.offset, scalar});
  }

  uint32_t addMember(const Member &member, plan::Field &field) {
    if (!member.type.isArray)
      return add(member.type, field);
    uint64_t counted = 0;
    field = {.offset = whole.size, .count = member.type.count};
    for (uint32_t index = 0; index < member.type.count; ++index) {
      plan::Field element;
      uint32_t size = add(member.type, element);
      isPackable = false;
      // The stride moves the members after an OFFSET, but not the elements.
      if (member.arrayStride.value_or(size) < size)
        tokens.fail("a stride of " + std::to_string(*member.arrayStride) +
                    " is less than its element's size");
      counted += member.arrayStride.value_or(size);
      if (index == 0) {
        field.stride = whole.size - std::exchange(element.offset, 0);
        field.members.push_back(std::move(element));
      }
    }
    if (counted > kLargestElement)
      tokens.fail("this type would take more than 4 MiB");
    return static_cast<uint32_t>(counted);
  }

  uint32_t addStruct(const Struct &declared, plan::Field &field) {
    uint32_t counted = 0, alignment = declared.alignment[std140];
    auto padTo = [&](uint32_t end) { pad(end - std::exchange(counted, end), false); };
    for (const Member &member : declared.members) {
      if (member.offset.value_or(counted) < counted)
        tokens.fail("the OFFSET of '" + member.name + "' lies within the member before it");
      if (member.offset)
        padTo(*member.offset);
      plan::Field &part = field.members.emplace_back();
      uint32_t size = addMember(member, part);
      part.name = member.name;
      part.offset -= field.offset;
      spend(member.name.size());
      if (size > 0 && size < alignment)
        pad(alignment - std::exchange(size, alignment), true);
      counted += size;
    }
    if (declared.stride.value_or(counted) < counted)
      tokens.fail("a struct's STRIDE does not fit its size");
    if (declared.stride || (std140 && counted % 16 != 0))
      padTo(declared.stride.value_or(roundUp(counted, 16)));
    return counted;
  }

  bool std140;
  const Tokens &tokens;
  uint64_t &bytesLeft;
  /// The bytes of padding at the end of `whole`, and whether a scalar may move into them.
  uint32_t padding = 0;
  bool isPackable = false;
};

Scalar scalarNamed(std::string_view name) {
  for (uint8_t bits : {8, 16, 32, 64}) {
    if (name == "int" + std::to_string(bits))
      return {Scalar::Kind::Signed, bits};
    if (name == "uint" + std::to_string(bits))
      return {Scalar::Kind::Unsigned, bits};
  }
  uint8_t bits = name == "float16" ? 16 : name == "float" ? 32 : name == "double" ? 64 : 0;
  return {Scalar::Kind::Float, bits};
}

Element Types::ofFormat(const plan::Format &format) {
  Element element{.size = format.size, .format = &format};
  // A packed texel is written as one number.
  if (format.packed)
    element.scalars.push_back({0, {Scalar::Kind::Unsigned, static_cast<uint8_t>(format.size * 8)}});
  else
    for (const plan::Component &component : format.components())
      element.scalars.push_back({component.offset, component.scalar()});
  for (const plan::Probe &probe : element.scalars)
    element.field.members.push_back(
        {.offset = static_cast<uint32_t>(probe.offset / 8), .scalar = probe.scalar});
  return element;
}

void Types::parseStruct(Tokens &tokens) {
  std::string name = tokens.word("the struct's name");
  if (structs.contains(name))
    tokens.fail("there is already a struct '" + name + "'");
  Struct declared;
  if (tokens.accept("STRIDE"))
    declared.stride = tokens.count("a stride");
  tokens.endLine();
  while (tokens.inBlock()) {
    Member member{find(tokens.word("a type"), tokens), tokens.word("the member's name")};
    while (!tokens.peek().empty()) {
      std::optional<uint32_t> matrixStride; // Amber reads it, and lays matrices out without it.
      std::array options{&member.offset, &member.arrayStride, &matrixStride};
      uint32_t which = tokens.choice({"offset", "array_stride", "matrix_stride"},
                                     "OFFSET, ARRAY_STRIDE or MATRIX_STRIDE");
      *options[which] = tokens.count("a number of bytes");
    }
    for (bool std140 : {false, true})
      declared.alignment[std140] =
          std::max(declared.alignment[std140], alignmentOf(member.type, std140));
    if (member.type.declared)
      declared.depth = std::max(declared.depth, member.type.declared->depth + 1);
    if (declared.depth > kDeepestStruct)
      tokens.fail("structs nest more than " + std::to_string(kDeepestStruct) + " deep");
    declared.members.push_back(std::move(member));
  }
  if (declared.members.empty())
    tokens.fail("the struct '" + name + "' has no member");
  structs[name] = std::move(declared);
}

uint32_t Types::alignmentOf(const Type &type, bool std140) {
  uint32_t own = type.declared ? type.declared->alignment[std140]
                 : type.format ? type.format->size
                               : (type.rows == 3 ? 4 : type.rows) * type.scalar.size();
  return std140 && (type.declared || type.isArray || type.columns > 1) ? roundUp(own, 16) : own;
}

Types::Type Types::find(std::string name, const Tokens &tokens) const {
  const std::string unknown = "unknown type '" + name + "'";
  Type type;
  for (size_t open = 0; name.ends_with(']') && (open = name.rfind('[')) != std::string::npos;
       name.resize(open)) {
    std::string digits = name.substr(open + 1, name.size() - open - 2);
    uint64_t count = digits.empty() ? 1 : plan::kUint32.parse(digits).value_or(0);
    if (count == 0)
      tokens.fail(unknown);
    if (count * type.count > kLargestElement)
      tokens.fail("this type would take more than 4 MiB");
    type.isArray = true;
    type.count *= count;
  }
  if (auto found = structs.find(name); found != structs.end())
    type.declared = &found->second;
  else
    type.format = plan::findFormat(name);
  type.scalar = scalarNamed(name);
  if (type.declared || type.format || type.scalar.bits)
    return type;

  if (size_t open = name.find('<'); open != std::string::npos && name.ends_with('>'))
    type.scalar = scalarNamed(name.substr(open + 1, name.size() - open - 2));
  for (type.columns = 1; type.columns <= 4 && type.scalar.bits; ++type.columns)
    for (type.rows = 2; type.rows <= 4; ++type.rows)
      if (name.starts_with(
              (type.columns == 1 ? "vec" : "mat" + std::to_string(type.columns) + "x") +
              std::to_string(type.rows) + "<"))
        return type;
  tokens.fail(unknown);
}

Element Types::layOut(const std::string &name, bool std140, const Tokens &tokens) const {
  Type type = find(name, tokens);
  if (type.format)
    return ofFormat(*type.format);
  // The elements of an array are those of the buffer.
  Packer packer(std140, tokens, bytesLeft);
  packer.add(type, packer.whole.field);
  if (!type.declared && !type.isArray && type.columns == 1)
    packer.whole.format = plan::findFormat(type.scalar, type.rows);
  return std::move(packer.whole);
}

} // namespace spvrt::amber

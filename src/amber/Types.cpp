#include "amber/Types.h"

#include <algorithm>

namespace spvrt::amber {
namespace {

using plan::Scalar;

constexpr uint64_t kLargestElement = 1 << 22;

uint32_t roundUp(uint32_t size, uint32_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

void append(Element &whole, const Element &part, uint64_t offset, const Tokens &tokens) {
  if (offset + part.size > kLargestElement || whole.scalars.size() > kLargestElement)
    tokens.fail("this type is too large");
  for (plan::Probe probe : part.scalars) {
    probe.offset += offset * 8;
    whole.scalars.push_back(probe);
  }
  whole.size = std::max(whole.size, static_cast<uint32_t>(offset + part.size));
}

Element vectorOf(Scalar scalar, uint32_t count) {
  Element element{.size = count * scalar.size(),
                  .alignment = (count == 3 ? 4 : count) * scalar.size(),
                  .format = plan::findFormat(scalar, count)};
  for (uint32_t part = 0; part < count; ++part) {
    element.scalars.push_back({uint64_t{part} * scalar.bits, scalar});
    element.field.members.push_back(
        {count == 1 ? "" : std::string(1, "xyzw"[part]), part * scalar.size(), scalar});
  }
  return element;
}

Element arrayOf(const Element &item, uint32_t count, std::optional<uint32_t> given, bool std140,
                const Tokens &tokens) {
  Element array{.alignment = std140 ? roundUp(item.alignment, 16) : item.alignment};
  uint32_t stride = given.value_or(roundUp(item.size, array.alignment));
  if (stride < item.size)
    tokens.fail("a stride of " + std::to_string(stride) + " is less than its element's size");
  for (uint64_t index = 0; index < count; ++index)
    append(array, item, index * stride, tokens);
  array.size = count * stride;
  array.field = {.count = count, .stride = stride, .members = {item.field}};
  return array;
}

} // namespace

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
    Member member{tokens.word("a type"), tokens.word("the member's name")};
    while (!tokens.peek().empty()) {
      std::array options{&member.offset, &member.arrayStride, &member.matrixStride};
      uint32_t which = tokens.choice({"offset", "array_stride", "matrix_stride"},
                                     "OFFSET, ARRAY_STRIDE or MATRIX_STRIDE");
      *options[which] = tokens.count("a number of bytes");
    }
    layOut(member, false, tokens); // Reports an unknown type on its own line.
    declared.members.push_back(std::move(member));
  }
  if (declared.members.empty())
    tokens.fail("the struct '" + name + "' has no member");
  structs[name] = std::move(declared);
}

Element Types::layOutStruct(const Struct &declared, bool std140, const Tokens &tokens) const {
  Element whole{.alignment = std140 ? 16U : 1U};
  for (const Member &member : declared.members) {
    Element part = layOut(member, std140, tokens);
    part.field.name = member.name;
    part.field.offset = member.offset.value_or(roundUp(whole.size, part.alignment));
    append(whole, part, part.field.offset, tokens);
    whole.alignment = std::max(whole.alignment, part.alignment);
    whole.field.members.push_back(std::move(part.field));
  }
  if (declared.stride && (*declared.stride < whole.size || *declared.stride > kLargestElement))
    tokens.fail("a struct's STRIDE does not fit its size");
  whole.size = declared.stride.value_or(roundUp(whole.size, whole.alignment));
  return whole;
}

Element Types::layOut(const Member &member, bool std140, const Tokens &tokens) const {
  const std::string &name = member.type;
  if (size_t open = name.rfind('['); name.ends_with(']') && open != std::string::npos) {
    std::string digits = name.substr(open + 1, name.size() - open - 2);
    // The elements of `type[]` are those of the buffer, with the stride of an array.
    std::optional<uint64_t> count = digits.empty() ? 1 : plan::kUint32.parse(digits);
    if (count && *count > 0) {
      Element item = layOut({.type = name.substr(0, open), .matrixStride = member.matrixStride},
                            std140, tokens);
      Element array = arrayOf(item, *count, member.arrayStride, std140, tokens);
      if (digits.empty())
        array.field = item.field;
      return array;
    }
  }
  if (auto found = structs.find(name); found != structs.end())
    return layOutStruct(found->second, std140, tokens);
  if (const plan::Format *format = plan::findFormat(name))
    return ofFormat(*format);
  if (Scalar scalar = scalarNamed(name); scalar.bits)
    return vectorOf(scalar, 1);

  size_t open = name.find('<');
  if (open != std::string::npos && name.ends_with('>')) {
    Scalar scalar = scalarNamed(name.substr(open + 1, name.size() - open - 2));
    for (uint32_t first = 2; first <= 4 && scalar.bits; ++first) {
      if (name.starts_with("vec" + std::to_string(first) + "<"))
        return vectorOf(scalar, first);
      for (uint32_t rows = 2; rows <= 4; ++rows)
        if (name.starts_with("mat" + std::to_string(first) + "x" + std::to_string(rows) + "<"))
          return arrayOf(vectorOf(scalar, rows), first, member.matrixStride, std140, tokens);
    }
  }
  tokens.fail("unknown type '" + name + "'");
}

} // namespace spvrt::amber

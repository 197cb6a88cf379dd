#include "run/amber/Types.h"

#include <algorithm>

namespace spvrt::amber {
namespace {

using plan::Scalar;

constexpr uint64_t kLargestElement = 1 << 22;
/// SPIR-V lets 255 structs nest, and here each may be in an array.
constexpr uint32_t kDeepestType = 512;

uint32_t roundUp(uint32_t size, uint32_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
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

} // namespace

void Types::Layout::spend(uint64_t bytes) const {
  if (bytes > bytesLeft)
    tokens.fail("the types of this script have too many parts");
  bytesLeft -= bytes;
}

void Types::Layout::append(Element &whole, const Element &part, uint64_t offset) const {
  if (offset + part.size > kLargestElement)
    tokens.fail("this type would take more than 4 MiB");
  spend(part.scalars.size() * sizeof(plan::Probe));
  for (plan::Probe probe : part.scalars) {
    probe.offset += offset * 8;
    whole.scalars.push_back(probe);
  }
  whole.size = std::max(whole.size, static_cast<uint32_t>(offset + part.size));
}

Element Types::Layout::arrayOf(const Element &item, uint32_t count,
                               std::optional<uint32_t> given) const {
  Element array{.alignment = std140 ? roundUp(item.alignment, 16) : item.alignment};
  uint32_t stride = given.value_or(roundUp(item.size, array.alignment));
  if (stride < item.size)
    tokens.fail("a stride of " + std::to_string(stride) + " is less than its element's size");
  if (uint64_t{count} * stride > kLargestElement)
    tokens.fail("this type would take more than 4 MiB");
  for (uint64_t index = 0; index < count; ++index)
    append(array, item, index * stride);
  array.size = count * stride;
  array.field = {.count = count, .stride = stride, .members = {item.field}};
  return array;
}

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
    layOut(member, {false, tokens, bytesLeft}); // Reports an unknown type on its own line.
    declared.members.push_back(std::move(member));
  }
  if (declared.members.empty())
    tokens.fail("the struct '" + name + "' has no member");
  structs[name] = std::move(declared);
}

Element Types::layOutStruct(const Struct &declared, const Layout &layout) const {
  Element whole{.alignment = layout.std140 ? 16U : 1U};
  for (const Member &member : declared.members) {
    Element part = layOut(member, layout);
    part.field.name = member.name;
    part.field.offset = member.offset.value_or(roundUp(whole.size, part.alignment));
    layout.append(whole, part, part.field.offset);
    whole.alignment = std::max(whole.alignment, part.alignment);
    whole.field.members.push_back(std::move(part.field));
  }
  if (declared.stride && (*declared.stride < whole.size || *declared.stride > kLargestElement))
    layout.tokens.fail("a struct's STRIDE does not fit its size");
  whole.size = declared.stride.value_or(roundUp(whole.size, whole.alignment));
  return whole;
}

Element Types::layOut(const Member &member, Layout layout) const {
  const std::string &name = member.type;
  if (++layout.depth > kDeepestType)
    layout.tokens.fail("types nest more than " + std::to_string(kDeepestType) + " deep");
  layout.spend(sizeof(Element) + name.size() + member.name.size());
  if (size_t open = name.rfind('['); name.ends_with(']') && open != std::string::npos) {
    std::string digits = name.substr(open + 1, name.size() - open - 2);
    // The elements of `type[]` are those of the buffer, with the stride of an array.
    std::optional<uint64_t> count = digits.empty() ? 1 : plan::kUint32.parse(digits);
    if (count && *count > 0) {
      Element item =
          layOut({.type = name.substr(0, open), .matrixStride = member.matrixStride}, layout);
      Element array = layout.arrayOf(item, *count, member.arrayStride);
      if (digits.empty())
        array.field = item.field;
      return array;
    }
  }
  if (auto found = structs.find(name); found != structs.end())
    return layOutStruct(found->second, layout);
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
          return layout.arrayOf(vectorOf(scalar, rows), first, member.matrixStride);
    }
  }
  layout.tokens.fail("unknown type '" + name + "'");
}

} // namespace spvrt::amber

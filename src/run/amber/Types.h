#pragma once

#include "run/amber/Tokens.h"
#include "run/plan/Format.h"
#include "run/plan/Plan.h"

namespace spvrt::amber {

/// One element of a buffer, laid out.
struct Element {
  /// In the order in which a script lists their values, which are not set.
  std::vector<plan::Probe> scalars;
  uint32_t size = 0, alignment = 1;
  plan::Field field;
  /// The format of such texels or vertex attributes, if there is one.
  const plan::Format *format = nullptr;
};

/// The data types of a script: built-in ones, formats, and the structs that it has declared.
class Types {
public:
  Types() = default;
  /// `mostBytes` bounds the memory of all layouts together.
  explicit Types(uint64_t mostBytes) : bytesLeft(mostBytes) {}

  /// After STRUCT, up to its END.
  void parseStruct(Tokens &tokens);

  /// Fails at `tokens` if there is no such type.
  Element layOut(const std::string &name, bool std140, const Tokens &tokens) const {
    return layOut({.type = name}, {std140, tokens, bytesLeft});
  }

  static Element ofFormat(const plan::Format &format);

private:
  struct Member {
    std::string type, name;
    std::optional<uint32_t> offset, arrayStride, matrixStride;
  };
  struct Struct {
    std::optional<uint32_t> stride;
    std::vector<Member> members;
  };

  /// What the layout of one type passes on to its parts.
  struct Layout {
    bool std140;
    const Tokens &tokens;
    uint64_t &bytesLeft;
    uint32_t depth = 0;

    void spend(uint64_t bytes) const;
    void append(Element &whole, const Element &part, uint64_t offset) const;
    Element arrayOf(const Element &item, uint32_t count, std::optional<uint32_t> given) const;
  };

  Element layOut(const Member &member, Layout layout) const;
  Element layOutStruct(const Struct &declared, const Layout &layout) const;

  std::map<std::string, Struct> structs;
  mutable uint64_t bytesLeft = UINT64_MAX;
};

/// `int8` to `uint64`, `float16`, `float` or `double`. Has no bits for another name.
plan::Scalar scalarNamed(std::string_view name);

} // namespace spvrt::amber

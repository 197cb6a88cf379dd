#pragma once

#include "run/amber/Tokens.h"
#include "run/plan/Format.h"
#include "run/plan/Plan.h"

namespace spvrt::amber {

/// One element of a buffer, laid out.
struct Element {
  /// In the order in which a script lists their values, which are not set.
  std::vector<plan::Probe> scalars;
  uint32_t size = 0;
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
  Element layOut(const std::string &name, bool std140, const Tokens &tokens) const;

  static Element ofFormat(const plan::Format &format);

private:
  struct Struct;
  /// A struct, a format, or else a scalar, vector or matrix. It may be an array of those.
  struct Type {
    const Struct *declared = nullptr;
    const plan::Format *format = nullptr;
    plan::Scalar scalar;
    uint32_t rows = 1, columns = 1;
    bool isArray = false;
    uint32_t count = 1;
  };
  struct Member {
    Type type;
    std::string name;
    std::optional<uint32_t> offset, arrayStride;
  };
  struct Struct {
    std::optional<uint32_t> stride;
    std::vector<Member> members;
    /// The largest among its members', without and with STD140.
    std::array<uint32_t, 2> alignment{};
    uint32_t depth = 1;
  };
  class Packer;

  Type find(std::string name, const Tokens &tokens) const;
  static uint32_t alignmentOf(const Type &type, bool std140);

  std::map<std::string, Struct> structs;
  mutable uint64_t bytesLeft = UINT64_MAX;
};

/// `int8` to `uint64`, `float16`, `float` or `double`. Has no bits for another name.
plan::Scalar scalarNamed(std::string_view name);

} // namespace spvrt::amber

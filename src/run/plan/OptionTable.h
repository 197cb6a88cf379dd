#pragma once

#include "spvrt/Run.h"
#include "support/Codec.h"

#include <bit>

// The rows of spvrt/RunOptions.def, for code that treats all options of a run alike.

namespace spvrt::run {

/// Which values an option takes. For a table of names, these are the values after the `=`.
enum class Syntax : uint8_t {
  Flag,
  Text,
  /// A path, which stands for the file's contents.
  File,
  Count,
  /// A count of launches.
  Budget,
  /// Numbers that are left out are 1.
  Size,
  /// A width and a height.
  Extent,
  /// An assumption.
  Expression,
  Positive,
  NonNegative,
  Percent,
  SubgroupSize,
  SampleCount,
};

/// What an option bears on, and so which commands have it.
enum class Scope : uint8_t { Inputs, Launch, Comparison, Device, SecondDevice };

struct OptionRow {
  const char *name;
  Syntax syntax;
  const char *placeholder, *help;
  Scope scope;
};

/// Calls `visit` with the row of each input, and that input's member in each of `inputs`.
template <typename Visit, typename... Each>
void forEachInput(Visit visit, Each &...inputs) {
#define SPVRT_INPUT(type, member, usual, name, syntax, placeholder, help)                          \
  visit(OptionRow{name, Syntax::syntax, placeholder, help, Scope::Inputs}, inputs.member...);
#define SPVRT_OPTION(...)
#include "spvrt/RunOptions.def"
}

/// The same for all options, the inputs included.
template <typename Visit, typename... Each>
void forEachOption(Visit visit, Each &...options) {
  forEachInput(visit, options.inputs...);
#define SPVRT_INPUT(...)
#define SPVRT_OPTION(type, member, usual, name, syntax, placeholder, help, scope)                  \
  visit(OptionRow{name, Syntax::syntax, placeholder, help, Scope::scope}, options.member...);
#include "spvrt/RunOptions.def"
}

/// What a number must be, such as `a positive number`, if it is outside the range of its syntax.
inline const char *findRangeFault(Syntax syntax, double number) {
  if (syntax == Syntax::Budget && number > 1 << 24)
    return "a number of at most 16777216";
  if (syntax == Syntax::Positive && !(number > 0))
    return "a positive number";
  if (syntax == Syntax::NonNegative && !(std::isfinite(number) && number >= 0))
    return "a number of at least 0";
  if (syntax == Syntax::Percent && !(number >= 0 && number <= 100))
    return "a number from 0 to 100";
  auto isPowerOfTwoUpTo = [&](double most) {
    return number >= 1 && number <= most && std::has_single_bit(static_cast<uint32_t>(number));
  };
  if (syntax == Syntax::SubgroupSize && !isPowerOfTwoUpTo(128))
    return "a power of two from 1 to 128";
  if (syntax == Syntax::SampleCount && !isPowerOfTwoUpTo(64))
    return "a power of two from 1 to 64";
  return nullptr;
}

// The encoding of support/Codec.h.

inline void writeMembers(nlohmann::json &json, const Inputs &object, const Inputs *usual) {
#define SPVRT_INPUT(type, member, ...) SPVRT_WRITE_FIELD(member)
#define SPVRT_OPTION(...)
#include "spvrt/RunOptions.def"
  SPVRT_WRITE_FIELD(wellScaled)
  SPVRT_WRITE_FIELD(mayNotFit)
}

inline void writeMembers(nlohmann::json &json, const Options &object, const Options *usual) {
#define SPVRT_INPUT(...)
#define SPVRT_OPTION(type, member, ...) SPVRT_WRITE_FIELD(member)
#include "spvrt/RunOptions.def"
  SPVRT_WRITE_FIELD(entryPoint)
  SPVRT_WRITE_FIELD(inputs)
}

// NOLINTBEGIN(readability-identifier-naming): the library's names
inline void from_json(const nlohmann::json &json, Inputs &object) {
  const auto &members = json.get_ref<const nlohmann::json::object_t &>();
#define SPVRT_INPUT(type, member, ...) SPVRT_READ_FIELD(member)
#define SPVRT_OPTION(...)
#include "spvrt/RunOptions.def"
  SPVRT_READ_FIELD(wellScaled)
  SPVRT_READ_FIELD(mayNotFit)
}

inline void from_json(const nlohmann::json &json, Options &object) {
  const auto &members = json.get_ref<const nlohmann::json::object_t &>();
#define SPVRT_INPUT(...)
#define SPVRT_OPTION(type, member, ...) SPVRT_READ_FIELD(member)
#include "spvrt/RunOptions.def"
  SPVRT_READ_FIELD(entryPoint)
  SPVRT_READ_FIELD(inputs)
}
// NOLINTEND(readability-identifier-naming)

} // namespace spvrt::run

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

// What every part of the library takes and returns.

namespace spvrt {

/// What went wrong, as far as a caller may want to react differently.
enum class ErrorKind : uint8_t {
  /// The input breaks a rule of its language.
  InvalidInput,
  /// The input may be valid, but this tool or the device cannot handle it.
  Unsupported,
  /// The caller asked for something contradictory or incomplete.
  Usage,
  /// A file or a process could not be used.
  System,
  /// There is no Vulkan device, or not the one asked for.
  NoDevice,
};

/// Why an operation could not be carried out. The message names the place and the cause.
struct Error {
  ErrorKind kind = ErrorKind::InvalidInput;
  std::string message;
};

/// A value, or the error that prevented it. Only a true result may be dereferenced.
template <typename T = void>
class [[nodiscard]] Result {
public:
  Result(T value) : state(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : state(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state.index() == 0; }
  T &operator*() & { return std::get<0>(state); }
  const T &operator*() const & { return std::get<0>(state); }
  T &&operator*() && { return std::get<0>(std::move(state)); }
  T *operator->() { return &std::get<0>(state); }
  const T *operator->() const { return &std::get<0>(state); }
  const Error &error() const { return std::get<1>(state); }

private:
  std::variant<T, Error> state;
};

/// Success, written `{}`, or an error.
template <>
class [[nodiscard]] Result<void> {
public:
  Result() = default;
  Result(Error error) : state(std::move(error)) {}

  explicit operator bool() const { return state.index() == 0; }
  const Error &error() const { return std::get<1>(state); }

private:
  std::variant<std::monostate, Error> state;
};

/// A SPIR-V binary, in the host's byte order.
using Words = std::vector<uint32_t>;
using WordSpan = std::span<const uint32_t>;

/// Whether `bytes` start with SPIR-V's magic number, in either byte order.
bool hasSpirvMagic(std::string_view bytes);

/// The words of a binary file of either byte order.
Result<Words> wordsFromBytes(std::string_view bytes);

/// The bytes of `words`, to write to a file.
std::string_view asBytes(WordSpan words);

/// Hears what is about to be done, such as `SPIRV-Cross`, so that a crash or a hang can be named.
using OnActivity = std::function<void(std::string_view)>;

inline void announce(const OnActivity &listener, std::string_view activity) {
  if (listener)
    listener(activity);
}

} // namespace spvrt

/// Returns the error of a failed Result from the enclosing function.
#define SPVRT_TRY(expression)                                                                      \
  do {                                                                                             \
    if (auto spvrtOutcome = (expression); !spvrtOutcome)                                           \
      return spvrtOutcome.error();                                                                 \
  } while (false)

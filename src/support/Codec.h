#pragma once

#include "spvrt/Core.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <cstring>

// The encoding of all that passes between our processes, and of the plans in bundles: CBOR whose
// keys are the members' names. Absent keys take the members' defaults, so members may be added but
// not renamed. A struct takes part through SPVRT_FIELDS, in its own namespace.

namespace spvrt::codec {

using Json = nlohmann::json;

/// The library's parser recurses, so this looks first. It takes only what `encode` can write.
const char *findFault(std::string_view bytes);

template <typename T>
concept Optional = requires(T value) { value.has_value(); };
template <typename T>
concept Map = requires { typename T::mapped_type; };
template <typename T>
concept List = std::ranges::range<T> && !std::is_same_v<T, std::string>;

/// Stores a vector as one byte string.
template <typename T>
void writeBinary(Json &json, const std::vector<T> &vector) {
  const auto *first = reinterpret_cast<const uint8_t *>(vector.data());
  json = Json::binary({first, first + vector.size() * sizeof(T)});
}

template <typename T>
void readBinary(const Json &json, std::vector<T> &vector) {
  vector.resize(json.get_binary().size() / sizeof(T));
  if (!vector.empty())
    std::memcpy(vector.data(), json.get_binary().data(), vector.size() * sizeof(T));
}

template <typename T>
concept Struct = requires(Json json, T value) { writeMembers(json, value, &value); };

/// With `usual`, members that have the same value as there are left out.
template <typename T>
void write(Json &json, const T &value, const T *usual) {
  auto writePart = [&]<typename Part>(Json &place, const Part &part) {
    static const Part kUsual{};
    write(place, part, usual ? &kUsual : nullptr);
  };
  if constexpr (std::is_same_v<T, std::vector<std::byte>>) {
    writeBinary(json, value);
  } else if constexpr (Optional<T>) {
    if (value)
      writePart(json, *value);
  } else if constexpr (List<T> && !Map<T>) {
    json = Json::array();
    for (const auto &item : value)
      writePart(json.emplace_back(), item);
  } else if constexpr (Struct<T>) {
    writeMembers(json = Json::object(), value, usual);
  } else {
    json = value;
  }
}

/// Structs, and what holds one, never count as the same.
template <typename T>
bool isSame(const T &value, const T &other) {
  if constexpr (std::is_floating_point_v<T>)
    return value == other && std::signbit(value) == std::signbit(other);
  else if constexpr (std::is_scalar_v<T> || std::is_same_v<T, std::string>)
    return value == other;
  else if constexpr (Optional<T> || requires { value.get(); })
    return !value && !other;
  else if constexpr (List<T>)
    return std::ranges::equal(value, other, isSame<typename T::value_type>);
  else
    return false;
}

template <typename T>
void writeMember(Json &object, const char *key, const T &value, const T *usual) {
  if (!usual || !isSame(value, *usual))
    write(object[key], value, usual);
}

/// Unlike the library's conversions, this refuses a number that its member cannot hold.
template <typename T>
void read(const Json &json, const char *key, T &value) {
  if constexpr (std::is_enum_v<T> || (std::is_integral_v<T> && !std::is_same_v<T, bool>)) {
    // Vulkan's enums end at the largest int.
    constexpr uint64_t most = ~uint64_t{0} >> (64 - 8 * sizeof(T)) >> (std::is_enum_v<T> ? 1 : 0);
    if (!json.is_number_unsigned() || json.get<uint64_t>() > most)
      throw std::range_error(std::string("'") + key + "' is no whole number within its range");
    value = static_cast<T>(json.get<uint64_t>());
  } else if constexpr (std::is_same_v<T, std::vector<std::byte>>) {
    readBinary(json, value);
  } else if constexpr (Optional<T>) {
    if (!json.is_null())
      read(json, key, value.emplace());
  } else if constexpr (Map<T>) {
    for (const auto &[name, item] : json.get_ref<const Json::object_t &>())
      read(item, key, value[name]);
  } else if constexpr (List<T>) {
    const auto &items = json.get_ref<const Json::array_t &>();
    if constexpr (requires { value.resize(0); })
      value.resize(items.size());
    if (value.size() != items.size())
      throw std::range_error(std::string("'") + key + "' has the wrong length");
    for (size_t index = 0; index < items.size(); ++index)
      read(items[index], key, value[index] = {});
  } else {
    json.get_to(value);
  }
}

/// A message leaves out the members that have their defaults, which are most. What is stored has
/// all, so that it keeps its meaning when a default changes.
enum class Purpose : uint8_t { Message, Storage };

template <typename T>
std::string encode(const T &value, Purpose purpose = Purpose::Message) {
  static const T kUsual{};
  Json json;
  write(json, value, purpose == Purpose::Message ? &kUsual : nullptr);
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

/// Takes any bytes.
template <typename T>
Result<T> decode(std::string_view bytes) {
  if (const char *fault = findFault(bytes))
    return Error{ErrorKind::InvalidInput, fault};
  try {
    return Json::from_cbor(bytes).get<T>();
  } catch (const Json::exception &error) {
    return Error{ErrorKind::InvalidInput, error.what()};
  } catch (const std::range_error &error) {
    return Error{ErrorKind::InvalidInput, error.what()};
  }
}

} // namespace spvrt::codec

#define SPVRT_READ_FIELD(member)                                                                   \
  if (auto found = members.find(#member); found != members.end())                                  \
    spvrt::codec::read(found->second, #member, object.member);
#define SPVRT_WRITE_FIELD(member)                                                                  \
  spvrt::codec::writeMember(json, #member, object.member, usual ? &usual->member : nullptr);
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPVRT_FIELDS(Type, ...)                                                                    \
  inline void writeMembers(nlohmann::json &json, const Type &object, const Type *usual) {          \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SPVRT_WRITE_FIELD, __VA_ARGS__))                      \
  }                                                                                                \
  inline void from_json(const nlohmann::json &json, Type &object) {                                \
    const auto &members = json.get_ref<const nlohmann::json::object_t &>();                        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SPVRT_READ_FIELD, __VA_ARGS__))                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

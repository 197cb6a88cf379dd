#include "plan/Codec.h"

#include <nlohmann/json.hpp>

#include <cstring>
#include <ranges>

namespace {

/// Stores a vector as one byte string.
template <typename Vector>
struct AsBinary {
  // NOLINTNEXTLINE(readability-identifier-naming): the library's name
  static void to_json(nlohmann::json &json, const Vector &vector) {
    const auto *first = reinterpret_cast<const uint8_t *>(vector.data());
    json = nlohmann::json::binary({first, first + std::span(vector).size_bytes()});
  }
  // NOLINTNEXTLINE(readability-identifier-naming): the library's name
  static void from_json(const nlohmann::json &json, Vector &vector) {
    vector.resize(json.get_binary().size() / sizeof(typename Vector::value_type));
    if (!vector.empty())
      std::memcpy(vector.data(), json.get_binary().data(), std::span(vector).size_bytes());
  }
};

/// Unlike the library's conversions, this refuses a number that its member cannot hold.
template <typename T>
void read(const nlohmann::json &json, const char *key, T &value) {
  if constexpr (std::is_enum_v<T> || (std::is_integral_v<T> && !std::is_same_v<T, bool>)) {
    // Vulkan's enums end at the largest int.
    constexpr uint64_t most = ~uint64_t{0} >> (64 - 8 * sizeof(T)) >> (std::is_enum_v<T> ? 1 : 0);
    if (!json.is_number_unsigned() || json.get<uint64_t>() > most)
      throw std::range_error(std::string("'") + key + "' is no whole number within its range");
    value = static_cast<T>(json.get<uint64_t>());
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const auto &[name, item] : json.get_ref<const nlohmann::json::object_t &>())
      read(item, key, value[name]);
  } else if constexpr (std::ranges::range<T> && !std::is_same_v<T, std::string> &&
                       !std::is_same_v<T, spvrt::plan::Bytes>) {
    const auto &items = json.get_ref<const nlohmann::json::array_t &>();
    if constexpr (requires { value.resize(0); })
      value.resize(items.size());
    if (value.size() != items.size())
      throw std::range_error(std::string("'") + key + "' has the wrong length");
    for (size_t index = 0; index < items.size(); ++index)
      read(items[index], key, value[index]);
  } else {
    json.get_to(value);
  }
}

/// The library's parser recurses, so this looks first. It takes only what `encode` can write.
const char *findFault(std::string_view bytes) {
  constexpr size_t deepest = 2304;
  enum : uint8_t { ByteString = 2, Text, Array, Map, Tag };
  for (std::vector<uint64_t> itemsLeft{1}; !itemsLeft.empty();) {
    if (itemsLeft.back()-- == 0) {
      itemsLeft.pop_back();
      continue;
    }
    if (bytes.empty())
      return "the data ends early";
    unsigned type = static_cast<uint8_t>(bytes[0]) >> 5;
    uint64_t count = bytes[0] & 31;
    if (type == Tag || count > 27)
      return "the data is no CBOR of definite length";
    size_t size = count < 24 ? 0 : size_t{1} << (count - 24);
    for (size_t index = 1; index <= size && index < bytes.size(); ++index)
      count = (index == 1 ? 0 : count << 8) | static_cast<uint8_t>(bytes[index]);
    if (size >= bytes.size() || (type >= ByteString && type <= Map && count >= bytes.size() - size))
      return "the data ends early";
    bytes.remove_prefix(1 + size + (type == ByteString || type == Text ? count : 0));
    if (type == Array || type == Map)
      itemsLeft.push_back(type == Map ? 2 * count : count);
    if (itemsLeft.size() > deepest)
      return "the data nests too deeply";
  }
  return nullptr;
}

} // namespace

template <>
struct nlohmann::adl_serializer<spvrt::plan::Bytes> : AsBinary<spvrt::plan::Bytes> {};

#define READ(member)                                                                               \
  if (auto found = members.find(#member); found != members.end())                                  \
    read(found->second, #member, object.member);
#define WRITE(member) json[#member] = object.member;
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FIELDS(Type, ...)                                                                          \
  inline void to_json(nlohmann::json &json, const Type &object) {                                  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(WRITE, __VA_ARGS__))                                  \
  }                                                                                                \
  inline void from_json(const nlohmann::json &json, Type &object) {                                \
    const auto &members = json.get_ref<const nlohmann::json::object_t &>();                        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(READ, __VA_ARGS__))                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

FIELDS(VkStencilOpState, failOp, passOp, depthFailOp, compareOp, compareMask, writeMask, reference)
FIELDS(VkPipelineColorBlendAttachmentState, blendEnable, srcColorBlendFactor, dstColorBlendFactor,
       colorBlendOp, srcAlphaBlendFactor, dstAlphaBlendFactor, alphaBlendOp)

namespace spvrt::plan {

// NOLINTNEXTLINE(readability-identifier-naming): the library's name
void to_json(nlohmann::json &json, const Module &module) {
  AsBinary<Words>::to_json(json["words"], module.words);
  json["entryPoint"] = module.entryPoint;
}

// NOLINTNEXTLINE(readability-identifier-naming): the library's name
void from_json(const nlohmann::json &json, Module &module) {
  AsBinary<Words>::from_json(json.at("words"), module.words);
  json.at("entryPoint").get_to(module.entryPoint);
}

FIELDS(Scalar, kind, bits)
FIELDS(Field, name, offset, scalar, count, stride, members, target)
FIELDS(Shape, view, width, height, depth, layers, levels, samples)
FIELDS(Resource, name, data, format, shape, layout, addressable, addresses, observed)
FIELDS(Sampler, magFilter, minFilter, mipmapMode, addressModes, border, minLod, maxLod,
       unnormalized, compare, compareOp)
FIELDS(Descriptor, resource, sampler, offset, range, dynamicOffset, baseLevel)
FIELDS(Binding, set, binding, type, stages, elements, attachmentIndex)
FIELDS(Specialization, id, size, value)
FIELDS(Stage, stage, module, specializations, flags, subgroupSize)
FIELDS(Attribute, location, resource, format, offset, stride, perInstance)
FIELDS(Target, resource, level, writeMask, resolve)
FIELDS(DepthStencil, resource, test, write, clamp, boundsTest, stencilTest, compareOp, bounds, bias,
       front, back)
FIELDS(Graphics, width, height, samples, viewport, topology, patchSize, polygonMode, rasterize,
       attributes, indices, indexType, targets, blend, depthStencil)
FIELDS(Pipeline, stages, bindings, pushConstants, graphics)
FIELDS(Step, kind, subject, arguments, level)
FIELDS(Probe, offset, scalar, value)
FIELDS(Tolerance, amount, percent)
FIELDS(Expectation, kind, line, resource, other, probes, stride, area, color, tolerances)
FIELDS(Plan, name, resources, samplers, pipelines, steps, features, extensions, limits, extreme,
       expectations)
FIELDS(Outcome, kind, message, contents)
FIELDS(DeviceInfo, index, name, driver, type, apiVersion, chosen)
FIELDS(Request, job, plan, program)
FIELDS(Greeting, error, devices)

template <typename T>
std::string encode(const T &value) {
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json(value), bytes);
  return bytes;
}

template <typename T>
Result<T> decode(std::string_view bytes) {
  if (const char *fault = findFault(bytes))
    return Error{ErrorKind::InvalidInput, fault};
  try {
    return nlohmann::json::from_cbor(bytes).get<T>();
  } catch (const nlohmann::json::exception &error) {
    return Error{ErrorKind::InvalidInput, error.what()};
  } catch (const std::range_error &error) {
    return Error{ErrorKind::InvalidInput, error.what()};
  }
}

#define CODEC(T)                                                                                   \
  template std::string encode(const T &);                                                          \
  template Result<T> decode(std::string_view); // NOLINT(bugprone-macro-parentheses)

CODEC(Request)
CODEC(Outcome)
CODEC(Greeting)
CODEC(Pipeline)
CODEC(Plan)

} // namespace spvrt::plan

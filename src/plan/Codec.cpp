#include "plan/Codec.h"

#include <nlohmann/json.hpp>

#include <cstring>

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

} // namespace

template <>
struct nlohmann::adl_serializer<spvrt::plan::Bytes> : AsBinary<spvrt::plan::Bytes> {};

#define FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VkStencilOpState, failOp, passOp, depthFailOp, compareOp,
                                   compareMask, writeMask, reference)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VkPipelineColorBlendAttachmentState, blendEnable,
                                   srcColorBlendFactor, dstColorBlendFactor, colorBlendOp,
                                   srcAlphaBlendFactor, dstAlphaBlendFactor, alphaBlendOp)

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
  try {
    return nlohmann::json::from_cbor(bytes).get<T>();
  } catch (const nlohmann::json::exception &error) {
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

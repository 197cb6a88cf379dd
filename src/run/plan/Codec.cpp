#include "run/plan/Codec.h"

#include "run/plan/OptionTable.h"

SPVRT_FIELDS(VkStencilOpState, failOp, passOp, depthFailOp, compareOp, compareMask, writeMask,
             reference)
SPVRT_FIELDS(VkPipelineColorBlendAttachmentState, blendEnable, srcColorBlendFactor,
             dstColorBlendFactor, colorBlendOp, srcAlphaBlendFactor, dstAlphaBlendFactor,
             alphaBlendOp)

namespace spvrt::model {
SPVRT_FIELDS(Scalar, kind, bits)
} // namespace spvrt::model

namespace spvrt::plan {

// NOLINTNEXTLINE(readability-identifier-naming): the library's name
void to_json(nlohmann::json &json, const Module &module) {
  codec::writeBinary(json["words"], module.words);
  json["entryPoint"] = module.entryPoint;
}

// NOLINTNEXTLINE(readability-identifier-naming): the library's name
void from_json(const nlohmann::json &json, Module &module) {
  codec::readBinary(json.at("words"), module.words);
  json.at("entryPoint").get_to(module.entryPoint);
}

SPVRT_FIELDS(Field, name, offset, scalar, count, stride, members, target)
SPVRT_FIELDS(Shape, view, width, height, depth, layers, levels, samples)
// NOLINTBEGIN(readability-identifier-naming): the library's names
void to_json(nlohmann::json &json, const SharedBytes &data) {
  codec::writeBinary(json, data.bytes());
}
void from_json(const nlohmann::json &json, SharedBytes &data) {
  codec::readBinary(json, data.edit());
}
// NOLINTEND(readability-identifier-naming)
SPVRT_FIELDS(Resource, name, data, format, shape, layout, addressable, addresses, observed, zeros,
             atomic)
SPVRT_FIELDS(Sampler, magFilter, minFilter, mipmapMode, addressModes, border, minLod, maxLod,
             unnormalized, compare, compareOp)
SPVRT_FIELDS(Descriptor, resource, sampler, offset, range, dynamicOffset, baseLevel, scene)
SPVRT_FIELDS(Binding, set, binding, type, stages, elements, attachmentIndex)
SPVRT_FIELDS(Specialization, id, size, value)
SPVRT_FIELDS(Stage, stage, module, specializations, flags, subgroupSize)
SPVRT_FIELDS(Attribute, location, resource, format, offset, stride, perInstance)
SPVRT_FIELDS(Target, resource, level, writeMask, resolve)
SPVRT_FIELDS(DepthStencil, resource, test, write, clamp, boundsTest, stencilTest, compareOp, bounds,
             bias, front, back)
SPVRT_FIELDS(Graphics, width, height, samples, viewport, topology, patchSize, polygonMode,
             rasterize, attributes, indices, indexType, targets, blend, depthStencil)
SPVRT_FIELDS(Geometry, areBoxes, flags, coordinates)
SPVRT_FIELDS(Instance, bottom, transform, customIndex, mask, tableOffset, flags)
SPVRT_FIELDS(Scene, bottoms, instances)
SPVRT_FIELDS(RayTracing, groups, tables, record, depth)
SPVRT_FIELDS(Pipeline, stages, bindings, pushConstants, graphics, rayTracing)
SPVRT_FIELDS(Step, kind, subject, arguments, level, drawIndex)
SPVRT_FIELDS(Probe, offset, scalar, value)
SPVRT_FIELDS(Tolerance, amount, percent)
SPVRT_FIELDS(Expectation, kind, line, resource, other, probes, stride, area, color, tolerances)
SPVRT_FIELDS(Plan, name, resources, samplers, pipelines, steps, features, extensions, limits,
             extreme, expectations, feedsNans, scenes, isTimed)
SPVRT_FIELDS(Outcome, kind, message, contents, seconds, shaderSeconds)
SPVRT_FIELDS(Progress, phase, outcomes)
SPVRT_FIELDS(DeviceInfo, index, name, driver, type, apiVersion, chosen, isCpu, subgroupSize,
             leastSubgroup, largestSubgroup, sizedStages)
SPVRT_FIELDS(Request::Item, plan, program)
SPVRT_FIELDS(Request, job, items, keepsTurn)
SPVRT_FIELDS(Greeting, error, devices)
SPVRT_FIELDS(Sources::Candidate, name, module, likeness)
SPVRT_FIELDS(Sources, original, candidates, inputs, keepsHost)
SPVRT_FIELDS(Stored::Candidate, check, program, likeness)
SPVRT_FIELDS(Stored::Job, original, candidates, plans, expectCheck, refusalKind, refusal)
SPVRT_FIELDS(Stored, sources, checks, jobs)

template <typename T>
std::string encode(const T &value) {
  constexpr bool kIsStored =
      std::is_same_v<T, Plan> || std::is_same_v<T, Sources> || std::is_same_v<T, Stored>;
  return codec::encode(value, kIsStored ? codec::Purpose::Storage : codec::Purpose::Message);
}

template <typename T>
Result<T> decode(std::string_view bytes) {
  return codec::decode<T>(bytes);
}

#define CODEC(T)                                                                                   \
  template std::string encode(const T &);                                                          \
  template Result<T> decode(std::string_view); // NOLINT(bugprone-macro-parentheses)

CODEC(Request)
CODEC(Progress)
CODEC(Greeting)
CODEC(Pipeline)
CODEC(Scene)
CODEC(Plan)
CODEC(Sources)
CODEC(Stored)

} // namespace spvrt::plan

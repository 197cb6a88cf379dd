#pragma once

#include "run/plan/Expectation.h"
#include "run/plan/Scene.h"
#include "spvrt/Core.h"
#include "support/Address.h"

#include <vulkan/vulkan_core.h>

#include <array>
#include <map>
#include <memory>

// A run as plain data. It depends on no device, and says nothing of how it is executed. Its parts
// refer to each other by index.

namespace spvrt::plan {

constexpr uint32_t kNone = ~0U;

/// The layout of a buffer or of a part of it: a scalar, an array, or else a struct.
struct Field {
  std::string name;
  /// In bytes, from the start of the enclosing field.
  uint32_t offset = 0;
  Scalar scalar;
  /// An array has `count` copies of its only member, `stride` bytes apart.
  uint32_t count = 0;
  uint32_t stride = 0;
  std::vector<Field> members;
  /// For an address, the resource that it points into, and one that some fills take in its place.
  /// The latter is not stored.
  uint32_t target = kNone, alias = kNone;
};

struct Shape {
  VkImageViewType view = VK_IMAGE_VIEW_TYPE_2D;
  uint32_t width = 1, height = 1, depth = 1;
  uint32_t layers = 1, levels = 1, samples = 1;

  /// The shape of one mipmap level.
  Shape level(uint32_t index) const;
  /// In one level, all layers included.
  uint64_t texels() const { return uint64_t{width} * height * depth * layers; }
  /// In the levels before `index`.
  uint64_t texelsBefore(uint32_t index) const;
};

/// Bytes that copies share until one of them is changed, so that a plan is cheap to copy.
class SharedBytes {
public:
  SharedBytes() = default;
  SharedBytes(Bytes bytes) : shared(std::make_shared<Bytes>(std::move(bytes))) {}

  const Bytes &bytes() const {
    static const Bytes kEmpty;
    return shared ? *shared : kEmpty;
  }
  operator const Bytes &() const { return bytes(); }
  operator ByteSpan() const { return bytes(); }
  size_t size() const { return bytes().size(); }
  bool empty() const { return bytes().empty(); }
  const std::byte &operator[](size_t index) const { return bytes()[index]; }
  bool operator==(const Bytes &other) const { return asText(bytes()) == asText(other); }

  /// The reference must not be written through once this has been copied again.
  Bytes &edit() {
    if (shared.use_count() != 1)
      shared = std::make_shared<Bytes>(bytes());
    return *shared;
  }
  void resize(size_t size) { edit().resize(size); }

private:
  std::shared_ptr<Bytes> shared;
};

/// Bytes, which each pipeline may see as a buffer or, given a format, as texels.
///
/// Texels are ordered by level, layer, z, y and x. A multisampled image starts as zeros, and its
/// `data` is neither read nor written.
struct Resource {
  std::string name;
  SharedBytes data;
  VkFormat format = VK_FORMAT_UNDEFINED;
  Shape shape;
  /// Names the bytes of a resource without a format.
  Field layout;
  /// Whether shaders reach it by address.
  bool addressable = false;
  /// Where `data` holds a `portableAddress`, which an executor replaces by the real one and back.
  std::vector<uint32_t> addresses;
  /// Whether its final contents are a result of the run.
  bool observed = false;
  /// Further bytes after `data`, which start as 0. Only for a buffer that is not observed.
  uint32_t zeros = 0;
  /// Whether shaders apply atomic operations to its texels.
  bool atomic = false;
  /// What the source calls a generated resource, and whether no instruction writes it. Neither is
  /// stored.
  std::string label;
  bool isOnlyRead = false;
};

constexpr size_t kAddressAlignment = 4096;
/// Addressable resources lie in their order, and the next starts so far from this one's start.
inline size_t addressSpan(const Resource &resource) {
  return (resource.data.size() / kAddressAlignment + 1) * kAddressAlignment;
}

struct Sampler {
  VkFilter magFilter = VK_FILTER_NEAREST, minFilter = VK_FILTER_NEAREST;
  VkSamplerMipmapMode mipmapMode = VK_SAMPLER_MIPMAP_MODE_NEAREST;
  std::array<VkSamplerAddressMode, 3> addressModes{};
  VkBorderColor border = VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK;
  float minLod = 0, maxLod = VK_LOD_CLAMP_NONE;
  bool unnormalized = false;
  bool compare = false;
  VkCompareOp compareOp = VK_COMPARE_OP_NEVER;
};

struct Descriptor {
  uint32_t resource = kNone;
  uint32_t sampler = kNone;
  /// Of a buffer, in bytes. A range of 0 reaches to the end.
  uint32_t offset = 0, range = 0, dynamicOffset = 0;
  uint32_t baseLevel = 0;
  uint32_t scene = kNone;
};

struct Binding {
  uint32_t set = 0, binding = 0;
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  VkShaderStageFlags stages = 0;
  std::vector<Descriptor> elements;
  /// For input attachments, the index of the first.
  uint32_t attachmentIndex = 0;
};

struct Specialization {
  uint32_t id = 0;
  /// In bytes.
  uint32_t size = 4;
  uint64_t value = 0;
};

struct Stage {
  VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
  /// An index into the Program.
  uint32_t module = 0;
  std::vector<Specialization> specializations;
  VkPipelineShaderStageCreateFlags flags = 0;
  /// 0 leaves the choice to the executor. The two constants below stand for the device's extremes.
  uint32_t subgroupSize = 0;
};
constexpr VkShaderStageFlags kRayStages =
    VK_SHADER_STAGE_RAYGEN_BIT_KHR | VK_SHADER_STAGE_ANY_HIT_BIT_KHR |
    VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR | VK_SHADER_STAGE_MISS_BIT_KHR |
    VK_SHADER_STAGE_INTERSECTION_BIT_KHR | VK_SHADER_STAGE_CALLABLE_BIT_KHR;
/// Those that make up a hit group.
constexpr VkShaderStageFlags kHitStages = VK_SHADER_STAGE_ANY_HIT_BIT_KHR |
                                          VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR |
                                          VK_SHADER_STAGE_INTERSECTION_BIT_KHR;
/// The stages whose groups each of a pipeline's shader binding tables may hold.
constexpr std::array<VkShaderStageFlags, 4> kTableStages{VK_SHADER_STAGE_RAYGEN_BIT_KHR,
                                                         VK_SHADER_STAGE_MISS_BIT_KHR, kHitStages,
                                                         VK_SHADER_STAGE_CALLABLE_BIT_KHR};
constexpr uint32_t kSmallestSubgroup = kNone - 1, kLargestSubgroup = kNone;

struct Attribute {
  uint32_t location = 0;
  uint32_t resource = 0;
  VkFormat format = VK_FORMAT_UNDEFINED;
  uint32_t offset = 0, stride = 0;
  bool perInstance = false;
};

struct Target {
  /// kNone leaves the location unused.
  uint32_t resource = kNone;
  uint32_t level = 0;
  VkColorComponentFlags writeMask = 0xF;
  /// The single-sampled resource that it is resolved into.
  uint32_t resolve = kNone;
};

struct DepthStencil {
  uint32_t resource = kNone;
  bool test = false, write = false, clamp = false, boundsTest = false, stencilTest = false;
  VkCompareOp compareOp = VK_COMPARE_OP_ALWAYS;
  std::array<float, 2> bounds{0, 1};
  /// Constant factor, clamp and slope factor.
  std::array<float, 3> bias{};
  VkStencilOpState front{}, back{};
};

/// The fixed-function state of a graphics pipeline.
struct Graphics {
  uint32_t width = 1, height = 1, samples = 1;
  /// x, y, width, height and the range of depths.
  std::array<float, 6> viewport{};
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  uint32_t patchSize = 3;
  VkPolygonMode polygonMode = VK_POLYGON_MODE_FILL;
  bool rasterize = true;
  std::vector<Attribute> attributes;
  uint32_t indices = kNone;
  VkIndexType indexType = VK_INDEX_TYPE_UINT32;
  /// By location.
  std::vector<Target> targets;
  /// Its write mask is ignored.
  VkPipelineColorBlendAttachmentState blend{};
  DepthStencil depthStencil;
};

struct Pipeline {
  std::vector<Stage> stages;
  std::vector<Binding> bindings;
  uint32_t pushConstants = kNone;
  Graphics graphics;
  RayTracing rayTracing;

  VkShaderStageFlags stageFlags() const;
  bool isCompute() const { return stages.front().stage == VK_SHADER_STAGE_COMPUTE_BIT; }
  bool drawsMeshes() const { return stageFlags() & VK_SHADER_STAGE_MESH_BIT_EXT; }
  bool tracesRays() const { return !rayTracing.groups.empty(); }
  /// Whether it is launched over a grid, and not over vertices.
  bool isDispatched() const { return isCompute() || drawsMeshes() || tracesRays(); }
};

/// Each step sees all that the steps before it wrote.
struct Step {
  enum class Kind : uint8_t { Dispatch, Draw, DrawIndexed, Clear, Copy };
  Kind kind = Kind::Dispatch;
  /// The pipeline to run, the image to clear, or the resource to copy to.
  uint32_t subject = 0;
  /// Dispatch: workgroups or rays in x, y and z. Draw: vertices, instances, first vertex, first
  /// instance. Clear: the words of a VkClearValue. Copy: the source.
  std::array<uint32_t, 4> arguments{};
  /// The mipmap level to clear.
  uint32_t level = 0;
  /// What a draw's shaders read as DrawIndex.
  uint32_t drawIndex = 0;

  bool runsPipeline() const { return kind != Kind::Clear && kind != Kind::Copy; }
};

struct Plan {
  /// Names its inputs in messages, if they are generated.
  std::string name;
  std::vector<Resource> resources;
  std::vector<Sampler> samplers;
  std::vector<Pipeline> pipelines;
  std::vector<Step> steps;
  /// What the device needs beyond the modules' capabilities, by Vulkan's names.
  std::vector<std::string> features, extensions;
  std::map<std::string, uint64_t> limits;
  /// Its inputs are such that the shader may well misbehave on them.
  bool extreme = false;
  std::vector<Expectation> expectations;
  /// Its inputs hold NaNs or readily lead to them, so the bits of NaNs in its results are open.
  bool feedsNans = false;
  std::vector<Scene> scenes;
  /// Asks for `Outcome::shaderSeconds`.
  bool isTimed = false;
};

struct Module {
  Words words;
  std::string entryPoint;
};

/// The code that a plan runs. Versions of a shader are different programs for one plan.
using Program = std::vector<Module>;

/// A plan with the program to run it on.
struct Execution {
  const Plan &plan;
  const Program &program;
};

struct Outcome {
  enum class Kind : uint8_t {
    Done,
    /// The device lacks something.
    Unsupported,
    /// The driver refused a call, or the validation layer objected to one.
    Refused,
    Crashed,
    TimedOut,
    /// The executor stopped the shader for a fault, such as an index out of range.
    Faulted,
    /// The device was lost, through this work or through that of another process.
    Lost,
  };
  Kind kind = Kind::Done;
  /// The cause, unless done.
  std::string message;
  /// The final bytes of each observed resource, by index.
  std::vector<Bytes> contents;
  /// How long the device took over the whole submission.
  double seconds = 0;
  /// How long the submission's timed dispatches and draws took, by the device's timestamps, if it
  /// has any.
  std::optional<double> shaderSeconds;

  bool done() const { return kind == Kind::Done; }
};

struct DeviceInfo {
  uint32_t index = 0;
  std::string name, driver, type, apiVersion;
  /// Whether it is the one that runs use.
  bool chosen = false;
  bool isCpu = false;
  /// That which shaders get unless they require another.
  uint32_t subgroupSize = 0;
  /// The sizes that can be required, and the stages that can require them.
  uint32_t leastSubgroup = 0, largestSubgroup = 0;
  VkShaderStageFlags sizedStages = 0;
};

} // namespace spvrt::plan

#include "run/plan/Check.h"

#include "run/plan/Format.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace spvrt::plan {
namespace {

/// Throws an Error at the first fault.
class Checker {
public:
  explicit Checker(const Plan &plan) : plan(plan) {}

  void run() {
    checkEach("resource", plan.resources);
    checkEach("sampler", plan.samplers);
    checkEach("scene", plan.scenes);
    checkEach("pipeline", plan.pipelines);
    checkEach("step", plan.steps);
    checkEach("expectation", plan.expectations);
  }

private:
  template <typename T>
  void checkEach(const char *kind, const std::vector<T> &all) {
    partKind = kind;
    for (partIndex = 0; partIndex < all.size(); ++partIndex)
      check(all[partIndex]);
  }

  void need(bool holds, const char *fault) const {
    if (!holds)
      throw Error{ErrorKind::InvalidInput,
                  std::string(partKind) + " " + std::to_string(partIndex) + " " + fault};
  }

  template <typename Enum>
  void upTo(Enum last, std::initializer_list<Enum> values) const {
    for (Enum value : values)
      need(value <= last, "has an unknown enumerant");
  }

  const Resource &resource(uint32_t index) const {
    need(index < plan.resources.size(), "names a resource that is not there");
    return plan.resources[index];
  }

  const Resource &buffer(uint32_t index) const {
    need(!resource(index).addressable, "binds a resource that has only an address");
    return resource(index);
  }

  const Shape &image(uint32_t index, uint32_t level) const {
    need(findFormat(buffer(index).format), "needs the texels of a resource without a format");
    need(level < resource(index).shape.levels, "names a mipmap level that is not there");
    return resource(index).shape;
  }

  void check(Scalar scalar) const {
    bool isFloat = scalar.bits == 10 || scalar.bits == 11 || scalar.bits == 16 ||
                   scalar.bits == 32 || scalar.bits == 64;
    need(scalar.kind <= Scalar::Kind::Address && scalar.bits >= 1 && scalar.bits <= 64 &&
             (isFloat || !scalar.isFloat()),
         "has an unknown type of number");
  }

  void check(const Field &field) const {
    if (field.scalar.bits)
      check(field.scalar);
    for (const Field &member : field.members)
      check(member);
  }

  void check(const Resource &own) const {
    const Shape &shape = own.shape;
    need(own.format == VK_FORMAT_UNDEFINED || findFormat(own.format), "has an unknown format");
    upTo(VK_IMAGE_VIEW_TYPE_CUBE_ARRAY, {shape.view});
    // So that no count of texels or of their bits overflows.
    double texels = static_cast<double>(shape.width) * shape.height * shape.depth * shape.layers;
    need(texels >= 1 && texels <= 0x1p40 && shape.levels >= 1 && shape.levels <= 32 &&
             std::has_single_bit(shape.samples) && shape.samples <= 64,
         "has an impossible shape");
    need(own.zeros == 0, "has bytes that are not stored");
    check(own.layout);
    for (uint64_t place : own.addresses) {
      need(place + 8 <= own.data.size(), "has an address outside its bytes");
      resource(objectOf(readBits(own.data, place * 8, 64)));
    }
  }

  void check(const Sampler &sampler) const {
    auto [u, v, w] = sampler.addressModes;
    upTo(VK_FILTER_LINEAR, {sampler.magFilter, sampler.minFilter});
    upTo(VK_SAMPLER_MIPMAP_MODE_LINEAR, {sampler.mipmapMode});
    upTo(VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE, {u, v, w});
    upTo(VK_BORDER_COLOR_INT_OPAQUE_WHITE, {sampler.border});
    upTo(VK_COMPARE_OP_ALWAYS, {sampler.compareOp});
  }

  void check(const Scene &scene) const {
    const char *fault = findFault(scene);
    need(!fault, fault);
  }

  void check(const Binding &binding) const {
    need(!binding.elements.empty(), "has an empty binding");
    if (binding.type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR) {
      for (const Descriptor &element : binding.elements)
        need(element.scene < plan.scenes.size(), "names a scene that is not there");
      return;
    }
    VkDescriptorType type = binding.type;
    bool hasSampler = type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    bool hasTexels = type <= VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER ||
                     type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    upTo(VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, {type});
    for (const Descriptor &element : binding.elements) {
      need(!hasSampler || element.sampler < plan.samplers.size(),
           "names a sampler that is not there");
      if (type == VK_DESCRIPTOR_TYPE_SAMPLER)
        continue;
      buffer(element.resource);
      if (hasTexels)
        image(element.resource, element.baseLevel);
    }
  }

  void check(const Graphics &graphics) const {
    auto attachment = [&](uint32_t index, uint32_t level) {
      if (index == kNone)
        return;
      Shape shape = image(index, level).level(level);
      need(shape.width >= graphics.width && shape.height >= graphics.height,
           "draws outside an attachment");
    };
    for (const Target &target : graphics.targets) {
      attachment(target.resource, target.level);
      attachment(target.resolve, 0);
    }
    const DepthStencil &depth = graphics.depthStencil;
    attachment(depth.resource, 0);
    for (const Attribute &attribute : graphics.attributes) {
      buffer(attribute.resource);
      need(findFormat(attribute.format), "has an attribute of an unknown format");
    }
    if (graphics.indices != kNone)
      buffer(graphics.indices);
    need(std::has_single_bit(graphics.samples) && graphics.samples <= 64,
         "has an impossible number of samples");
    upTo(VK_PRIMITIVE_TOPOLOGY_PATCH_LIST, {graphics.topology});
    upTo(VK_POLYGON_MODE_POINT, {graphics.polygonMode});
    if (graphics.indexType != VK_INDEX_TYPE_UINT8_EXT)
      upTo(VK_INDEX_TYPE_UINT32, {graphics.indexType});
    upTo(VK_COMPARE_OP_ALWAYS, {depth.compareOp, depth.front.compareOp, depth.back.compareOp});
    for (const VkStencilOpState &face : {depth.front, depth.back})
      upTo(VK_STENCIL_OP_DECREMENT_AND_WRAP, {face.failOp, face.passOp, face.depthFailOp});
    const VkPipelineColorBlendAttachmentState &blend = graphics.blend;
    upTo(VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA,
         {blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.srcAlphaBlendFactor,
          blend.dstAlphaBlendFactor});
    for (VkBlendOp op : {blend.colorBlendOp, blend.alphaBlendOp})
      upTo(op < VK_BLEND_OP_ZERO_EXT ? VK_BLEND_OP_MAX : VK_BLEND_OP_BLUE_EXT, {op});
  }

  void check(const Pipeline &pipeline) const {
    need(!pipeline.stages.empty(), "has no shader");
    for (const Stage &stage : pipeline.stages) {
      need(std::has_single_bit<uint32_t>(stage.stage), "has an unknown stage");
      for (const Specialization &constant : stage.specializations)
        need(constant.size <= sizeof constant.value, "has a constant of more than 8 bytes");
    }
    for (const Binding &binding : pipeline.bindings)
      check(binding);
    if (pipeline.pushConstants != kNone)
      resource(pipeline.pushConstants);
    check(pipeline.graphics);
    const char *fault = findRayFault(pipeline);
    need(!fault, fault);
    if (pipeline.rayTracing.record)
      resource(*pipeline.rayTracing.record);
  }

  void check(const Step &step) const {
    upTo(Step::Kind::Copy, {step.kind});
    need(step.drawIndex <= 0xFFFF, "has an impossible draw index");
    if (step.kind == Step::Kind::Clear) {
      image(step.subject, step.level);
    } else if (step.kind == Step::Kind::Copy) {
      resource(step.subject);
      resource(step.arguments[0]);
    } else {
      need(step.subject < plan.pipelines.size(), "names a pipeline that is not there");
      if (step.kind == Step::Kind::DrawIndexed)
        buffer(plan.pipelines[step.subject].graphics.indices);
    }
  }

  void check(const Expectation &expectation) const {
    upTo(Expectation::Kind::CloseHistograms, {expectation.kind});
    need(
        resource(expectation.resource).observed &&
            (expectation.kind <= Expectation::Kind::Pixels || resource(expectation.other).observed),
        "is about a resource that is not observed");
    for (const Probe &probe : expectation.probes) {
      check(probe.scalar);
      need(probe.offset < uint64_t{1} << 48, "has an impossible offset");
    }
  }

  const Plan &plan;
  const char *partKind = "";
  size_t partIndex = 0;
};

} // namespace

const char *findFault(const Scene &scene) {
  auto isFinite = [](float number) { return std::isfinite(number); };
  for (const std::vector<Geometry> &bottom : scene.bottoms) {
    if (bottom.empty())
      return "has no geometry";
    for (const Geometry &geometry : bottom) {
      const std::vector<float> &numbers = geometry.coordinates;
      if (geometry.areBoxes != bottom.front().areBoxes)
        return "mixes triangles and boxes";
      if (numbers.empty() || numbers.size() % geometry.primitiveSize() != 0)
        return "needs nine numbers for each triangle, and six for each box";
      if (!std::ranges::all_of(numbers, isFinite) || geometry.flags >= 4)
        return "has a geometry with unknown flags, or with a number that is not finite";
      for (size_t at = 0; geometry.areBoxes && at < numbers.size(); ++at)
        if (at % 6 < 3 && numbers[at] > numbers[at + 3])
          return "has a box whose first corner is not its least";
    }
  }
  for (const Instance &instance : scene.instances) {
    if (instance.bottom >= scene.bottoms.size() || instance.mask > 0xFF ||
        (instance.customIndex | instance.tableOffset) >> 24 != 0 ||
        !std::ranges::all_of(instance.transform, isFinite))
      return "has an instance with a number that is out of range";
    if (instance.flags >=
        (VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR | VK_GEOMETRY_INSTANCE_FORCE_NO_OPAQUE_BIT_KHR))
      return "has an instance whose flags are unknown or conflict";
  }
  return nullptr;
}

const char *findRayFault(const Pipeline &pipeline) {
  const RayTracing &rays = pipeline.rayTracing;
  if (pipeline.stageFlags() & (pipeline.tracesRays() ? ~kRayStages : kRayStages))
    return "mixes ray tracing with other stages";
  std::vector<VkShaderStageFlags> groupStages;
  for (const std::vector<uint32_t> &group : rays.groups) {
    VkShaderStageFlags &stages = groupStages.emplace_back();
    for (uint32_t stage : group) {
      if (stage >= pipeline.stages.size())
        return "names a shader that is not there";
      stages |= pipeline.stages[stage].stage;
    }
    if (group.size() > 1 && (stages & ~kHitStages))
      return "has an impossible shader group";
  }
  for (size_t table = 0; table < rays.tables.size(); ++table)
    for (uint32_t group : rays.tables[table])
      if (group >= rays.groups.size() || (groupStages[group] & ~kTableStages[table]) ||
          (!groupStages[group] && table != RayTracing::Hit))
        return "has a shader group in a table of another kind";
  return pipeline.tracesRays() && rays.tables[RayTracing::Generation].empty()
             ? "has no ray generation shader"
             : nullptr;
}

Result<> check(const Plan &plan) {
  try {
    Checker(plan).run();
  } catch (const Error &error) {
    return error;
  }
  return {};
}

Result<> check(const Plan &plan, const Program &program) {
  for (const Pipeline &pipeline : plan.pipelines)
    for (const Stage &stage : pipeline.stages)
      if (stage.module >= program.size() || program[stage.module].words.empty())
        return Error{ErrorKind::InvalidInput, "a pipeline names a module that is not there"};
  return {};
}

} // namespace spvrt::plan

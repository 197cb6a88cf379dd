// PIPELINE and DERIVE_PIPELINE, but for BIND.

#include "run/amber/Parser.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt::amber {

void Parser::parsePipeline(bool derived) {
  Pipeline pipeline;
  std::string name;
  if (derived) {
    name = newName(pipelines, "pipeline");
    tokens.expect("FROM");
    const Pipeline &parent = find(pipelines, "pipeline");
    spend(sizeOf(parent.state));
    for (const AttachedShader &shader : parent.shaders)
      spend(shader.source.size());
    pipeline = {.type = parent.type,
                .state = parent.state,
                .shaders = parent.shaders,
                .viewport = parent.viewport,
                .groups = parent.groups,
                .tables = parent.tables};
  } else {
    pipeline.type =
        Pipeline::Type(tokens.choice({"graphics", "compute", "raytracing"}, "a pipeline type"));
    name = newName(pipelines, "pipeline");
    plan::Graphics &graphics = pipeline.state.graphics;
    graphics.width = graphics.height = 250;
    graphics.blend.srcColorBlendFactor = graphics.blend.srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE;
    graphics.depthStencil.front = graphics.depthStencil.back = {
        .compareOp = VK_COMPARE_OP_ALWAYS, .compareMask = ~0U, .writeMask = ~0U};
  }
  tokens.endLine();
  while (tokens.inBlock()) {
    parseSetting(pipeline, tokens.word("a command"));
    tokens.endLine();
  }
  finishPipeline(pipeline);
  pipelines[name] = std::move(pipeline);
}

void Parser::parseSetting(Pipeline &pipeline, const std::string &keyword) {
  plan::Graphics &graphics = pipeline.state.graphics;
  if (keyword == "ATTACH") {
    parseAttach(pipeline);
  } else if (keyword == "BIND") {
    parseBind(pipeline);
  } else if (keyword == "SHADER_OPTIMIZATION") {
    std::vector<std::string> &flags = pipeline.shaders[parseAttachedShader(pipeline)].optimizations;
    for (flags.clear(); tokens.inBlock();)
      flags.push_back(tokens.word("a flag"));
  } else if (keyword == "SUBGROUP") {
    parseSubgroup(pipeline.state.stages[parseAttachedShader(pipeline)]);
  } else if (keyword == "FRAMEBUFFER_SIZE") {
    graphics.width = tokens.count("a width");
    graphics.height = tokens.count("a height");
    if (!graphics.width || !graphics.height || std::max(graphics.width, graphics.height) > 1 << 20)
      tokens.fail("the framebuffer's size is out of range");
  } else if (keyword == "VIEWPORT") {
    std::array<float, 6> &box = pipeline.viewport.emplace(std::array<float, 6>{0, 0, 0, 0, 0, 1});
    for (size_t index = 0; index < 4; ++index) {
      if (index == 2)
        tokens.expect("SIZE");
      box[index] = static_cast<float>(tokens.real("a position or size"));
    }
    while (!tokens.peek().empty()) {
      uint32_t which = tokens.choice({"min_depth", "max_depth"}, "MIN_DEPTH or MAX_DEPTH");
      box[4 + which] = static_cast<float>(tokens.real("a depth"));
    }
  } else if (keyword == "VERTEX_DATA") {
    parseVertexData(graphics);
  } else if (keyword == "INDEX_DATA") {
    graphics.indices = find(buffers, "buffer");
    uint32_t bits = elements[graphics.indices].scalars.front().scalar.bits;
    graphics.indexType = bits == 8    ? VK_INDEX_TYPE_UINT8_EXT
                         : bits == 16 ? VK_INDEX_TYPE_UINT16
                                      : VK_INDEX_TYPE_UINT32;
    if (bits == 8)
      require("indexTypeUint8");
  } else if (keyword == "POLYGON_MODE") {
    graphics.polygonMode = VkPolygonMode(tokens.choice({"fill", "line", "point"}, "a mode"));
    if (graphics.polygonMode != VK_POLYGON_MODE_FILL)
      require("fillModeNonSolid");
  } else if (keyword == "PATCH_CONTROL_POINTS") {
    graphics.patchSize = tokens.count("a number of points");
  } else if (keyword == "DEPTH") {
    parseDepth(graphics.depthStencil);
  } else if (keyword == "STENCIL") {
    parseStencil(graphics.depthStencil);
  } else if (keyword == "BLEND") {
    parseBlend(graphics.blend);
  } else if (pipeline.type != Pipeline::RayTracing || !parseRaySetting(pipeline, keyword)) {
    tokens.fail("unknown command '" + keyword + "' in a pipeline");
  }
}

void Parser::parseAttach(Pipeline &pipeline) {
  AttachedShader shader = find(shaders, "shader");
  spend(shader.source.size());
  if (tokens.accept("TYPE"))
    shader.stage = parseStage(tokens.word("a shader type"));
  if (shader.stage == VK_SHADER_STAGE_ALL)
    tokens.fail("a multi shader needs a TYPE");
  if (pipeline.type != (shader.stage == VK_SHADER_STAGE_COMPUTE_BIT ? Pipeline::Compute
                        : shader.stage & plan::kRayStages           ? Pipeline::RayTracing
                                                                    : Pipeline::Graphics))
    tokens.fail("the shader '" + shader.name + "' does not suit this type of pipeline");
  if (tokens.accept("ENTRY_POINT"))
    shader.entryPoint = tokens.word("an entry point");

  // A derived pipeline may replace the shader of a stage, which keeps its constants.
  size_t place = pipeline.type == Pipeline::RayTracing ? addRayStage(pipeline, shader) : 0;
  while (place < pipeline.shaders.size() && pipeline.shaders[place].stage != shader.stage)
    ++place;
  pipeline.shaders.resize(std::max(pipeline.shaders.size(), place + 1));
  pipeline.state.stages.resize(pipeline.shaders.size());
  pipeline.state.stages[place].stage = shader.stage;
  pipeline.shaders[place] = std::move(shader);
  while (tokens.accept("SPECIALIZE"))
    parseSpecialization(pipeline.state.stages[place]);
}

void Parser::parseSpecialization(plan::Stage &stage) {
  uint32_t id = tokens.count("a constant's id");
  tokens.expect("AS");
  std::string type = tokens.word("a type");
  plan::Scalar scalar = scalarNamed(type);
  if (!scalar.bits)
    tokens.fail("'" + type + "' is no scalar type");
  std::erase_if(stage.specializations, [&](const auto &other) { return other.id == id; });
  stage.specializations.push_back({id, scalar.size(), tokens.value(scalar)});
}

size_t Parser::parseAttachedShader(const Pipeline &pipeline) {
  const std::string &name = find(shaders, "shader").name;
  for (size_t place = 0; place < pipeline.shaders.size(); ++place)
    if (pipeline.shaders[place].name == name)
      return place;
  tokens.fail("the shader '" + name + "' is not attached");
}

void Parser::parseSubgroup(plan::Stage &stage) {
  require("subgroupSizeControl");
  while (tokens.inBlock()) {
    uint32_t option = tokens.choice({"varying_size", "fully_populated", "required_size"},
                                    "VARYING_SIZE, FULLY_POPULATED or REQUIRED_SIZE");
    if (option == 2) {
      stage.subgroupSize = tokens.accept("MIN")   ? plan::kSmallestSubgroup
                           : tokens.accept("MAX") ? plan::kLargestSubgroup
                                                  : tokens.count("a size");
      continue;
    }
    uint32_t flag = option == 0 ? VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT
                                : VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    stage.flags = tokens.onOrOff() ? stage.flags | flag : stage.flags & ~flag;
    if (stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT)
      require("computeFullSubgroups");
  }
}

void Parser::parseVertexData(plan::Graphics &graphics) {
  plan::Attribute attribute{.resource = find(buffers, "buffer")};
  const Element &element = elements[attribute.resource];
  const plan::Format *format = element.format;
  attribute.stride = element.size;
  std::optional<uint32_t> stride;
  tokens.expect("LOCATION");
  attribute.location = tokens.count("a location");
  while (!tokens.peek().empty())
    switch (
        tokens.choice({"rate", "offset", "stride", "format"}, "RATE, OFFSET, STRIDE or FORMAT")) {
    case 0:
      attribute.perInstance = tokens.choice({"vertex", "instance"}, "vertex or instance");
      break;
    case 1:
      attribute.offset = tokens.count("an offset");
      break;
    case 2:
      stride = tokens.count("a stride");
      break;
    default:
      format = &parseFormat();
      attribute.stride = format->size;
    }
  attribute.stride = stride.value_or(attribute.stride);
  if (!format)
    tokens.fail("the type of this buffer is no format of vertices, so a FORMAT is needed");
  attribute.format = format->format;
  std::erase_if(graphics.attributes,
                [&](const auto &other) { return other.location == attribute.location; });
  graphics.attributes.push_back(attribute);
}

void Parser::parseDepth(plan::DepthStencil &depth) {
  auto parseNamed = [&](std::span<float> values, std::initializer_list<const char *> names) {
    for (size_t index = 0; const char *name : names) {
      tokens.expect(name);
      values[index++] = static_cast<float>(tokens.real(name));
    }
  };
  while (tokens.inBlock()) {
    std::string option = tokens.word("an option");
    if (option == "TEST")
      depth.test = tokens.onOrOff();
    else if (option == "WRITE")
      depth.write = tokens.onOrOff();
    else if (option == "CLAMP")
      depth.clamp = tokens.onOrOff();
    else if (option == "COMPARE_OP")
      depth.compareOp = parseCompareOp();
    else if (option == "BOUNDS")
      parseNamed(depth.bounds, {"min", "max"});
    else if (option == "BIAS")
      parseNamed(depth.bias, {"constant", "clamp", "slope"});
    else
      tokens.fail("unknown option '" + option + "' of DEPTH");
  }
  depth.boundsTest = depth.bounds[0] > 0 || depth.bounds[1] < 1;
  if (depth.boundsTest)
    require("depthBounds");
  if (depth.clamp)
    require("depthClamp");
  if (depth.bias[1] != 0)
    require("depthBiasClamp");
}

void Parser::parseStencil(plan::DepthStencil &state) {
  uint32_t faces = tokens.choice({"front", "back", "front_and_back"}, "a face") + 1;
  auto set = [&](auto member, auto value) {
    if (faces & 1)
      state.front.*member = value;
    if (faces & 2)
      state.back.*member = value;
  };
  auto parseOp = [&] {
    return VkStencilOp(
        tokens.choice({"keep", "zero", "replace", "increment_and_clamp", "decrement_and_clamp",
                       "invert", "increment_and_wrap", "decrement_and_wrap"},
                      "a stencil operation"));
  };
  while (tokens.inBlock()) {
    std::string option = tokens.word("an option");
    if (option == "TEST")
      state.stencilTest = tokens.onOrOff();
    else if (option == "FAIL_OP")
      set(&VkStencilOpState::failOp, parseOp());
    else if (option == "PASS_OP")
      set(&VkStencilOpState::passOp, parseOp());
    else if (option == "DEPTH_FAIL_OP")
      set(&VkStencilOpState::depthFailOp, parseOp());
    else if (option == "COMPARE_OP")
      set(&VkStencilOpState::compareOp, parseCompareOp());
    else if (option == "COMPARE_MASK")
      set(&VkStencilOpState::compareMask, tokens.count("a mask"));
    else if (option == "WRITE_MASK")
      set(&VkStencilOpState::writeMask, tokens.count("a mask"));
    else if (option == "REFERENCE")
      set(&VkStencilOpState::reference, tokens.count("a value"));
    else
      tokens.fail("unknown option '" + option + "' of STENCIL");
  }
}

VkBlendOp Parser::parseBlendOp() {
  // Amber's manual has these spellings, and its parser those below.
  if (tokens.accept("substract"))
    return VK_BLEND_OP_SUBTRACT;
  if (tokens.accept("reverse_substract"))
    return VK_BLEND_OP_REVERSE_SUBTRACT;
  // In the order of VkBlendOp, whose advanced operations start a range of their own.
  constexpr std::string_view names =
      " add subtract reverse_subtract min max zero src dst src_over dst_over src_in dst_in src_out"
      " dst_out src_atop dst_atop xor multiply screen overlay darken lighten color_dodge color_burn"
      " hard_light soft_light difference exclusion invert invert_rgb linear_dodge linear_burn"
      " vivid_light linear_light pin_light hard_mix hsl_hue hsl_saturation hsl_color hsl_luminosity"
      " plus plus_clamped plus_clamped_alpha plus_darker minus minus_clamped contrast invert_org "
      "red"
      " green blue ";
  std::string name = tokens.word("an operation");
  size_t place = names.find(" " + toLower(name) + " ");
  if (place == std::string_view::npos)
    tokens.fail("expected an operation, not '" + name + "'");
  auto index = std::ranges::count(names.substr(0, place), ' ');
  if (index <= VK_BLEND_OP_MAX)
    return VkBlendOp(index);
  plan.extensions.emplace_back("VK_EXT_blend_operation_advanced");
  return VkBlendOp(VK_BLEND_OP_ZERO_EXT + (index - VK_BLEND_OP_MAX - 1));
}

void Parser::parseBlend(VkPipelineColorBlendAttachmentState &blend) {
  blend.blendEnable = VK_TRUE;
  std::array factors{&blend.srcColorBlendFactor, &blend.dstColorBlendFactor,
                     &blend.srcAlphaBlendFactor, &blend.dstAlphaBlendFactor};
  while (tokens.inBlock()) {
    uint32_t option = tokens.choice({"src_color_factor", "dst_color_factor", "src_alpha_factor",
                                     "dst_alpha_factor", "color_op", "alpha_op"},
                                    "an option of BLEND");
    if (option >= factors.size())
      (option == factors.size() ? blend.colorBlendOp : blend.alphaBlendOp) = parseBlendOp();
    else
      *factors[option] = VkBlendFactor(tokens.choice(
          {"zero", "one", "src_color", "one_minus_src_color", "dst_color", "one_minus_dst_color",
           "src_alpha", "one_minus_src_alpha", "dst_alpha", "one_minus_dst_alpha", "constant_color",
           "one_minus_constant_color", "constant_alpha", "one_minus_constant_alpha",
           "src_alpha_saturate", "src1_color", "one_minus_src1_color", "src1_alpha",
           "one_minus_src1_alpha"},
          "a blend factor"));
  }
}

} // namespace spvrt::amber

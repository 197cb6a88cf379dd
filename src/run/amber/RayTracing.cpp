// ACCELERATION_STRUCTURE, and what only a ray-tracing pipeline has.

#include "run/amber/Parser.h"
#include "run/plan/Check.h"

#include <algorithm>

namespace spvrt::amber {

void Parser::parseStructure() {
  bool isTop = tokens.choice({"bottom_level", "top_level"}, "BOTTOM_LEVEL or TOP_LEVEL");
  std::string name = isTop ? newName(scenes, "top-level acceleration structure")
                           : newName(bottoms, "bottom-level acceleration structure");
  plan::Scene scene;
  std::map<std::string, uint32_t> included;
  if (!isTop)
    scene.bottoms.emplace_back();
  while (tokens.inBlock()) {
    tokens.expect(isTop ? "BOTTOM_LEVEL_INSTANCE" : "GEOMETRY");
    if (isTop)
      scene.instances.push_back(parseInstance(scene, included));
    else
      scene.bottoms[0].push_back(parseGeometry());
  }
  if (const char *fault = plan::findFault(scene))
    tokens.fail("the acceleration structure '" + name + "' " + fault);
  if (!isTop) {
    bottoms[name] = std::move(scene.bottoms[0]);
    return;
  }
  scenes[name] = static_cast<uint32_t>(plan.scenes.size());
  plan.scenes.push_back(std::move(scene));
}

/// The rest of the line or, if that is empty, the lines up to an END. The names stand for bits from
/// the lowest on, and numbers may stand among them.
uint32_t Parser::parseFlags(std::initializer_list<std::string_view> names) {
  uint32_t flags = 0;
  for (bool isBlock = tokens.peek().empty();
       isBlock ? tokens.inBlock() : !tokens.peek().empty() && tokens.peek() != "END";)
    flags |= tokens.atNumber() ? tokens.count("flags") : 1U << tokens.choice(names, "a flag");
  return flags;
}

plan::Geometry Parser::parseGeometry() {
  plan::Geometry geometry{.areBoxes =
                              tokens.choice({"triangles", "aabbs"}, "TRIANGLES or AABBS") == 1};
  while (tokens.inBlock())
    if (tokens.accept("FLAGS"))
      geometry.flags |= parseFlags({"opaque", "no_duplicate_any_hit"});
    else
      geometry.coordinates.push_back(static_cast<float>(tokens.real("a coordinate")));
  return geometry;
}

plan::Instance Parser::parseInstance(plan::Scene &scene,
                                     std::map<std::string, uint32_t> &included) {
  auto [entry, isNew] = included.try_emplace(Tokens(tokens).name("a name"), scene.bottoms.size());
  const std::vector<plan::Geometry> &bottom = find(bottoms, "bottom-level acceleration structure");
  if (isNew) {
    for (const plan::Geometry &geometry : bottom)
      spend(sizeof geometry + std::span(geometry.coordinates).size_bytes());
    scene.bottoms.push_back(bottom);
  }
  plan::Instance instance{.bottom = entry->second};
  while (tokens.inBlock()) {
    if (tokens.accept("FLAGS")) {
      // A script has no micromaps, so the two flags for them change nothing.
      instance.flags |=
          0xF & parseFlags({"triangle_facing_cull_disable", "triangle_flip_facing", "force_opaque",
                            "force_no_opaque", "force_opacity_micromap_2_state",
                            "disable_opacity_micromaps"});
    } else if (tokens.accept("TRANSFORM")) {
      size_t count = 0;
      for (; tokens.inBlock(); ++count)
        instance.transform[count % 12] = static_cast<float>(tokens.real("a number of a transform"));
      if (count != instance.transform.size())
        tokens.fail("a TRANSFORM has 12 numbers");
    } else {
      std::array numbers{&instance.customIndex, &instance.tableOffset, &instance.mask};
      uint32_t which =
          tokens.choice({"index", "offset", "mask"}, "INDEX, OFFSET, MASK, FLAGS or TRANSFORM");
      *numbers[which] = tokens.count("a number");
    }
  }
  return instance;
}

uint32_t Parser::addRayStage(Pipeline &pipeline, const AttachedShader &shader) {
  auto place = static_cast<uint32_t>(
      std::ranges::find(pipeline.shaders, shader.name, &AttachedShader::name) -
      pipeline.shaders.begin());
  if (place == pipeline.shaders.size()) {
    spend(sizeof shader + shader.source.size());
    pipeline.shaders.push_back(shader);
    pipeline.state.stages.push_back({.stage = shader.stage});
  }
  return place;
}

void Parser::parseShaderGroup(Pipeline &pipeline) {
  std::vector<std::vector<uint32_t>> &groups = pipeline.state.rayTracing.groups;
  pipeline.groups[newName(pipeline.groups, "shader group")] = static_cast<uint32_t>(groups.size());
  std::vector<uint32_t> &group = groups.emplace_back();
  for (VkShaderStageFlags stages = 0; !tokens.peek().empty();) {
    const AttachedShader &shader = find(shaders, "shader");
    if ((shader.stage & (stages | ~plan::kRayStages)) ||
        (stages && ((stages | shader.stage) & ~plan::kHitStages)))
      tokens.fail("the shader '" + shader.name + "' does not suit this shader group");
    stages |= shader.stage;
    group.push_back(addRayStage(pipeline, shader));
  }
}

bool Parser::parseRaySetting(Pipeline &pipeline, const std::string &keyword) {
  plan::RayTracing &rays = pipeline.state.rayTracing;
  if (keyword == "SHADER_GROUP") {
    parseShaderGroup(pipeline);
  } else if (keyword == "SHADER_BINDING_TABLE") {
    std::vector<uint32_t> &table =
        pipeline.tables[newName(pipeline.tables, "shader binding table")];
    while (tokens.inBlock())
      table.push_back(find(pipeline.groups, "shader group"));
  } else if (keyword == "MAX_RAY_RECURSION_DEPTH") {
    rays.depth = tokens.count("a depth");
  } else if (keyword == "MAX_RAY_PAYLOAD_SIZE" || keyword == "MAX_RAY_HIT_ATTRIBUTE_SIZE") {
    tokens.count("a number of bytes"); // Vulkan needs them only to link libraries.
  } else if (keyword == "FLAGS") {
    pipeline.isLibrary = parseFlags({"library"}) != 0;
  } else if (keyword == "USE_LIBRARY") { // Its shaders are compiled as part of each user.
    do {
      const Pipeline &library = find(pipelines, "pipeline");
      if (!library.isLibrary)
        tokens.fail("this pipeline has no FLAGS LIBRARY");
      spend(sizeOf(library.state));
      for (const auto &[name, index] : library.groups) {
        pipeline.groups.emplace(name, rays.groups.size());
        for (uint32_t &stage : rays.groups.emplace_back(library.state.rayTracing.groups[index])) {
          const plan::Stage &given = library.state.stages[stage];
          stage = addRayStage(pipeline, library.shaders[stage]);
          pipeline.state.stages[stage] = given;
        }
      }
    } while (!tokens.peek().empty());
  } else {
    return false;
  }
  return true;
}

void Parser::parseTables(const Pipeline &pipeline, plan::Pipeline &state) {
  plan::RayTracing &rays = state.rayTracing;
  while (!tokens.atNumber()) {
    uint32_t which = tokens.choice({"raygen", "miss", "hit", "call"},
                                   "RAYGEN, MISS, HIT, CALL or a number of rays");
    const std::vector<uint32_t> &table = find(pipeline.tables, "shader binding table");
    spend(std::span(table).size_bytes());
    rays.tables[which] = table;
  }
  if (rays.tables[plan::RayTracing::Generation].empty())
    tokens.fail("this RUN needs a RAYGEN table with a shader group");
  if (const char *fault = plan::findRayFault(state))
    tokens.fail(std::string("this RUN ") + fault);
}

} // namespace spvrt::amber

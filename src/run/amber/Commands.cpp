// RUN, CLEAR, COPY and REPEAT.

#include "run/amber/Parser.h"

#include <algorithm>
#include <bit>

namespace spvrt::amber {

using Kind = plan::Step::Kind;

bool Parser::parseCommand(const std::string &keyword) {
  if (keyword == "RUN") {
    parseRun();
  } else if (keyword == "EXPECT") {
    parseExpectation();
  } else if (keyword == "CLEAR") {
    addClears(findGraphicsPipeline());
  } else if (keyword == "CLEAR_COLOR") {
    for (double &level : findGraphicsPipeline().clearColor)
      if (level = tokens.real("a color from 0 to 255"); !(level >= 0 && level <= 255))
        tokens.fail("a color lies between 0 and 255");
  } else if (keyword == "CLEAR_DEPTH") {
    Pipeline &pipeline = findGraphicsPipeline();
    pipeline.clearDepth = static_cast<float>(tokens.real("a depth"));
  } else if (keyword == "CLEAR_STENCIL") {
    Pipeline &pipeline = findGraphicsPipeline();
    pipeline.clearStencil = tokens.count("a stencil value");
  } else if (keyword == "COPY") {
    uint32_t from = find(buffers, "buffer");
    tokens.expect("TO");
    uint32_t to = find(buffers, "buffer");
    plan::Resource &source = plan.resources[from], &target = plan.resources[to];
    if (target.data.empty()) {
      spend(source.data.size());
      target.shape = source.shape;
      target.data.resize(source.data.size());
    }
    if (from == to || target.data.size() != source.data.size() || source.shape.samples > 1)
      tokens.fail("COPY needs two buffers of the same size, with one sample a pixel");
    plan.steps.push_back({Kind::Copy, to, {from}});
  } else if (keyword == "REPEAT") {
    parseRepeat();
  } else {
    return false;
  }
  return true;
}

void Parser::parseRepeat() {
  constexpr uint32_t most = 100'000;
  uint32_t count = tokens.count("a count");
  if (count == 0 || count > most)
    tokens.fail("REPEAT needs a count from 1 to " + std::to_string(most));
  tokens.endLine();
  Tokens start = tokens;
  for (uint32_t round = 0; round < count; ++round) {
    for (tokens = start; tokens.inBlock(); tokens.endLine())
      if (std::string keyword = tokens.word("a command");
          keyword == "REPEAT" || !parseCommand(keyword))
        tokens.fail("'" + keyword + "' is no command that can be repeated");
    // A letter may cost as much as a probe. Asking once for all rounds makes a refusal quick.
    if (round == 0)
      spend(uint64_t{count} * (start.bytesLeft() - tokens.bytesLeft()) * sizeof(plan::Probe));
  }
}

Parser::Pipeline &Parser::findGraphicsPipeline() {
  Pipeline &pipeline = find(pipelines, "pipeline");
  if (pipeline.type != Pipeline::Graphics)
    tokens.fail("this command needs a graphics pipeline");
  return pipeline;
}

void Parser::addClears(const Pipeline &pipeline) {
  const plan::Graphics &graphics = pipeline.state.graphics;
  spend(graphics.targets.size() * sizeof(plan::Step));
  for (const plan::Target &target : graphics.targets) {
    if (target.resource == plan::kNone)
      continue;
    plan::Numeric numeric = elements[target.resource].format->components().front().numeric;
    bool isInteger = numeric == plan::Numeric::Uint || numeric == plan::Numeric::Sint;
    plan::Step step{.kind = Kind::Clear, .subject = target.resource, .level = target.level};
    for (size_t channel = 0; channel < 4; ++channel)
      step.arguments[channel] = isInteger
                                    ? plan::kUint32.fromNumber(pipeline.clearColor[channel])
                                    : plan::kFloat32.fromNumber(pipeline.clearColor[channel] / 255);
    plan.steps.push_back(step);
  }
  if (graphics.depthStencil.resource != plan::kNone)
    plan.steps.push_back({Kind::Clear,
                          graphics.depthStencil.resource,
                          {std::bit_cast<uint32_t>(pipeline.clearDepth), pipeline.clearStencil}});
}

void Parser::parseRun() {
  tokens.accept("TIMED_EXECUTION"); // Asks for a measurement, and changes no result.
  const Pipeline &pipeline = find(pipelines, "pipeline");
  spend(sizeOf(pipeline.state));
  plan::Pipeline state = pipeline.state;
  plan::Step step;
  if (pipeline.type == Pipeline::RayTracing)
    parseTables(pipeline, state);
  if (pipeline.type != Pipeline::Graphics) {
    for (size_t axis = 0; axis < 3; ++axis)
      step.arguments[axis] = tokens.count(
          pipeline.type == Pipeline::Compute ? "a number of workgroups" : "a number of rays");
  } else {
    uint32_t form = tokens.choice({"draw_array", "draw_rect", "draw_grid"},
                                  "DRAW_ARRAY, DRAW_RECT or DRAW_GRID");
    step =
        form == 0 ? parseDrawArray(state.graphics) : parseDrawRectangles(state.graphics, form == 2);
  }
  step.subject = static_cast<uint32_t>(plan.pipelines.size());
  plan.pipelines.push_back(std::move(state));
  plan.steps.push_back(step);
}

plan::Step Parser::parseDrawArray(plan::Graphics &graphics) {
  bool indexed = tokens.accept("INDEXED");
  tokens.expect("AS");
  graphics.topology = VkPrimitiveTopology(
      tokens.choice({"point_list", "line_list", "line_strip", "triangle_list", "triangle_strip",
                     "triangle_fan", "line_list_with_adjacency", "line_strip_with_adjacency",
                     "triangle_list_with_adjacency", "triangle_strip_with_adjacency", "patch_list"},
                    "a topology"));

  // In the order of the step's arguments.
  std::array<std::optional<uint32_t>, 4> given;
  for (indexed |= tokens.accept("INDEXED"); !tokens.peek().empty();
       indexed |= tokens.accept("INDEXED")) {
    uint32_t which = tokens.choice({"count", "instance_count", "start_idx", "start_instance"},
                                   "START_IDX, COUNT, START_INSTANCE or INSTANCE_COUNT");
    given[which] = tokens.count("a number");
  }
  if (indexed && graphics.indices == plan::kNone)
    tokens.fail("an INDEXED draw needs INDEX_DATA");
  uint32_t first = given[2].value_or(0);
  std::optional<uint64_t> available;
  if (indexed)
    available = lengthOf(graphics.indices) * elements[graphics.indices].scalars.size();
  for (const plan::Attribute &attribute : graphics.attributes)
    if (!available && !attribute.perInstance && attribute.stride)
      available = (plan.resources[attribute.resource].data.size() + attribute.stride - 1) /
                  attribute.stride;
  if (!available && !given[0])
    tokens.fail("a draw without VERTEX_DATA needs a COUNT");
  if (available && uint64_t{first} + given[0].value_or(0) > *available)
    tokens.fail("the draw needs more than the " + std::to_string(*available) +
                (indexed ? " indices" : " vertices") + " that there are");
  uint32_t count = given[0] ? *given[0] : static_cast<uint32_t>(*available - first);
  return {.kind = indexed ? Kind::DrawIndexed : Kind::Draw,
          .arguments = {count, given[1].value_or(1), first, given[3].value_or(0)}};
}

plan::Step Parser::parseDrawRectangles(plan::Graphics &graphics, bool isGrid) {
  if (graphics.attributes.size() > 1)
    tokens.fail("DRAW_RECT and DRAW_GRID make their own vertices, so they cannot use a pipeline "
                "with more than one VERTEX_DATA");
  tokens.expect("POS");
  double left = tokens.real("x"), top = tokens.real("y");
  tokens.expect("SIZE");
  double width = tokens.real("a width"), height = tokens.real("a height");
  uint64_t columns = 1, rows = 1;
  if (isGrid) {
    tokens.expect("CELLS");
    columns = tokens.count("a number of columns");
    rows = tokens.count("a number of rows");
    if (columns * rows == 0 || columns * rows > 1 << 22)
      tokens.fail("the number of cells is out of range");
  }

  // Corners, as bits for right and bottom.
  std::vector<uint32_t> corners{2, 0, 3, 1};
  if (isGrid)
    corners = {3, 2, 0, 0, 1, 3};
  spend(sizeof(plan::Resource) * 8);
  uint32_t buffer =
      addBuffer("(vertices)", Types::ofFormat(*plan::findFormat(VK_FORMAT_R32G32_SFLOAT)));
  resize(buffer, columns * rows * corners.size());
  uint64_t vertex = 0;
  for (uint64_t cell = 0; cell < columns * rows; ++cell)
    for (uint32_t corner : corners) {
      uint64_t column = cell % columns + corner % 2, row = cell / columns + corner / 2;
      double x = left + width * static_cast<double>(column) / static_cast<double>(columns);
      double y = top + height * static_cast<double>(row) / static_cast<double>(rows);
      plan::writeBits(plan.resources[buffer].data.edit(), vertex++ * 64, 64,
                      plan::kFloat32.fromNumber(x / graphics.width * 2 - 1) |
                          plan::kFloat32.fromNumber(y / graphics.height * 2 - 1) << 32);
    }
  graphics.attributes = {{0, buffer, VK_FORMAT_R32G32_SFLOAT, 0, 8}};
  graphics.topology =
      isGrid ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP;
  return {.kind = Kind::Draw, .arguments = {static_cast<uint32_t>(vertex), 1}};
}

} // namespace spvrt::amber

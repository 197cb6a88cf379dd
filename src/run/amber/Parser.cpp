#include "run/amber/Parser.h"

#include "support/Files.h"
#include "support/Text.h"

#include <algorithm>
#include <cctype>

namespace spvrt::amber {
namespace {

constexpr std::string_view kPassthrough = R"(#version 450
layout(location = 0) in vec4 position;
void main() { gl_Position = position; }
)";

[[noreturn]] void skip(const std::string &what) {
  throw Error{ErrorKind::Unsupported, what + " not supported"};
}

std::string toUpper(std::string text) {
  for (char &letter : text)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

} // namespace

Script Parser::run() {
  while (tokens.skipBlankLines()) {
    if (std::string keyword = tokens.word("a command"); !parseCommand(keyword))
      parseDeclaration(keyword);
    tokens.endLine();
  }
  for (uint32_t index = 0; index < elements.size(); ++index) {
    plan::Resource &resource = plan.resources[index];
    resource.observed = resource.shape.samples == 1;
    resource.layout = {.count = static_cast<uint32_t>(lengthOf(index)),
                       .stride = elements[index].size,
                       .members = {elements[index].field}};
  }
  takeSnapshots();
  return std::move(script);
}

void Parser::parseDeclaration(const std::string &keyword) {
  if (keyword == "SHADER") {
    parseShader();
  } else if (keyword == "BUFFER" || keyword == "IMAGE") {
    parseBuffer(keyword == "IMAGE");
  } else if (keyword == "STRUCT") {
    types.parseStruct(tokens);
  } else if (keyword == "SAMPLER") {
    parseSampler();
  } else if (keyword == "PIPELINE" || keyword == "DERIVE_PIPELINE") {
    parsePipeline(keyword != "PIPELINE");
  } else if (keyword == "DEVICE_FEATURE" || keyword == "DEVICE_PROPERTY") {
    parseRequirement();
  } else if (keyword == "DEVICE_EXTENSION") {
    plan.extensions.push_back(tokens.word("an extension"));
  } else if (keyword == "INSTANCE_EXTENSION") {
    // The runner needs Vulkan 1.1, which includes this one.
    if (std::string name = tokens.word("an extension");
        name != "VK_KHR_get_physical_device_properties2")
      skip("the instance extension " + name + " is");
  } else if (keyword == "VIRTUAL_FILE") {
    std::string name = newName(virtualFiles, "virtual file");
    virtualFiles[name] = tokens.rawBlock();
  } else if (keyword == "SET") {
    // The time limit is the command line's.
    tokens.expect("ENGINE_DATA");
    tokens.expect("fence_timeout_ms");
    tokens.count("a time");
  } else if (keyword == "ACCELERATION_STRUCTURE") {
    parseStructure();
  } else {
    tokens.fail("unknown command '" + keyword + "'");
  }
}

void Parser::require(const std::string &feature) {
  if (std::find(plan.features.begin(), plan.features.end(), feature) == plan.features.end())
    plan.features.push_back(feature);
}

void Parser::spend(uint64_t bytes) {
  if (bytes > mostBytes - spent)
    tokens.fail("the script's data and commands would take more than " +
                std::to_string(mostBytes >> 20) + " MiB");
  spent += bytes;
}

void Parser::parseRequirement() {
  std::string name = tokens.word("a feature");
  std::string member = name.substr(name.find('.') + 1);
  if (name.starts_with("SubgroupSupportedOperations."))
    member = "VK_SUBGROUP_FEATURE_" +
             (member == "shuffleRelative" ? "SHUFFLE_RELATIVE" : toUpper(member)) + "_BIT";
  else if (name.starts_with("SubgroupSupportedStages."))
    member = "subgroups in " + toLower(member) + " shaders";
  require(member);
}

std::string Parser::readNamedFile(std::filesystem::path *found) {
  std::string name = tokens.name("a file name");
  std::filesystem::path file = std::filesystem::path(".") / path.parent_path() / name;
  Result<std::string> bytes = readFile(file);
  if (!bytes)
    tokens.fail("cannot read the file '" + name + "'");
  spend(bytes->size());
  if (found)
    *found = file.lexically_normal();
  return std::move(*bytes);
}

VkShaderStageFlagBits Parser::parseStage(const std::string &name) {
  // In the order of Vulkan's stage bits. Amber has no task and mesh shaders.
  constexpr std::array stages{"vertex",
                              "tessellation_control",
                              "tessellation_evaluation",
                              "geometry",
                              "fragment",
                              "compute",
                              "",
                              "",
                              "ray_generation",
                              "any_hit",
                              "closest_hit",
                              "miss",
                              "intersection",
                              "callable"};
  if (const auto *found = std::find(stages.begin(), stages.end(), name); found != stages.end())
    return VkShaderStageFlagBits(1 << (found - stages.begin()));
  tokens.fail("unknown shader type '" + name + "'");
}

void Parser::parseShader() {
  std::string type = tokens.word("a shader type");
  AttachedShader shader{.file = path,
                        .stage = type == "multi" ? VK_SHADER_STAGE_ALL : parseStage(type)};
  shader.name = newName(shaders, "shader");
  std::string format = tokens.word("a shader format");
  if (format == "HLSL" || format == "OPENCL-C")
    skip(format + " is");
  if (format == "PASSTHROUGH") {
    if (shader.stage != VK_SHADER_STAGE_VERTEX_BIT)
      tokens.fail("only a vertex shader can be PASSTHROUGH");
    shader.source = kPassthrough;
    shaders[shader.name] = shader;
    return;
  }
  if (format == "SPIRV-ASM")
    shader.language = Language::Assembly;
  else if (format == "SPIRV-HEX" || format == "SPIRV-BIN")
    shader.language = Language::Binary;
  else if (format != "GLSL" || type == "multi")
    tokens.fail("'" + format + "' is no format for a " + type + " shader");

  if (tokens.accept("TARGET_ENV"))
    shader.targetEnv = tokens.name("a target environment");
  if (tokens.accept("FILE")) {
    shader.source = readNamedFile(&shader.file);
  } else if (tokens.accept("VIRTUAL_FILE")) {
    shader.file = Tokens(tokens).name("the name of a virtual file");
    const std::string &source = find(virtualFiles, "virtual file");
    spend(source.size());
    shader.source = source;
  } else if (format == "SPIRV-BIN") {
    tokens.fail("a SPIRV-BIN shader must come from a FILE");
  } else {
    tokens.endLine();
    shader.linesBefore = tokens.line();
    shader.source = tokens.rawBlock();
  }
  if (format == "SPIRV-HEX") {
    std::string digits = std::string(shader.linesBefore, '\n') + std::exchange(shader.source, {});
    for (Tokens hex(digits, shader.file.string()); hex.skipBlankLines();) {
      std::string word = hex.word("a byte");
      auto byte = plan::Scalar{.bits = 8}.parse(word.starts_with("0x") ? word : "0x" + word);
      if (!byte)
        hex.fail("'" + word + "' is no hexadecimal byte");
      shader.source += static_cast<char>(*byte);
    }
  }
  shaders[shader.name] = shader;
}

VkCompareOp Parser::parseCompareOp() {
  return VkCompareOp(tokens.choice({"never", "less", "equal", "less_or_equal", "greater",
                                    "not_equal", "greater_or_equal", "always"},
                                   "a comparison"));
}

void Parser::parseSampler() {
  std::string name = newName(samplers, "sampler");
  plan::Sampler sampler{.maxLod = 1};
  while (!tokens.peek().empty()) {
    std::string option = tokens.word("an option");
    if (option == "MAG_FILTER" || option == "MIN_FILTER") {
      (option == "MAG_FILTER" ? sampler.magFilter : sampler.minFilter) =
          VkFilter(tokens.choice({"nearest", "linear"}, "a filter"));
    } else if (option == "ADDRESS_MODE_U" || option == "ADDRESS_MODE_V" ||
               option == "ADDRESS_MODE_W") {
      // Amber's manual and its parser spell the last one differently.
      auto mode =
          tokens.accept("mirrored_clamp_to_edge")
              ? VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE
              : VkSamplerAddressMode(tokens.choice({"repeat", "mirrored_repeat", "clamp_to_edge",
                                                    "clamp_to_border", "mirror_clamp_to_edge"},
                                                   "an address mode"));
      sampler.addressModes[option.back() - 'U'] = mode;
      if (mode == VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE)
        plan.extensions.emplace_back("VK_KHR_sampler_mirror_clamp_to_edge");
    } else if (option == "BORDER_COLOR") {
      sampler.border = VkBorderColor(
          tokens.choice({"float_transparent_black", "int_transparent_black", "float_opaque_black",
                         "int_opaque_black", "float_opaque_white", "int_opaque_white"},
                        "a border color"));
    } else if (option == "MIN_LOD" || option == "MAX_LOD") {
      (option == "MIN_LOD" ? sampler.minLod : sampler.maxLod) =
          static_cast<float>(tokens.real("a level of detail"));
    } else if (option == "NORMALIZED_COORDS" || option == "UNNORMALIZED_COORDS") {
      sampler.unnormalized = option != "NORMALIZED_COORDS";
    } else if (option == "COMPARE") {
      sampler.compare = tokens.onOrOff();
    } else if (option == "COMPARE_OP") {
      sampler.compareOp = parseCompareOp();
    } else {
      tokens.fail("unknown option '" + option + "' of a sampler");
    }
  }
  if (sampler.unnormalized)
    sampler.minLod = sampler.maxLod = 0;
  if (sampler.maxLod < sampler.minLod)
    tokens.fail("MAX_LOD is less than MIN_LOD");
  samplers[name] = static_cast<uint32_t>(plan.samplers.size());
  plan.samplers.push_back(sampler);
}

bool Script::runsShaders() const {
  return std::any_of(plan.steps.begin(), plan.steps.end(), [](const plan::Step &step) {
    return step.kind != plan::Step::Kind::Clear && step.kind != plan::Step::Kind::Copy;
  });
}

bool isScript(const std::filesystem::path &path, std::string_view bytes) {
  return toLower(path.extension().string()) == ".amber" || bytes.starts_with("#!amber");
}

Result<Script> parse(std::string_view bytes, const std::filesystem::path &path,
                     uint64_t mostBytes) {
  Result<std::string> text = cleanText(bytes);
  if (!text)
    return Error{ErrorKind::InvalidInput, path.string() + ": error: " + text.error().message};
  try {
    if (trim(*text).starts_with("#!amber"))
      return Parser(*text, path, mostBytes).run();
    // Amber's older language has the same suffix, and starts with a section such as `[require]`.
    if (Tokens first(*text, ""); first.skipBlankLines() && first.peek().starts_with('['))
      skip("VkScript is");
    Tokens(*text, path.string()).fail("an AmberScript starts with '#!amber'");
  } catch (const Error &error) {
    return error;
  }
}

} // namespace spvrt::amber

#pragma once

#include "run/amber/Script.h"
#include "run/amber/Types.h"

#include <set>

namespace spvrt::amber {

/// Reads one script. Its methods are spread over a file for each part of the language.
class Parser {
public:
  Parser(std::string_view text, const std::filesystem::path &path,
         uint64_t mostBytes = kMostScriptBytes)
      : tokens(text, path.string()), path(path), mostBytes(mostBytes), types(mostBytes / 8) {}

  /// Throws an Error.
  Script run();

private:
  /// What a pipeline holds beyond the plan's.
  struct Pipeline {
    enum Type : uint8_t { Graphics, Compute, RayTracing };
    Type type = Graphics;
    plan::Pipeline state;
    /// In the order of `state.stages`.
    std::vector<AttachedShader> shaders;
    std::optional<std::array<float, 6>> viewport;
    std::array<double, 4> clearColor{};
    float clearDepth = 1;
    uint32_t clearStencil = 0;
    /// Shader groups by their index in `state`, and shader binding tables as such indices.
    std::map<std::string, uint32_t> groups;
    std::map<std::string, std::vector<uint32_t>> tables;
    bool isLibrary = false;
  };

  /// Something that the script has named, or else an error.
  template <typename Map>
  auto find(Map &all, const std::string &what) -> decltype((all.begin()->second)) {
    std::string name = tokens.name("the name of a " + what);
    auto found = all.find(name);
    if (found == all.end())
      tokens.fail("there is no " + what + " '" + name + "'");
    return found->second;
  }

  template <typename T>
  std::string newName(const std::map<std::string, T> &all, const std::string &what) {
    std::string name = tokens.name("a name for the " + what);
    if (all.contains(name))
      tokens.fail("there is already a " + what + " '" + name + "'");
    return name;
  }

  // Parser.cpp
  void parseDeclaration(const std::string &keyword);
  void parseRequirement();
  void parseShader();
  void parseSampler();
  VkCompareOp parseCompareOp();
  VkShaderStageFlagBits parseStage(const std::string &name);
  std::string readNamedFile(std::filesystem::path *found = nullptr);
  void require(const std::string &feature);
  /// Comes before whatever takes more memory or time than the words that ask for it.
  void spend(uint64_t bytes);

  // Buffers.cpp
  void parseBuffer(bool isImage);
  /// One option of a shape, if one is next.
  bool acceptShape(plan::Shape &shape);
  Element parseElement(bool isFormat);
  void parseContents(uint32_t buffer, std::optional<uint64_t> elements);
  void parseValues(uint32_t buffer, Tokens &source, bool untilEnd);
  void parseSeries(uint32_t buffer, uint64_t count, bool hasStep);
  void loadPng(uint32_t buffer);
  uint32_t addBuffer(const std::string &name, Element element);
  void resize(uint32_t buffer, uint64_t elements);
  uint64_t lengthOf(uint32_t buffer) const;
  void useAsTexels(uint32_t buffer);
  const plan::Format &parseFormat();

  // Pipelines.cpp
  void parsePipeline(bool derived);
  void parseSetting(Pipeline &pipeline, const std::string &keyword);
  void parseAttach(Pipeline &pipeline);
  void parseSpecialization(plan::Stage &stage);
  size_t parseAttachedShader(const Pipeline &pipeline);
  void parseSubgroup(plan::Stage &stage);
  void parseVertexData(plan::Graphics &graphics);
  void parseDepth(plan::DepthStencil &depth);
  void parseStencil(plan::DepthStencil &state);
  VkBlendOp parseBlendOp();
  void parseBlend(VkPipelineColorBlendAttachmentState &blend);

  // Bindings.cpp
  void parseBind(Pipeline &pipeline);
  void parseDescriptors(Pipeline &pipeline, plan::Binding binding);
  void finishPipeline(Pipeline &pipeline);
  void sizeAttachment(uint32_t buffer, uint32_t level, const plan::Graphics &graphics);
  static uint64_t sizeOf(const plan::Pipeline &state);

  // RayTracing.cpp
  void parseStructure();
  plan::Geometry parseGeometry();
  plan::Instance parseInstance(plan::Scene &scene, std::map<std::string, uint32_t> &included);
  uint32_t parseFlags(std::initializer_list<std::string_view> names);
  /// False if the keyword is no setting of a ray-tracing pipeline.
  bool parseRaySetting(Pipeline &pipeline, const std::string &keyword);
  void parseShaderGroup(Pipeline &pipeline);
  uint32_t addRayStage(Pipeline &pipeline, const AttachedShader &shader);
  void parseTables(const Pipeline &pipeline, plan::Pipeline &state);

  // Commands.cpp
  /// False if the keyword is no command.
  bool parseCommand(const std::string &keyword);
  void parseRepeat();
  void parseRun();
  plan::Step parseDrawArray(plan::Graphics &graphics);
  plan::Step parseDrawRectangles(plan::Graphics &graphics, bool isGrid);
  void addClears(const Pipeline &pipeline);
  Pipeline &findGraphicsPipeline();

  // Expectations.cpp
  void parseExpectation();
  void parseTolerances(plan::Expectation &expectation, size_t most);
  void takeSnapshots();

  Tokens tokens;
  std::filesystem::path path;
  uint64_t mostBytes, spent = 0;
  Script script;
  plan::Plan &plan = script.plan;
  Types types;
  std::map<std::string, std::string> virtualFiles;
  std::map<std::string, AttachedShader> shaders;
  std::map<std::string, uint32_t> buffers, samplers, scenes;
  std::map<std::string, std::vector<plan::Geometry>> bottoms;
  /// By resource.
  std::vector<Element> elements;
  std::set<uint32_t> attachments;
  std::map<std::string, Pipeline> pipelines;
  /// For each expectation, how many steps come before it.
  std::vector<size_t> stepsBefore;
};

} // namespace spvrt::amber

// Applies one rewrite to a shader, validates the result, and prints it for FileCheck.
//
//   rewrite-driver FILE none|prepare|instrument|harness [WORD...]
//
// FILE is GLSL, or assembly without the declarations that `completeAssembly` adds. The words name
// the steps of `prepare` or the options of the others, and may name a target environment.

#include "glsl/prepare/Prepare.h"
#include "run/search/Programs.h"
#include "spirv/binary/Writer.h"
#include "spvrt/Glsl.h"
#include "support/Files.h"

#include <algorithm>
#include <iostream>

namespace spvrt {
namespace {

template <typename T>
T orThrow(Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>)
    return *std::move(result);
}

/// Adds common types and constants. Without an entry point, `%main` is a compute shader.
std::string completeAssembly(const std::string &text) {
  std::string start = R"(OpCapability Shader
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %bool = OpTypeBool
    %int = OpTypeInt 32 1
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %v4float = OpTypeVector %float 4
    %true = OpConstantTrue %bool
    %uint_0 = OpConstant %uint 0
    %uint_1 = OpConstant %uint 1
    %uint_2 = OpConstant %uint 2
    %float_1 = OpConstant %float 1
  )";
  if (text.find("OpMemoryModel") == std::string::npos)
    start += "OpMemoryModel Logical GLSL450\n";
  if (text.find("OpEntryPoint") == std::string::npos)
    start += "OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1\n";
  return start + text;
}

template <auto step>
Result<> runStep(glsl::PreparedModule &editor) {
  if constexpr (std::is_void_v<decltype(step(editor))>) {
    step(editor);
    return {};
  } else {
    return step(editor);
  }
}

void renameIdentifiers(glsl::PreparedModule &editor) {
  glsl::restoreNames(editor, glsl::takeNames(editor), "void main() { max(x, y); }");
}

#define STEP(name) {#name, runStep<glsl::name>}
constexpr std::pair<std::string_view, Result<> (*)(glsl::PreparedModule &)> kSteps[] = {
    {"all", glsl::prepare},         {"restoreNames", runStep<renameIdentifiers>},
    STEP(emptyUnreachableBlocks),   STEP(typeUntypedPointers),
    STEP(requireExtensions),        STEP(dropVariablePointers),
    STEP(bindPointerParameters),    STEP(declareExecutionModes),
    STEP(declareWorkgroupDefaults), STEP(expandReplicates),
    STEP(replaceForeignTypes),      STEP(lowerAddresses),
    STEP(closeLeadingGaps),         STEP(redeclareMeshOutputs),
    STEP(splitOrderedAccesses),     STEP(dropBrokenQualifiers),
    STEP(resizePatchOutputs),       STEP(keepInitializers),
    STEP(declareVariables),         STEP(normalizeOperands),
    STEP(copySpecializedArrays),    STEP(keepPrecision),
    STEP(hoistEscapingValues),      STEP(pinIndexedLoads),
    STEP(pinMovableReads),          STEP(buildConstants),
    STEP(indexComponents),          STEP(preventFolding),
    STEP(keepArithmeticInOrder),    STEP(callIntrinsics),
    STEP(spellOutComparisons),      STEP(simplifyEqualTargets),
    STEP(simplifySelectors)};
#undef STEP

class Driver {
public:
  Driver(const std::string &path, std::set<std::string> given) : options(std::move(given)) {
    for (const char *name : {"vulkan1.2", "vulkan1.3"})
      if (take(name))
        env = orThrow(parseTargetEnv(name));
    std::string text = orThrow(readFile(path));
    if (std::optional<ShaderStage> stage = stageOfPath(path)) {
      input = orThrow(compileGlsl(text, path, {.stage = *stage, .env = env}));
    } else {
      text = completeAssembly(text);
      // The editor sorts the declarations into their sections.
      Words unsorted = orThrow(assemble(text, path, env));
      input = edit::Editor(orThrow(binary::Module::parse(unsorted))).words();
      for (edit::Id id = 0; std::string_view name : indexAssembly(text).ids)
        names[++id] = name.substr(1);
    }
    expectValid(input, "the input");
  }

  void run(std::string_view command) {
    if (command == "none")
      return print(input);
    if (command == "prepare")
      prepare();
    else if (command == "instrument")
      instrument();
    else if (command == "harness")
      harness();
    else
      throw std::runtime_error("unknown command");
    if (!options.empty())
      throw std::runtime_error("unknown word: " + *options.begin());
  }

private:
  bool take(std::string_view option) { return options.erase(std::string(option)) != 0; }

  void expectValid(WordSpan words, const std::string &what) const {
    if (Result<> valid = validate(words, {.env = env}); !valid)
      throw std::runtime_error(what + " is invalid: " + valid.error().message);
  }

  std::string nameOf(edit::Id id) const {
    return "%" + (names.contains(id) ? names.at(id) : std::to_string(id));
  }

  /// Ids keep the names that they have in the assembly.
  void print(WordSpan words) const {
    if (names.empty()) {
      std::cout << orThrow(disassemble(words));
      return;
    }
    binary::Module module = orThrow(binary::Module::parse(words));
    edit::Editor editor(module);
    for (const auto &[id, name] : names) {
      Words operands{id};
      binary::appendString(operands, name);
      editor.globals.push_back({spv::Op::OpName, 0, 0, operands});
    }
    std::cout << orThrow(disassemble(editor.words()));
  }

  void printDirections(const glsl::PreparedModule &editor) const {
    const glsl::Directions &directions = editor.directions;
    auto spell = [&](const glsl::Spelling &spelling) {
      std::string text = spelling.pattern;
      for (edit::Id id : spelling.ids)
        text.replace(text.find('$'), 1, nameOf(id));
      return text;
    };
    std::cout << "version: " << directions.version << "\nneeds: " << directions.needs << '\n';
    for (const std::string &extension : directions.extensions)
      std::cout << "extension: " << extension << '\n';
    for (const std::string &declaration : directions.declarations)
      std::cout << "declaration: " << declaration << '\n';
    for (const auto &[builtIn, name] : directions.builtIns)
      std::cout << "built-in: " << name << '\n';
    for (const auto &[from, to] : directions.corrections)
      std::cout << "correction: " << from << " -> " << to << '\n';
    for (const auto &[id, qualifier] : directions.qualifiers)
      std::cout << "qualifier " << nameOf(id) << ": " << qualifier << '\n';
    for (const auto *spellings : {&directions.spellings, &editor.natives})
      for (const auto &[id, spelling] : *spellings)
        std::cout << "spelling " << nameOf(id) << ": " << spell(spelling) << '\n';
    for (const auto &[id, intrinsic] : directions.intrinsics)
      std::cout << "intrinsic " << nameOf(id) << ": "
                << (intrinsic.native ? spell(*intrinsic.native)
                                     : intrinsic.name + ", " + intrinsic.instruction)
                << '\n';
    std::set<edit::Id> hoisted;
    for (const auto &[function, values] : directions.hoisted)
      for (auto [id, type] : values)
        hoisted.insert(id);
    auto list = [&](std::string_view title, const std::set<edit::Id> &ids) {
      std::cout << title << ": [";
      for (edit::Id id : ids)
        std::cout << (id == *ids.begin() ? "" : " ") << nameOf(id);
      std::cout << "]\n";
    };
    list("temporaries", directions.temporaries);
    list("hoisted", hoisted);
    list("unfolded", editor.unfolded);
    list("zeroed", directions.zeroed);
  }

  /// Some steps leave a module that only SPIRV-Cross takes, which `cross-only` allows. In any case
  /// the GLSL that all the steps lead to must compile to a valid module.
  void prepare() {
    model::Module module(input);
    glsl::PreparedModule editor(model::Entry(module, *module.entryPoints().front()));
    for (auto [name, step] : kSteps)
      if (Result<> done = take(name) ? step(editor) : Result<>(); !done) {
        std::cout << "refused: " << done.error().message << '\n';
        return;
      }
    print(editor.words());
    printDirections(editor);
    if (!take("cross-only"))
      expectValid(editor.words(), "the output");
    EntryPoint entryPoint = findEntryPoints(input).front();
    std::string text = orThrow(emitGlsl(input, entryPoint));
    expectValid(orThrow(compileGlsl(text, "output", {.stage = *entryPoint.stage, .env = env})),
                "the compiled GLSL");
  }

  search::Programs makePrograms() {
    auto code = std::make_shared<edit::Extracted>(edit::Extractor(input).extract(0));
    return {{search::EntryOf{.code = code, .isChanged = take("changed")}}, {}, false};
  }

  /// The report has the binding 30, and the shadow memory 31.
  void instrument() {
    search::Programs programs = makePrograms();
    const plan::Pipeline &pipeline = programs.draft->pipeline();
    instrument::Setting setting{.reportBinding = 30,
                                .shadowBinding = 31,
                                .bindings = pipeline.bindings,
                                .mayRace = take("races"),
                                .findsUndefined = take("undefined"),
                                .findsPoison = take("poison"),
                                .marksDecisions = take("decisions")};
    if (take("calls"))
      setting.rays = pipeline.rayTracing;
    instrument::Variant variant{.isInstrumented = take("guard"),
                                .isPinned = take("pin"),
                                .isSingle = take("single"),
                                .start =
                                    take("start-high") ? plan::Start::High : plan::Start::Usual,
                                .isWatching = take("watch"),
                                .replacesUndefined = take("replace"),
                                .marksAccesses = take("marks"),
                                .findsAllRaces = take("all-races"),
                                .addsNoise = take("noise")};
    instrument::Rewritten result = instrument::rewrite(*programs.versions[0], variant, setting);
    print(result.words);
    expectValid(result.words, "the output");
    const instrument::Layout &layout = result.layout;
    for (const auto &[code, fault] : layout.faults)
      std::cout << "fault " << code << ": " << fault.second.what << '\n';
    for (auto [object, bytes] : layout.recordBytes)
      std::cout << "shadowed: object " << object << " in records of " << bytes << " bytes\n";
    for (uint32_t object : layout.marked)
      std::cout << "marked: object " << object << '\n';
    std::cout << std::boolalpha << "blocks: " << layout.blocks
              << "\ndecisions: " << layout.decisions << "\nmay misbehave: " << layout.mayMisbehave
              << "\nknown report: " << layout.hasKnownReport << '\n';
  }

  /// Prints the modules that a pipeline is made of, the shader's own first.
  void harness() {
    search::Programs programs = makePrograms();
    plan::Program program = programs.stage->program(*programs.versions[0]);
    program.insert(program.end(), programs.draft->helpers.begin(), programs.draft->helpers.end());
    for (size_t index = 0; index < program.size(); ++index) {
      if (program[index].words.empty())
        continue;
      std::cout << "module " << index << ":\n";
      print(program[index].words);
      expectValid(program[index].words, "module " + std::to_string(index));
      names.clear();
    }
  }

  std::set<std::string> options;
  TargetEnv env;
  Words input;
  std::map<edit::Id, std::string> names;
};

} // namespace
} // namespace spvrt

int main(int argc, char **argv) try {
  if (argc < 3)
    throw std::runtime_error("usage: rewrite-driver FILE COMMAND [WORD...]");
  spvrt::Driver(argv[1], {argv + 3, argv + argc}).run(argv[2]);
  return 0;
} catch (const std::exception &error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}

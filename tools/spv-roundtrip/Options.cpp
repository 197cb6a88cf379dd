#include "Options.h"

#include "glsl/Versions.h"

namespace spvrt::tool {

void addValidationOptions(CLI::App &parser, InputOptions &options) {
  const std::string group = "Input";
  parser
      .add_option_function<std::string>(
          "--target-env",
          [&options](const std::string &name) {
            Result<TargetEnv> env = parseTargetEnv(name);
            if (!env)
              throw CLI::ValidationError("--target-env", env.error().message);
            options.env = *env;
          },
          "Such as vulkan1.2 or spv1.5 (default: the lowest that fits)")
      ->type_name("ENV")
      ->group(group);
  parser
      .add_flag("--scalar-block-layout", options.scalarBlockLayout,
                "Allow scalar layout of buffers when validating")
      ->group(group);
}

void addInputOptions(CLI::App &parser, InputOptions &options) {
  addValidationOptions(parser, options);
  const std::string group = "Input";
  parser
      .add_option_function<std::string>(
          "-S,--stage",
          [&options](const std::string &name) {
            options.stage = parseStage(name);
            if (!options.stage)
              throw CLI::ValidationError("-S", "unknown stage '" + name +
                                                   "'; use vert, tesc, tese, geom, frag, comp, "
                                                   "task, mesh, rgen, rint, rahit, rchit, rmiss "
                                                   "or rcall");
          },
          "The stage of GLSL whose name does not give it, such as frag")
      ->type_name("STAGE")
      ->group(group);
  parser
      .add_option("-e,--entry-point", options.entryPoint,
                  "The entry point to run and emit (default: all)")
      ->type_name("NAME")
      ->group(group);
  parser
      .add_option("--module", options.module,
                  "One module of a Fossilize archive, or one array of a C header (default: all)")
      ->type_name("NAME")
      ->take_last()
      ->group(group);
  parser.add_option("-I", options.includeDirs, "A folder to search for #include")
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->group(group);
  parser.add_option("-D", options.defines, "Define a macro for GLSL")
      ->type_name("NAME[=V]")
      ->allow_extra_args(false)
      ->group(group);
  parser.add_option("--preamble", options.preamble, "GLSL to read before each shader's own text")
      ->type_name("FILE")
      ->check(CLI::Validator(CLI::ExistingFile).description(""))
      ->group(group);
  parser
      .add_option(
          "--compiler",
          "Makes SPIR-V from files with this suffix, such as hlsl='dxc -spirv {in} -Fo {out}'")
      ->type_name("SUFFIX=COMMAND")
      ->take_all()
      ->each([&options](const std::string &text) {
        size_t equals = std::min(text.find('='), text.size()), start = text.starts_with('.');
        std::vector<std::string> words =
            CLI::detail::split_up(text.substr(std::min(equals + 1, text.size())));
        if (equals <= start || std::ranges::count(words, "{in}") == 0 ||
            std::ranges::count(words, "{out}") == 0)
          throw CLI::ValidationError(
              "expected SUFFIX=COMMAND, with {in} and {out} as whole arguments");
        options.compilers[CLI::detail::to_lower(text.substr(start, equals - start))] = words;
      })
      ->group(group);
}

void addSideOptions(CLI::App &parser, SideOptions &options) {
  for (auto [name, side] : {std::pair("--first-option", "A"), std::pair("--second-option", "B")})
    parser
        .add_option(name, options[*side == 'B'],
                    std::string("An input option for ") + side + " alone, such as -DFAST=1")
        ->type_name("OPTION")
        ->allow_extra_args(false)
        ->group("Input");
}

Result<> applyInputOptions(std::vector<std::string> words, InputOptions &options) {
  InputOptions own = options;
  CLI::App parser;
  addInputOptions(parser, own);
  parser.set_help_flag();
  std::ranges::reverse(words);
  try {
    parser.parse(words);
  } catch (const CLI::ParseError &error) {
    return Error{ErrorKind::Usage,
                 std::string("error: in an option for one version: ") + error.what()};
  }
  // As with a manifest, these lists come before those of the common options.
  for (auto list : {&InputOptions::includeDirs, &InputOptions::defines})
    if (own.*list != options.*list)
      (own.*list).insert((own.*list).end(), (options.*list).begin(), (options.*list).end());
  options = std::move(own);
  return {};
}

CLI::Option *addMemoryOption(CLI::App &parser, uint64_t &mebibytes) {
  return parser
      .add_option("--memory-limit", mebibytes, "For the work on one shader (default: 4096)")
      ->type_name("MIB")
      ->check(CLI::Range(1, 1 << 30).description(""));
}

std::map<std::string, std::string> &filesOfOptions() {
  static std::map<std::string, std::string> files;
  return files;
}

std::string libraryVersions() { return "MLIR " SPVRT_MLIR_VERSION "\n" + khronosVersions(); }

} // namespace spvrt::tool

#include "CheckOptions.h"
#include "Commands.h"
#include "CorpusRun.h"
#include "Options.h"
#include "RunOptions.h"
#include "Workers.h"
#include "check/corpus/Worker.h"
#include "support/Format.h"

namespace spvrt::tool {
namespace {

void addTransformOptions(CLI::App &app, RoundTripOptions &trip) {
  const std::string group = "Checks";
  Transforms &transforms = trip.transforms;
  app.add_option("--passes", transforms.passes, "Run MLIR passes between import and export")
      ->type_name("PIPELINE")
      ->group(group);
  app.add_option("--scf-passes", transforms.scfPasses,
                 "Lift to scf, arith, math and vector, run MLIR passes, and lower again")
      ->type_name("PIPELINE")
      ->group(group);
  app.add_flag_callback(
         "--no-guards", [&transforms] { transforms.passOptions.guards = false; },
         "Do not shield the module from the known faults of upstream's passes")
      ->group(group);
  app.add_option("--pass-plugin", transforms.passOptions.plugins, "Load further passes")
      ->type_name("FILE")
      ->allow_extra_args(false)
      ->check(CLI::Validator(CLI::ExistingFile).description(""))
      ->group(group);
  app.add_option("--opt", transforms.passOptions.command,
                 "Run the passes with this shell command, which takes mlir-opt's arguments")
      ->type_name("COMMAND")
      ->group(group);
  app.add_option_function<std::string>(
         "--via",
         [&trip](const std::string &way) {
           trip.transforms.viaScf = way == "scf";
           if (way != "scf")
             trip.cpuPath = way == "llvm" ? cpu::Path::Llvm : cpu::Path::Cpp;
         },
         "Take control flow through SCF, or also run compute shaders on the CPU")
      ->type_name("scf|llvm|c")
      ->check(CLI::IsMember({"scf", "llvm", "c"}).description(""))
      ->group(group);
}

} // namespace

void addRoundTripOptions(CLI::App &app, corpus::PoolOptions &pool) {
  RoundTripOptions &trip = pool.checks;
  addInputOptions(app, trip.input);
  app.add_flag("--no-run", trip.noRun, "Run nothing on Vulkan")->group("Checks");
  app.add_flag("--no-glsl", trip.noGlsl, "Do not go back to GLSL")->group("Checks");
  addWorkerOptions(app, pool);
  addRequireOption(app, trip.required);
  addTransformOptions(app, trip);
  addRunOptions(app, trip.run);
}

Result<> checkTransformOptions(const CLI::App &app) {
  for (const char *option : {"--pass-plugin", "--opt", "--no-guards"})
    if (app.count(option) > 0 && app.count("--passes") + app.count("--scf-passes") == 0)
      return Error{ErrorKind::Usage,
                   formatted("error: {} requires --passes or --scf-passes", option)};
  return {};
}

Command addCheckCommand(CLI::App &app) {
  auto arguments = std::make_shared<CorpusArguments>();
  app.add_option("INPUT", arguments->inputs,
                 "Shaders, folders, .toml manifests or .foz archives; - is standard input");
  addRoundTripOptions(app, arguments->corpus.pool);
  addCorpusOptions(app, *arguments);

  CLI::Option *worker = app.add_flag("--worker")->group("");
  app.add_option("--keep", arguments->corpus.keep, "Save every stage, in a folder for each shader")
      ->type_name("DIR")
      ->group("Report");
  app.add_option("--emit-glsl", arguments->emitGlsl, "Write the final GLSL; - is standard output")
      ->type_name("FILE")
      ->excludes("--no-glsl")
      ->excludes("--resume")
      ->group("Report");
  app.add_option("--emit-spirv", arguments->corpus.emitSpirv,
                 "Write each exported module, as 'capture --replace' takes them")
      ->type_name("DIR")
      ->group("Report");
  app.footer("Examples:\n  spv-roundtrip water.frag\n"
             "  spv-roundtrip shaders/ --html report.html");

  return {&app, [arguments, worker, &app]() -> int {
            if (worker->count() > 0) {
              corpus::serveJobs();
              return ExitSuccess;
            }
            if (arguments->inputs.empty())
              return fail({ErrorKind::Usage, "error: name a shader or a folder; see --help"});
            if (Result<> fitting = checkTransformOptions(app); !fitting)
              return fail(fitting.error());
            return runCorpus(*arguments, app);
          }};
}

} // namespace spvrt::tool

#include "Commands.h"
#include "glsl/Versions.h"

#include <csignal>
#include <iostream>

namespace spvrt::tool {

int fail(const Error &error) {
  std::cerr << error.message << "\n";
  bool aboutShader = error.kind == ErrorKind::InvalidInput || error.kind == ErrorKind::Unsupported;
  return aboutShader ? ExitFailed : ExitUsage;
}

} // namespace spvrt::tool

static int dispatch(int argc, char **argv) {
  using namespace spvrt::tool;
  CLI::App app("Takes shaders through SPIR-V, MLIR and GLSL, and checks that nothing changed.",
               "spv-roundtrip");
  app.set_version_flag("--version", "spv-roundtrip " SPVRT_VERSION "\nMLIR " SPVRT_MLIR_VERSION
                                    "\n" +
                                        spvrt::khronosVersions());
  app.require_subcommand(0, 1);
  std::vector<Command> commands = {
      addImportCommand(app),  addExportCommand(app), addDiffCommand(app),
      addCompareCommand(app), addBundleCommand(app), addRecordCommand(app),
      addDevicesCommand(app), addCfgCommand(app),    addMergeCommand(app),
  };
  Command mainJob = addCheckCommand(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? ExitSuccess : ExitUsage;
  }
  for (const Command &command : commands) {
    if (!command.parser->parsed())
      continue;
    for (const CLI::Option *option : app.get_options())
      if (option->count() > 0)
        return fail({spvrt::ErrorKind::Usage, "error: '" + command.parser->get_name() +
                                                  "' must come before " + option->get_name()});
    return command.run();
  }
  return mainJob.run();
}

int main(int argc, char **argv) {
  std::signal(SIGXFSZ, SIG_IGN); // A limit on the size of files is then an error like a full disk.
  int status = dispatch(argc, argv);
  if (std::cout.flush() || status == spvrt::tool::ExitUsage)
    return status;
  return spvrt::tool::fail({spvrt::ErrorKind::System, "error: cannot write to standard output"});
}

#include "Commands.h"
#include "Manual.h"
#include "Options.h"
#include "check/report/Resume.h"
#include "check/report/Terminal.h"
#include "support/Files.h"

#include <csignal>
#include <iostream>

#include <unistd.h>

namespace spvrt::tool {

void warn(std::string_view line) { std::cerr << report::printable(line) << "\n"; }

int fail(const Error &error) {
  warn(error.message);
  bool aboutShader = error.kind == ErrorKind::InvalidInput || error.kind == ErrorKind::Unsupported;
  return aboutShader ? ExitFailed : ExitUsage;
}

void showProgress(const std::string &line) {
  if (isatty(STDERR_FILENO))
    std::cerr << "\r\033[K" + report::printable(line);
}

int flushOutput(int status) {
  if (std::cout.flush() || status == ExitUsage || status > 128)
    return status;
  return fail({ErrorKind::System, "error: cannot write to standard output"});
}

} // namespace spvrt::tool

static int dispatch(int argc, char **argv) {
  using namespace spvrt::tool;
  CLI::App app("Takes shaders through SPIR-V, MLIR and GLSL, and checks that nothing changed.",
               "spv-roundtrip");
  app.set_version_flag("--version", [] {
    return "spv-roundtrip " + std::string(spvrt::report::toolVersion()) + "\n" + libraryVersions() +
           "\n" + describeDefaultDevice();
  });
  addGenerateOption(app);
  app.require_subcommand(0, 1);
  using Adder = std::pair<std::string_view, std::function<Command(CLI::App &)>>;
  const std::array<Adder, 13> adders{{
      {"import", addImportCommand},
      {"export", addExportCommand},
      {"diff", addDiffCommand},
      {"compare", addCompareCommand},
      {"bundle", addBundleCommand},
      {"record", addRecordCommand},
      {"devices", addDevicesCommand},
      {"cfg", addCfgCommand},
      {"merge", addMergeCommand},
      {"run", addRunCommand},
      {"reduce", addReduceCommand},
      {"qualify", addQualifyCommand},
      {"capture", [&](CLI::App &parent) { return addCaptureCommand(parent, argc, argv); }},
  }};
  // To declare the options of all commands takes longer than to import a small module.
  const auto *named = std::ranges::find(adders, argc > 1 ? argv[1] : "", &Adder::first);
  std::vector<Command> commands;
  for (const Adder &adder :
       named == adders.end() ? std::span<const Adder>(adders) : std::span(named, 1))
    commands.push_back(adder.second(app));
  Command mainJob = named == adders.end() ? addCheckCommand(app) : Command();
  try {
    spvrt::ReadLog log;
    app.parse(argc, argv);
    filesOfOptions() = std::move(log.files);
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
  int status = spvrt::tool::flushOutput(dispatch(argc, argv));
  std::fflush(nullptr);
  std::_Exit(status); // Static destructors would only free the libraries' tables.
}

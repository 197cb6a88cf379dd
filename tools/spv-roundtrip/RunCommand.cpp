#include "Commands.h"
#include "Isolation.h"
#include "Options.h"
#include "RunOptions.h"
#include "check/lines/Sources.h"
#include "check/report/Terminal.h"
#include "check/subjects/Launch.h"
#include "support/Files.h"
#include "support/Format.h"

#include <iostream>

namespace spvrt::tool {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  std::string path, folder;
  RoundTripOptions options;
  bool isSimulated = false;
};

void printFaults(const Launched &launched, const Input &input, const Arguments &arguments) {
  lines::LineTable table = lines::linesOfInput(input, arguments.path, arguments.options.input);
  for (const plan::Fault &fault : launched.faults) {
    std::vector<SourceLine> lines;
    for (uint32_t instruction : {fault.instruction, fault.other})
      if (auto line = instruction ? table.lineOf(instruction, SourceLine::Role::Fault, false)
                                  : std::nullopt)
        lines.push_back(std::move(*line));
    std::string text = formatted(
        "{}: error: {}\n", lines.empty() ? arguments.path : lines.front().place(), fault.what);
    for (const SourceLine &line : lines)
      text += formatted("  {} | {}\n", line.place(), line.text);
    std::cerr << report::printable(text);
  }
}

Result<> save(const Launched &launched, const fs::path &folder, const Isolated &process) {
  Outputs outputs;
  for (const auto &[name, bytes] : launched.files)
    SPVRT_TRY(outputs.add(folder / name, "--out"));
  SPVRT_TRY(process.spareRead(outputs));
  SPVRT_TRY(createFolder(folder));
  for (const auto &[name, bytes] : launched.files) {
    SPVRT_TRY(writeFile(folder / name, bytes));
    std::cout << report::printable((folder / name).string()) << "\n";
  }
  return {};
}

int runOnce(Arguments &arguments, Isolated &process) {
  arguments.options.input.waivesVulkanRules = true;
  Result<Input> input = process.load(arguments.path, arguments.options);
  if (!input)
    return fail(input.error());
  process.begin("the launch", false);
  run::Session session;
  Result<Launched> launched =
      arguments.isSimulated
          ? launchOnSimulator(*input, arguments.options.run)
          : launchOnce(*input, arguments.options.run, arguments.options.cpuPath, session);
  if (!launched)
    return fail({launched.error().kind, arguments.path + ": error: " + launched.error().message});
  if (!launched->faults.empty())
    printFaults(*launched, *input, arguments);
  for (const std::string &warning : launched->warnings)
    std::cerr << report::printable(formatted("{}: warning: {}\n", arguments.path, warning));
  if (Result<> saved = save(*launched, arguments.folder, process); !saved)
    return fail(saved.error());
  if (const std::optional<run::Grid> &groups = launched->fittedDispatch)
    std::cout << formatted("dispatch: {}x{}x{}, to fit the data\n", (*groups)[0], (*groups)[1],
                           (*groups)[2]);
  std::cout << "device: " << report::printable(launched->device) << "\n";
  if (launched->seconds && arguments.isSimulated)
    std::cout << formatted("simulated: {} instructions of all invocations, in {:.1f} ms\n",
                           launched->instructions, *launched->seconds * 1000);
  else if (launched->seconds)

    std::cout << formatted("time on the device: {:.4f} ms\n", *launched->seconds * 1000);
  return launched->faults.empty() ? ExitSuccess : ExitFailed;
}

} // namespace

Command addRunCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  RoundTripOptions &options = arguments->options;
  CLI::App *parser =
      app.add_subcommand("run", "Launch a shader once on your data, and save its outputs");
  parser->add_option("IN", arguments->path, "A shader")->required();
  parser
      ->add_option("-o,--out", arguments->folder,
                   "The folder for a .npy of each output, and a .png of each image")
      ->type_name("DIR")
      ->required();
  parser
      ->add_option_function<std::string>(
          "--via",
          [&own = *arguments](const std::string &way) {
            own.isSimulated = way == "simulator";
            if (!own.isSimulated)
              own.options.cpuPath = way == "llvm" ? cpu::Path::Llvm : cpu::Path::Cpp;
          },
          "Run without Vulkan: on the simulator, which names races and undefined results, or "
          "compiled for the CPU")
      ->type_name("simulator|llvm|c")
      ->check(CLI::IsMember({"simulator", "llvm", "c"}).description(""));
  addInputOptions(*parser, options.input);
  addLaunchOptions(*parser, options.run);
  parser->footer(
      "Inputs that you do not give are generated.\n\nExample:\n"
      "  spv-roundtrip run scale.comp --buffer Source=x.npy --set p.count=100 --out out");
  return isolated(
      parser, nullptr, [arguments](Isolated &process) { return runOnce(*arguments, process); },
      &options.run.timeoutSeconds);
}

} // namespace spvrt::tool

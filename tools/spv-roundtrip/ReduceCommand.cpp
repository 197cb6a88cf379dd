#include "CheckOptions.h"
#include "Commands.h"
#include "CorpusRun.h"
#include "Options.h"
#include "RunOptions.h"
#include "Workers.h"
#include "check/reduce/Reduce.h"
#include "check/report/Formats.h"
#include "check/report/Resume.h"
#include "check/report/Terminal.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

#include <chrono>
#include <csignal>
#include <iostream>

#include <unistd.h>

namespace spvrt::tool {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr const char *kReport = "report.txt";

struct Arguments {
  std::string path, against, folder;
  SideOptions sides;
  corpus::PoolOptions pool;
  double timeLimit = 600;
};

volatile std::sig_atomic_t stopSignal = 0;

void applyRunOptions(const reduce::Arguments &words, run::Options &options) {
  CLI::App parser;
  addRunOptions(parser, options);
  parser.parse(reduce::Arguments(words.rbegin(), words.rend()));
}

std::string describe(const reduce::Progress &progress) {
  return formatted("{} of {} after {} {}", progress.now, counted(progress.before, progress.unit),
                   progress.tries, progress.tries == 1 ? "try" : "tries");
}

class Reducing {
public:
  Reducing(Arguments &arguments, const CLI::App &command)
      : arguments(arguments), command(command), folder(arguments.folder) {}

  Result<int> run() {
    SPVRT_TRY(checkTransformOptions(command));
    Result<reduce::Request> request = prepare();
    if (!request)
      return request.error();
    // A second signal ends the process at once.
    struct sigaction action{};
    action.sa_handler = [](int received) { stopSignal = received; };
    action.sa_flags = SA_RESETHAND;
    for (int signal : {SIGINT, SIGTERM})
      sigaction(signal, &action, nullptr);

    Result<reduce::Reduction> reduction = reduce::reduce(*request);
    if (isTerminal)
      std::cerr << "\r\033[K";
    if (!reduction)
      return reduction.error();
    SPVRT_TRY(save(*reduction));
    return reduction->isComplete ? ExitSuccess : stopSignal != 0 ? 128 + stopSignal : ExitUndecided;
  }

private:
  bool isPair() const { return !arguments.against.empty(); }
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start).count(); }

  Result<reduce::Request> prepare() {
    CorpusArguments subjects{
        .inputs = {arguments.path}, .against = arguments.against, .sides = arguments.sides};
    subjects.corpus.pool = arguments.pool;
    auto entries = subjects.findSubjects(command);
    if (!entries)
      return entries.error();
    if (entries->size() != 1)
      return Error{ErrorKind::Usage,
                   formatted("{}: error: this command takes one shader, and here are {}",
                             arguments.path, entries->size())};
    entry = (*entries)[0];
    Result<std::string> bytes = entry.read();
    if (!bytes)
      return bytes.error();
    std::optional<reduce::Source> against;
    if (isPair()) {
      Result<std::string> second = entry.against.read();
      if (!second)
        return second.error();
      against = {entry.against.path, std::move(*second),
                 entry.against.optionsOver(subjects.corpus.pool.checks).input};
    }
    Outputs outputs;
    for (const fs::path &earlier : earlierResults())
      SPVRT_TRY(outputs.add(earlier, "-o"));
    SPVRT_TRY(spareInputs(outputs, *entries));
    SPVRT_TRY(createFolder(folder));
    arguments.pool.checks = entry.optionsOver(subjects.corpus.pool.checks);
    return reduce::Request{
        .path = entry.path,
        .bytes = std::move(*bytes),
        .against = std::move(against),
        .pool = arguments.pool,
        .apply = applyRunOptions,
        .shouldStop = [this] { return stopSignal != 0 || seconds() >= arguments.timeLimit; },
        .onFailure =
            [](const report::Check &check) {
              std::cerr << formatted("reducing while '{}' is {}, of kind {}\n", check.name,
                                     toString(check.status), toString(check.kind));
            },
        .onProgress = [this](const reduce::Progress &progress) { show(progress); }};
  }

  /// They are replaced or removed, so that none can be taken for a result of this run.
  std::vector<fs::path> earlierResults() const {
    std::vector<fs::path> files;
    std::error_code missing;
    for (const fs::directory_entry &file : fs::directory_iterator(folder, missing))
      if (file.path().filename() == kReport ||
          ((file.path().stem() == "reduced" || file.path().stem() == "reduced-against") &&
           isShaderFile(file)))
        files.push_back(file);
    return files;
  }

  /// In a log, a line each time that a quarter has gone.
  void show(const reduce::Progress &progress) {
    if (!isTerminal && progress.now > shown - shown / 4)
      return;
    shown = progress.now - 1;
    std::cerr << (isTerminal ? "\r\033[K" : "") << describe(progress)
              << formatted(", {:.0f} s", seconds()) << (isTerminal ? "" : "\n");
  }

  std::string commandFor(const reduce::Reduction &reduction) const {
    const std::optional<InputOptions> &module = reduction.moduleOptions;
    report::Report run{.options = verdictOptions(command, !module)};
    if (isPair())
      run.command = "compare";
    if (module && module->scalarBlockLayout)
      run.options.emplace_back("--scalar-block-layout");
    if (module && !module->entryPoint.empty())
      run.options.insert(run.options.end(), {"-e", module->entryPoint});
    // What the text includes lies beside the input.
    if (!module && !reduction.verdicts.dependencies.empty())
      run.options.insert(run.options.end(), {"-I", fs::path(entry.path).parent_path() / "."});
    run.options.insert(run.options.end(), reduction.launch.begin(), reduction.launch.end());
    report::Shader shader = reduction.verdicts;
    // The options with which the two versions were read do not apply to their modules.
    shader.arguments =
        (isPair() ? corpus::Entry{.runArguments = entry.runArguments} : entry).ownOptions();
    shader.arguments.push_back(folder / reduction.file);
    if (isPair())
      shader.arguments.push_back(folder / reduction.againstFile);
    return report::repeatCommand(run, shader);
  }

  std::string reportOn(const reduce::Reduction &reduction) const {
    report::Shader verdicts = reduction.verdicts;
    verdicts.path = folder / reduction.file;
    std::string inputs = fs::path(entry.path).filename();
    if (isPair()) {
      verdicts.path += " and " + (folder / reduction.againstFile).string();
      inputs += " and " + fs::path(entry.against.path).filename().string();
    }
    std::string text =
        formatted("$ {}\n{}\nspv-roundtrip {}\n{}\n", commandFor(reduction),
                  report::toText(verdicts, {}), report::toolVersion(), trim(libraryVersions()));
    if (const report::Check *run = verdicts.find("run"); run && !report::deviceOf(*run).empty())
      text += "device: " + report::deviceOf(*run) + "\n";
    text += formatted("\nReduced from {} to {}{}.\n", inputs, describe(reduction.progress),
                      reduction.isComplete ? "" : ", and stopped early");
    for (const std::string &note : reduction.notes)
      text += "note: " + note + "\n";
    return text;
  }

  Result<> save(reduce::Reduction &reduction) const {
    reduction.files[kReport] = reportOn(reduction);
    for (const fs::path &earlier : earlierResults())
      if (std::error_code ignored; !reduction.files.contains(earlier.filename()))
        fs::remove(earlier, ignored);
    std::string listing;
    for (const auto &[name, bytes] : reduction.files) {
      SPVRT_TRY(writeFile(folder / name, bytes));
      listing += (folder / name).string() + "\n";
    }
    std::cout << report::printable(reduction.files[kReport] + "\n" + listing);
    return {};
  }

  Arguments &arguments;
  const CLI::App &command;
  fs::path folder;
  corpus::Entry entry;
  Clock::time_point start = Clock::now();
  bool isTerminal = isatty(STDERR_FILENO) != 0;
  size_t shown = SIZE_MAX;
};

} // namespace

Command addReduceCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand(
      "reduce", "Shrink a shader or a pair while its first failed check fails the same way");
  parser->add_option("IN", arguments->path, "A shader or an AmberScript")->required();
  parser
      ->add_option("-o,--out", arguments->folder,
                   "The folder for the reduced shader, an AmberScript and a report")
      ->type_name("DIR")
      ->required();
  parser
      ->add_option("--time-limit", arguments->timeLimit,
                   "Stop with the smallest so far after this long (default: 600)")
      ->type_name("SECONDS")
      ->check(CLI::PositiveNumber.description(""));
  CLI::Option *against =
      parser
          ->add_option("--against", arguments->against,
                       "Shrink IN and this version together, while 'compare' fails")
          ->type_name("B");
  addRoundTripOptions(*parser, arguments->pool);
  addSideOptions(*parser, arguments->sides);
  addRunOptions(*parser, arguments->pool.checks.run, {run::Scope::SecondDevice});
  for (const char *name : {"--first-option", "--second-option", "--against-device"})
    parser->get_option(name)->needs(against);
  for (const char *name : {"--passes", "--scf-passes", "--via", "--no-glsl"})
    against->excludes(name);
  parser->footer(
      "Exit status: 0 reduced, 1 it cannot be, 2 wrong usage or nothing fails, 3 stopped "
      "at the\ntime limit.\n\n"
      "Examples:\n  spv-roundtrip reduce shader.comp --no-guards --passes sccp -o bug\n"
      "  spv-roundtrip reduce shader.comp --against faster.comp -o bug");
  return {parser, [arguments, parser] {
            Result<int> status = Reducing(*arguments, *parser).run();
            return status ? *status : fail(status.error());
          }};
}

} // namespace spvrt::tool

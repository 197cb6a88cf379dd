#include "CaptureManifest.h"
#include "Commands.h"
#include "spirv/binary/Module.h"
#include "support/Files.h"
#include "support/Foreground.h"
#include "support/Format.h"
#include "support/Process.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace spvrt::tool {
namespace {

namespace fs = std::filesystem;
using capture::Event;

/// A journal lies in the folder until its events are in the manifest. So the next capture finds it
/// there if this one is killed.
constexpr std::string_view kJournalPrefix = ".journal-";

struct Arguments {
  std::string output, replacements;
  std::vector<std::string> program;
  bool strict = false;
};

/// An exclusive lock on a file or a folder, which ends with this object or this process.
class Lock {
public:
  /// `flags` are those of flock.
  explicit Lock(const fs::path &path, int flags = 0)
      : file(open(path.c_str(), O_RDONLY | O_CLOEXEC)),
        isTaken(flock(file, LOCK_EX | flags) != 0 && errno == EWOULDBLOCK) {}
  Lock(const Lock &) = delete;
  Lock &operator=(const Lock &) = delete;
  ~Lock() { close(file); }

  const int file;
  /// By another process. Only with LOCK_NB.
  const bool isTaken;
};

Result<fs::path> createJournal(const fs::path &folder) {
  std::string path = folder / formatted("{}XXXXXX", kJournalPrefix);
  if (close(mkstemp(path.data())) != 0)
    return Error{ErrorKind::System, folder.string() + ": error: cannot write to this folder"};
  return fs::path(path);
}

void prepend(const char *variable, const std::string &item) {
  const char *others = std::getenv(variable);
  setenv(variable, (others && *others ? item + ":" + others : item).c_str(), 1);
}

/// Returns the program's exit status. `variable` tells the layer what to do with the folder.
Result<int> runUnderLayer(const Arguments &arguments, const char *variable, const fs::path &folder,
                          const fs::path &journal) {
  fs::path layers = currentExecutable().parent_path().parent_path() / "lib/spv-roundtrip";
  if (std::error_code ignored; !fs::exists(layers / "libspv-roundtrip-layer.so", ignored))
    return Error{ErrorKind::System, layers.string() + ": error: the capture layer is not here"};
  // The loader ignores the first variable if the second is set.
  prepend("VK_ADD_LAYER_PATH", layers);
  if (std::getenv("VK_LAYER_PATH"))
    prepend("VK_LAYER_PATH", layers);
  prepend("VK_INSTANCE_LAYERS", capture::kLayerName);
  unsetenv(capture::kSaveVariable);
  unsetenv(capture::kReplaceVariable);
  setenv(variable, fs::absolute(folder).c_str(), 1);
  setenv(capture::kJournalVariable, fs::absolute(journal).c_str(), 1);
  return runInForeground(arguments.program, [] {
    warn("capture: waiting for the processes that the program has left running; Ctrl-C ends that");
  });
}

std::set<std::string> modulesOf(std::span<const Event> events, Event::Kind kind) {
  std::set<std::string> modules;
  for (const Event &event : events)
    if (event.kind == kind)
      modules.insert(event.module);
  return modules;
}

/// Prints the first few, and returns their number.
size_t listMissed(std::span<const Event> events) {
  constexpr size_t kMostListed = 10;
  std::set<std::string> modules;
  for (const Event &event : events)
    if (event.kind == Event::Kind::Missed && modules.insert(event.module).second &&
        modules.size() <= kMostListed)
      warn(formatted("capture: missed {}: {}", event.module, event.reason));
  if (events.empty())
    warn("capture: warning: the program has created no shader that the layer could see");
  return modules.size();
}

/// Takes the journals that no running capture holds into the manifest.
Result<> foldJournals(const fs::path &folder) {
  Lock lock(folder);
  std::error_code ignored;
  for (const fs::path &path : fs::directory_iterator(folder, ignored)) {
    if (!path.filename().string().starts_with(kJournalPrefix) || Lock(path, LOCK_NB).isTaken)
      continue;
    Result<std::vector<Event>> events = readJournal(path);
    SPVRT_TRY(events ? extendManifest(folder, *events) : events.error());
    fs::remove(path, ignored);
  }
  return {};
}

Result<int> save(const Arguments &arguments) {
  fs::path folder = arguments.output;
  SPVRT_TRY(createFolder(folder));
  SPVRT_TRY(extendManifest(folder, {})); // A manifest that cannot be read is refused beforehand.
  std::optional<Lock> folderLock(std::in_place, folder);
  Result<fs::path> journal = createJournal(folder);
  if (!journal)
    return journal.error();
  std::optional<Lock> journalLock(std::in_place, *journal);
  folderLock.reset();

  Result<int> status = runUnderLayer(arguments, capture::kSaveVariable, folder, *journal);
  Result<std::vector<Event>> events = readJournal(*journal);
  journalLock.reset();
  SPVRT_TRY(foldJournals(folder));
  if (!status || !events)
    return status ? events.error() : status.error();
  size_t missed = listMissed(*events), saved = modulesOf(*events, Event::Kind::Saved).size();
  warn(formatted("capture: {} saved in {}, {} missed", counted(saved, "module"), folder.string(),
                 missed));
  return *status == 0 && arguments.strict && (missed != 0 || saved == 0) ? ExitUndecided : *status;
}

bool isCutOff(const binary::Module &module) {
  auto count = [&](spv::Op opcode) { return std::ranges::count(module.instructions(), opcode, &binary::Instruction::opcode); };
  return count(spv::Op::OpMemoryModel) == 0 || count(spv::Op::OpFunction) != count(spv::Op::OpFunctionEnd);
}

/// A driver may crash on a file that is no module, and the program would then get the blame.
Result<size_t> countReplacements(const fs::path &folder) {
  size_t count = 0;
  std::error_code code;
  for (const fs::path &path : fs::directory_iterator(folder, code)) {
    if (path.extension() != ".spv")
      continue;
    Result<std::string> bytes = readFile(path);
    if (!bytes)
      return bytes.error();
    Result<Words> words = wordsFromBytes(*bytes);
    Result<binary::Module> module = words ? binary::Module::parse(*words) : words.error();
    if (!module && module.error().kind != ErrorKind::Unsupported)
      return Error{ErrorKind::Usage, path.string() + ": error: " + module.error().message};
    if (module && isCutOff(*module))
      return Error{ErrorKind::Usage, path.string() + ": error: the module is cut off"};
    ++count;
  }
  if (code)
    return Error{ErrorKind::System, folder.string() + ": error: cannot read: " + code.message()};
  if (count == 0)
    return Error{ErrorKind::Usage,
                 folder.string() + ": error: there is no .spv file in this folder"};
  return count;
}

Result<int> replace(const Arguments &arguments) {
  Result<size_t> files = countReplacements(arguments.replacements);
  if (!files)
    return files.error();
  std::error_code ignored;
  Result<fs::path> journal = createJournal(fs::temp_directory_path(ignored));
  if (!journal)
    return journal.error();
  Result<int> status =
      runUnderLayer(arguments, capture::kReplaceVariable, arguments.replacements, *journal);
  Result<std::vector<Event>> events = status ? readJournal(*journal) : status.error();
  fs::remove(*journal, ignored);
  if (!events)
    return events.error();
  size_t missed = listMissed(*events);
  std::set<std::string> replaced = modulesOf(*events, Event::Kind::Replaced);
  size_t differing = replaced.size();
  replaced.merge(modulesOf(*events, Event::Kind::ReplacedByEqual));
  size_t unused = *files - std::min(*files, replaced.size());
  warn(formatted("capture: {} replaced, {} missed{}{}", counted(replaced.size(), "module"), missed,
                 differing == replaced.size()
                     ? ""
                     : formatted("; {} of the replacements are identical to their originals",
                                 replaced.size() - differing),
                 unused == 0 ? "" : formatted("; {} not used", counted(unused, "file"))));
  bool isIncomplete = replaced.empty() || (arguments.strict && missed != 0);
  return *status == 0 && isIncomplete ? ExitUndecided : *status;
}

} // namespace

Command addCaptureCommand(CLI::App &app, int &argc, char **argv) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand(
      "capture", "Save the shaders that a Vulkan program creates, or replace them");
  CLI::Option *early = parser->add_option("PROGRAM", "The program and its arguments, after --")
                           ->expected(0, -1)
                           ->allow_extra_args();
  if (char **end = argv + argc, **mark = std::find(argv, end, std::string_view("--"));
      mark != end && argv[1] == parser->get_name()) {
    arguments->program.assign(mark + 1, end);
    argc = static_cast<int>(mark - argv);
  }
  CLI::Option *output =
      parser->add_option("-o,--output", arguments->output, "The folder to add its modules to")
          ->type_name("DIR");
  parser
      ->add_option("--replace", arguments->replacements,
                   "Run it with this folder's modules in place of its own")
      ->type_name("DIR")
      ->excludes(output);
  parser->add_flag("--strict", arguments->strict, "Exit with 3 if a shader was missed");
  parser->footer(
      "Exit status: that of the program; 3 if that is 0 and --replace replaced nothing.\n\n"
      "Example:\n  spv-roundtrip capture -o captured -- ./app\n"
      "  spv-roundtrip captured --passes cse --emit-spirv passed\n"
      "  spv-roundtrip capture --replace passed -- ./app");
  return {parser, [arguments, early]() -> int {
            if (arguments->program.empty() || early->count() > 0)
              return fail({ErrorKind::Usage,
                           "error: name the program after --, as in 'capture -o DIR -- ./app'"});
            if (arguments->output.empty() && arguments->replacements.empty())
              return fail({ErrorKind::Usage, "error: capture needs -o DIR or --replace DIR"});
            Result<int> status = arguments->output.empty() ? replace(*arguments) : save(*arguments);
            return status ? *status : fail(status.error());
          }};
}

} // namespace spvrt::tool

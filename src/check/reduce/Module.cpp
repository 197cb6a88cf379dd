// spirv-reduce proposes modules. Its test is a script that only hands each over to this process,
// through the socket that is its standard input, so the worker and its device stay alive.

#include "check/reduce/Shrink.h"

#include "check/reduce/Edits.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Prefix.h"
#include "support/Process.h"

#include <sys/socket.h>
#include <unistd.h>

namespace spvrt::reduce {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAsk = "echo \"$1\" >&0 && read -r answer && exit \"$answer\"\n";
/// spirv-reduce does not quote what it gives the shell, so it gets relative paths. Its own rules
/// for layouts are not those of the shader, which each try checks.
constexpr std::string_view kStart =
    R"(cd "$0" && PATH=${1:+$1/bin:}$PATH && exec spirv-reduce --skip-block-layout )"
    R"(--step-limit=1000000 start.spv -o end.spv -- /bin/sh ask.sh)";

/// The next file to try. Nothing once spirv-reduce has ended, or the reduction is over.
std::optional<std::string> awaitQuestion(const Process &reducer, const Oracle &oracle) {
  std::string name;
  for (char letter = 0; letter != '\n'; name += letter) {
    while (!oracle.isOver() && !reducer.channel().isReadyWithin(0.05)) {
    }
    if (oracle.isOver() || read(reducer.channel().descriptor(), &letter, 1) != 1)
      return std::nullopt;
  }
  name.pop_back();
  return name;
}

class Reducer {
public:
  Reducer(Oracle &oracle, Candidate &best, Tidying tidying, fs::path folder)
      : oracle(oracle), best(best), tidying(tidying), folder(std::move(folder)) {}

  Result<> run() {
    SPVRT_TRY(writeFile(folder / "ask.sh", kAsk));
    for (size_t before = SIZE_MAX; size() < before && !oracle.isOver();) {
      before = size();
      editInParts();
      SPVRT_TRY(runOnce());
      shrinkWorkgroups();
    }
    return {};
  }

private:
  size_t size() const { return oracle.progress.now; }

  bool offer(WordSpan given) {
    Words words = tidy(Traced(Words(given.begin(), given.end())), tidying).words;
    Candidate candidate = best;
    candidate.bytes = asBytes(words);
    size_t count = countInstructions(words);
    if (candidate.bytes != best.bytes && (count > size() || !oracle.keepsFailure(candidate)))
      return false;
    best = std::move(candidate);
    oracle.progress.now = count;
    return true;
  }

  /// A driver is slow on large modules, so the edits that can take much with them come first.
  void editInParts() {
    Traced module(*wordsFromBytes(best.bytes));
    std::vector<Edit> edits = findEdits(module);
    offerByKind(edits, [&](size_t begin, size_t end) {
      if (oracle.isOver())
        return true;
      Traced next = tidy(applyEdits(module, std::span(edits).subspan(begin, end - begin)), tidying);
      if (next.codeSize() >= module.codeSize())
        return true;
      if (!offer(next.words))
        return false;
      module = std::move(next);
      return true;
    });
  }

  void shrinkWorkgroups() {
    for (std::string before; before != best.bytes;) {
      before = best.bytes;
      for (const Words &smaller : withSmallerWorkgroups(*wordsFromBytes(before)))
        if (offer(smaller))
          break;
    }
  }

  /// It ends early once much of spirv-reduce's module is code that tidying removes.
  Result<> runOnce() {
    SPVRT_TRY(writeFile(folder / "start.spv", best.bytes));
    Result<Process> reducer =
        Process::start("/bin/sh", {"-c", std::string(kStart), folder, dependencyPrefix()});
    if (!reducer)
      return reducer.error();
    bool hasAsked = false;
    while (std::optional<std::string> name = awaitQuestion(*reducer, oracle)) {
      hasAsked = true;
      Result<std::string> bytes = readFile(folder / *name);
      Result<Words> words = bytes ? wordsFromBytes(*bytes) : bytes.error();
      std::error_code ignored;
      fs::remove(folder / *name, ignored);
      bool isKept = words && offer(*words);
      if (isKept && 2 * size() < countInstructions(*words))
        break;
      send(reducer->channel().descriptor(), isKept ? "0\n" : "1\n", 2, MSG_NOSIGNAL);
    }
    if (hasAsked || oracle.isOver())
      return {};
    std::string ending = reducer->stop();
    return Error{ErrorKind::System,
                 formatted("spirv-reduce ended with {}: {}", ending, reducer->lastOutput())};
  }

  Oracle &oracle;
  Candidate &best;
  Tidying tidying;
  fs::path folder;
};

} // namespace

Result<> shrinkModule(Oracle &oracle, Candidate &best, Tidying tidying) {
  Result<TemporaryFolder> folder = TemporaryFolder::create();
  return folder ? Reducer(oracle, best, tidying, folder->path()).run() : folder.error();
}

} // namespace spvrt::reduce

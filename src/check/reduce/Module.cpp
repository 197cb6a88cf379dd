// spirv-reduce proposes modules. Its test is a script that only hands each over to this process,
// through the socket that is its standard input, so the worker and its device stay alive.

#include "check/reduce/Shrink.h"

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
      if (tidying.removesDead)
        cutGreedily();
      SPVRT_TRY(runOnce());
      shrinkWorkgroups();
    }
    return {};
  }

private:
  size_t size() const { return oracle.progress.now; }

  bool offer(WordSpan given) {
    Words words = tidy(given, tidying);
    Candidate candidate = best;
    candidate.bytes = asBytes(words);
    size_t count = countInstructions(words);
    if (candidate.bytes != best.bytes && (count > size() || !oracle.keepsFailure(candidate)))
      return false;
    best = std::move(candidate);
    oracle.progress.now = count;
    return true;
  }

  /// A driver is slow on large modules, so the single cuts that take most with them come first.
  void cutGreedily() {
    constexpr size_t kMostWeighed = 500, kLeastShare = 16;
    const Words base = *wordsFromBytes(best.bytes);
    std::vector<size_t> all = findCuts(base), taken;
    auto sizeWith = [&](size_t more) {
      taken.push_back(more);
      return countInstructions(tidy(cut(base, taken), tidying));
    };
    std::multimap<size_t, size_t> bySize;
    for (size_t at = 0; at < all.size() && !oracle.isOver(); at += 1 + all.size() / kMostWeighed) {
      bySize.emplace(sizeWith(all[at]), all[at]);
      taken.clear();
    }
    for (auto [alone, instruction] : bySize) {
      if (oracle.isOver())
        return;
      if (size_t left = sizeWith(instruction);
          left == 0 || left + size() / kLeastShare >= size() || !offer(cut(base, taken)))
        taken.pop_back();
    }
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

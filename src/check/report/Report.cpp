#include "check/report/Describe.h"

#include "model/contract/Contract.h"

#include <algorithm>
#include <cctype>

namespace spvrt::report {

namespace {

bool isSettling(const Check *proof) {
  return proof && proof->status == Status::Pass && proof->verdict && proof->verdict->proof &&
         proof->verdict->proof->settles;
}

/// Whether a run has merely shown too little. One that has shown a difference or a fault of the
/// driver, or that misses the coverage that the user demands, says more than that.
bool lacksEvidence(const Check &run) {
  constexpr std::array kKinds{Kind::NoOutput,   Kind::NothingWritten, Kind::FewCleanLaunches,
                              Kind::DoesNotEnd, Kind::LoopsCutShort,  Kind::NotRepeatable,
                              Kind::TimedOut,   Kind::OutOfMemory};
  return run.status == Status::Skipped ||
         (run.status == Status::Inconclusive && std::ranges::count(kKinds, run.kind) > 0 &&
          !(run.verdict && run.verdict->difference));
}

} // namespace

std::string shellWord(const std::string &word) {
  auto isPlain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("_+,-./:=@").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, isPlain))
    return word;
  std::string result = "'";
  for (char c : word)
    result += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return result + "'";
}

const Check *Shader::find(std::string_view name) const {
  auto found = std::ranges::find(checks, name, &Check::name);
  return found == checks.end() ? nullptr : &*found;
}

Status Shader::status() const {
  std::optional<Status> worst;
  for (const Check &check : checks)
    if (check.status != Status::Skipped && (!worst || isWorse(check.status, *worst)))
      worst = check.status;
  return worst.value_or(Status::Skipped);
}

const Check *Shader::findUnsettled() const {
  const Check *run = find("run");
  const Check *simulation = find("simulation");
  bool isSettled = isSettling(find("proof")) || (simulation && simulation->status == Status::Pass);
  // The proof has allowed for what the original leaves undefined.
  bool differsWhereUndefined = run && isSettling(find("proof")) &&
                               run->kind == Kind::UndefinedResult &&
                               run->status == Status::Inconclusive;
  const Check *excused =
      run && isSettled && (lacksEvidence(*run) || differsWhereUndefined) ? run : nullptr;
  auto findOpen = [&](std::initializer_list<std::string_view> names) -> const Check * {
    for (const Check &check : checks)
      if (check.status != Status::Pass && check.kind != Kind::NoShader &&
          check.kind != Kind::InvalidForVulkan && &check != excused &&
          std::ranges::count(names, check.name) > 0)
        return &check;
    return nullptr;
  };
  const Check *mlir = find("mlir");
  if (!mlir)
    return findOpen({"input", "structure", "run", "interface"});
  if (const Check *open = findOpen({"input", "mlir"}); open || mlir->kind == Kind::NoShader)
    return open;
  if (mlir->verdict && mlir->verdict->isSameProgram)
    return nullptr;
  // Only a changed program has an `interface` check.
  return find("interface") ? findOpen({"run", "interface"}) : findOpen({"structure"});
}

/// The arguments for the clauses of an assumption that have no unused name.
static std::string assumeWhatFits(const std::string &assumption,
                                  const std::vector<std::string> &unused) {
  Result<model::Contract> contract = model::Contract::parse({&assumption, 1});
  std::string arguments;
  for (const model::Contract::Clause &clause :
       contract ? contract->clauses : std::vector<model::Contract::Clause>())
    if (std::ranges::none_of(clause.names, [&](uint32_t name) {
          return std::ranges::count(unused, "--assume " + contract->names[name].spelling()) != 0;
        }))
      arguments += " --assume " + shellWord(clause.text);
  return arguments;
}

std::string repeatCommand(const Report &report, const Shader &shader) {
  std::string command =
      "spv-roundtrip" + (report.command.empty() ? "" : " " + shellWord(report.command));
  // The common options come last, since they count for more.
  std::vector<std::string> words = shader.arguments;
  size_t files = std::min<size_t>(words.size(), report.command.empty() ? 1 : 2);
  words.insert(words.end() - static_cast<ptrdiff_t>(files), report.options.begin(),
               report.options.end());
  for (size_t at = 0; at < words.size(); ++at) {
    std::string given = at + 1 < words.size()
                            ? words[at] + " " + words[at + 1].substr(0, words[at + 1].find('='))
                            : "";
    // For one shader alone, what it has no place for would be an error.
    if (shader.unusedOverrides && words[at] == "--assume" && at + 1 < words.size())
      command += assumeWhatFits(words[++at], *shader.unusedOverrides);
    else if (shader.unusedOverrides && std::ranges::count(*shader.unusedOverrides, given) > 0)
      ++at;
    else
      command += " " + shellWord(words[at]);
  }
  if (files != 0)
    return command;
  // `./` keeps a bare name from being read as an option or a subcommand.
  bool isAmbiguous = shader.path != "-" && (shader.path.starts_with('-') ||
                                            shader.path.find_first_of("./") == std::string::npos);
  return command + " " + shellWord(isAmbiguous ? "./" + shader.path : shader.path);
}

} // namespace spvrt::report

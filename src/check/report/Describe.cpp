#include "check/report/Describe.h"

#include "check/report/Lines.h"
#include "check/report/VerdictJson.h"
#include "run/judge/Differences.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <cctype>

namespace spvrt::report {
namespace {

bool isWordCharacter(unsigned char c) { return std::isalnum(c) || c == '_'; }

/// A message without its place, ids and numbers. `namesStep` says that it may open with what
/// failed.
std::string generalize(std::string_view message, bool namesStep) {
  auto [place, text] = splitDiagnostic(message);
  std::string cause;
  if (size_t lead = place.find(": "); namesStep && lead != std::string_view::npos)
    cause = place.substr(0, lead + 2);
  // Words that start with a digit or `%` are numbers and ids, unlike `vec4` or `vulkan1.1`.
  for (size_t i = 0; i < text.size();) {
    size_t end = i + 1;
    bool isName = text[i] == '%' || (text[i] == '_' && i + 1 < text.size());
    if (isName || isWordCharacter(text[i]))
      while (end < text.size() && (isWordCharacter(text[end]) || text[end] == '.'))
        ++end;
    std::string_view token = text.substr(i, end - i);
    bool isDimension = token.size() > 1 && token[1] == 'D'; // Such as `2D` and `1DArray`.
    if (isName || (std::isdigit(static_cast<unsigned char>(text[i])) && !isDimension))
      cause += 'N';
    else
      cause += token;
    i = end;
  }
  return cause;
}

/// Where a run differs, and by how much, is the shader's own matter, so these go by their kind.
std::string causeOf(const Verdict &verdict) {
  const std::optional<run::Difference> &difference = verdict.difference;
  switch (verdict.kind) {
  case Kind::BitsDiffer:
    return difference && difference->wordsDiffering == difference->wordsDifferingInNanBits
               ? "only the bits of NaNs differ"
               : "an output differs";
  case Kind::RoundingDiffers:
    return verdict.failed() ? "outputs differ only by rounding; see --allow-rounding"
                            : "rounding would hide a real difference";
  case Kind::ProvedButDiffers:
    return "the versions are proved equal, and differ on the device";
  case Kind::DriverRounding:
    return "floats differ as Vulkan allows";
  case Kind::OutOfBounds:
    return "the second version alone goes out of bounds";
  case Kind::Race:
    return "invocations race";
  case Kind::DoesNotEnd:
    return "its loops do not end";
  case Kind::FewCleanLaunches:
    return "too few launches are clean";
  case Kind::SingleInvocation:
    return "only a single invocation could be run";
  case Kind::NoFiniteValues:
    return "no finite values were compared";
  case Kind::UndefinedResult:
    return difference ? "an output depends on the order of invocations, or on an undefined value"
                      : generalize(verdict.reason, true);
  case Kind::NotRepeatable:
    return "the original does not repeat";
  case Kind::ExpectationMissed:
    return "only the round trip's result misses an expectation";
  case Kind::OriginalMissesExpectation:
    return "the original already misses an expectation";
  default:
    return generalize(verdict.reason, !isDiagnostic(verdict.kind));
  }
}

/// The launch on which a run differed, as the arguments that repeat it.
std::string launchOf(const Verdict &verdict) {
  const std::optional<run::Difference> &difference = verdict.difference;
  if (difference && !difference->fill.empty() && verdict.repeatOptions.empty())
    return formatted(" (--seed {}, fill '{}')", difference->seed, difference->fill);
  std::string words;
  for (const std::string &word : verdict.repeatOptions)
    words += (words.empty() ? "" : " ") + shellWord(word);
  return words.empty() ? "" : formatted(" ({})", words);
}

/// The line that a doubt is about, in the second version if it has one.
std::string placeOf(const Verdict &verdict) {
  if (verdict.lines.empty() ||
      (verdict.kind != Kind::ChangedCodeNotRun && verdict.kind != Kind::RacesNotSought &&
       verdict.kind != Kind::SingleInvocation && verdict.kind != Kind::NoFiniteValues))
    return "";
  auto line = std::ranges::find_if(verdict.lines, &SourceLine::isInSecondVersion);
  return ", at " + (line == verdict.lines.end() ? verdict.lines.front() : *line).place();
}

/// What was found to be at fault, as the end of a sentence.
std::string blameOf(const Verdict &verdict) {
  if (const std::optional<run::WrongPass> &pass = verdict.wrongPass)
    return pass->number == 0 ? "; it goes wrong without any pass too"
                             : formatted("; it first goes wrong after '{}', pass {} of {}",
                                         pass->name, pass->number, pass->count);
  constexpr std::array kRemarks{
      "; the original's own GLSL could not be compared",
      "; the original's own GLSL passes, so the trip through MLIR is the cause",
      "; the original module fails the same way, so the trip through GLSL is the cause",
      "; the original's own GLSL fails too, but otherwise"};
  return verdict.originalGlsl ? kRemarks[static_cast<size_t>(*verdict.originalGlsl)] : "";
}

std::string summaryOfPasses(const Verdict &verdict) {
  const auto &[changed, guards] = *verdict.passEffects;
  std::string text = !verdict.passed() ? ""
                     : changed         ? "the passes changed the module"
                                       : "the passes changed nothing";
  std::string separator = text.empty() ? "guards: " : "; guards: ";
  for (const std::string &guard : guards)
    text += std::exchange(separator, ", ") + guard;
  return text;
}

std::string summaryOfProof(const ProofScope &proof) {
  std::string text =
      proof.hasOutput ? "" : "the shader has no output, so there is nothing to prove";
  std::string separator = text.empty() ? "assumes: " : "; assumes: ";
  for (const std::string &assumption : proof.assumptions)
    text += std::exchange(separator, "; ") + assumption;
  return text;
}

} // namespace

Check describe(std::string name, Verdict verdict) {
  verdict.lines = explainingLines(verdict);
  std::string_view head = firstLine(verdict.reason);
  std::string blame = blameOf(verdict);
  const std::optional<run::Difference> &other = verdict.originalDifference;
  return {.name = std::move(name),
          .status = verdict.status,
          .kind = verdict.kind,
          .reason = formatted("{}{}{}{}{}{}{}", head, placeOf(verdict), launchOf(verdict), blame,
                              other ? ": " + run::explain(*other) : "",
                              verdict.advice.empty() ? "" : "; " + verdict.advice,
                              verdict.reason.substr(head.size())),
          .cause = verdict.passed() ? "" : causeOf(verdict) + blame,
          .summary = summary(verdict),
          .notes = verdict.evidence.notes,
          .verdict = hasDetails(verdict) ? std::make_shared<Verdict>(verdict) : nullptr,
          .ran = verdict.evidence.fills != 0,
          .isThin = verdict.passed() && verdict.evidence.isThin(),
          .isTransient = verdict.kind == Kind::TimedOut || verdict.kind == Kind::Killed ||
                         (verdict.kind == Kind::Crashed && !verdict.failed()) ||
                         verdict.evidence.wasDisturbed,
          .isUnchanged = verdict.passed() && verdict.passEffects && !verdict.passEffects->changed};
}

bool repeatsRun(const Shader &shader, const Check &check) {
  const Check *run = shader.find("run");
  return check.name == "simulation" && check.failed(true) && run && run->status == check.status &&
         run->kind == check.kind;
}

void addRemarks(Check &check, const Input &input) {
  check.summary = input.note;
  check.notes = input.warnings;
}

std::string causeOf(const Check &check) {
  return check.cause.empty() ? generalize(check.reason, check.name != "input") : check.cause;
}

std::string summary(const Verdict &verdict) {
  if (verdict.passEffects)
    return summaryOfPasses(verdict);
  if (verdict.proof)
    return summaryOfProof(*verdict.proof);
  const run::Evidence &evidence = verdict.evidence;
  if (evidence.fills == 0)
    return verdict.passed() && !evidence.notes.empty() ? evidence.notes.front() : "";
  std::string text = counted(evidence.wordsWritten, "word") + " written, ";
  if (evidence.blocksTotal)
    text +=
        formatted("{} of {}, ", evidence.blocksExecuted, counted(evidence.blocksTotal, "block"));
  if (evidence.secondBlocksTotal)
    text += formatted("{} of {} in the second version, ", evidence.secondBlocksExecuted,
                      evidence.secondBlocksTotal);
  if (uint32_t missed = evidence.changedBlocksTotal - evidence.changedBlocksExecuted;
      missed != 0 && !verdict.failed())
    text += formatted("{} untested, ", counted(missed, "changed block"));
  text += evidence.launches == evidence.fills && evidence.secondBlocksTotal == 0
              ? counted(evidence.fills, "fill")
              : formatted("{} of {} launches clean", evidence.fills, evidence.launches);
  for (const uint32_t &size : evidence.subgroupSizes)
    text +=
        formatted("{}{}", &size == evidence.subgroupSizes.data() ? ", subgroups of " : "/", size);
  return evidence.notes.empty() ? text : text + ", " + counted(evidence.notes.size(), "note");
}

} // namespace spvrt::report

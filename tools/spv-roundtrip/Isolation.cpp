#include "Isolation.h"

#include "Manifest.h"
#include "Options.h"
#include "RunOptions.h"
#include "check/capture/Fossilize.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

namespace spvrt::tool {

void Isolated::begin(std::string_view step, bool isTimed) const {
  announce(path + ": error: " + std::string(step), isTimed);
}

Result<Input> Isolated::load(const std::string &file, RoundTripOptions &options) {
  path = file;
  Outputs outputs;
  SPVRT_TRY(outputs.add(output, "-o"));
  SPVRT_TRY(outputs.spare(file));
  begin("reading the file", false);
  ReadLog log;
  corpus::Entry entry{{file}};
  if (bool isManifest = corpus::isManifest(file); isManifest || capture::isArchive(file)) {
    Result<corpus::Entries> entries = corpus::discover({&file, 1}, searchOf(options, command));
    if (!entries)
      return entries.error();
    entry = (*entries)[0];
    if (entries->size() != 1)
      return Error{ErrorKind::Usage,
                   formatted("{}: error: this command takes one shader, and the {} lists {}; {}",
                             file, isManifest ? "manifest" : "archive", entries->size(),
                             isManifest ? "-D chooses among permutations"
                                        : "choose one such as --module " + entry.module)};
    path = entry.path;
    options = entry.optionsOver(options);
    read.merge(entry.dependencies);
    SPVRT_TRY(outputs.spare(path));
  }
  options.run.entryPoint = options.input.entryPoint;
  options.input.onActivity = [this](std::string_view step) { begin(step); };
  Result<std::string> bytes = entry.read();
  Result<Input> input = bytes ? parseInput(*bytes, path, options.input) : bytes.error();
  if (input)
    std::ranges::for_each(input->warnings, warn);
  if (input && !input->violation.empty()) {
    auto [place, text] = splitDiagnostic(input->violation);
    warn(formatted("{}: warning: {}", place, text));
  }
  read.merge(log.files);
  SPVRT_TRY(spareRead(outputs));
  return input;
}

Result<> Isolated::spareRead(const Outputs &outputs) const {
  SPVRT_TRY(outputs.spareAll(read));
  return outputs.spareAll(filesOfOptions());
}

int Isolated::write(std::string_view bytes) const {
  begin("writing the output", false);
  Result<> written = writeFile(output, bytes);
  return written ? ExitSuccess : fail(written.error());
}

int runIsolated(const Limits &limits, const std::string &output, const CLI::App &command,
                const std::function<int(Isolated &)> &work) {
  auto ending = isolate(limits, [&](const Announce &announce) {
    Isolated process(announce, limits, output, command);
    return flushOutput(work(process));
  });
  if (!ending)
    return fail(ending.error());
  const auto *verdict = std::get_if<Verdict>(&*ending);
  if (!verdict)
    return std::get<int>(*ending);
  fail({ErrorKind::InvalidInput, verdict->reason});
  return verdict->failed() ? ExitFailed : ExitUndecided;
}

Command isolated(CLI::App *parser, const std::string *output, std::function<int(Isolated &)> work,
                 const double *timeoutSeconds) {
  auto limits = std::make_shared<Limits>();
  if (!timeoutSeconds)
    addTimeoutOption(*parser, limits->timeoutSeconds)->group("Limits");
  addMemoryOption(*parser, limits->memoryMiB)->group("Limits");
  return {parser, [=, work = std::move(work)]() -> int {
            if (timeoutSeconds)
              limits->timeoutSeconds = *timeoutSeconds;
            return runIsolated(*limits, output ? *output : "", *parser, work);
          }};
}

} // namespace spvrt::tool

#include "Isolation.h"

#include "Options.h"
#include "check/report/Terminal.h"
#include "support/Files.h"

#include <iostream>

namespace spvrt::tool {

void Isolated::begin(std::string_view step, bool isTimed) const {
  announce(path + ": error: " + std::string(step), isTimed);
}

Result<Input> Isolated::load(const std::string &file, InputOptions options) {
  path = file;
  Outputs outputs;
  SPVRT_TRY(outputs.add(output, "-o"));
  SPVRT_TRY(outputs.spare(file));
  options.onActivity = [this](std::string_view step) { begin(step); };
  begin("reading the file", false);
  ReadLog log;
  Result<Input> input = loadInput(file, options);
  if (input)
    for (const std::string &warning : input->warnings)
      std::cerr << report::printable(warning) << "\n";
  SPVRT_TRY(outputs.spareAll(log.files));
  SPVRT_TRY(outputs.spareAll(filesOfOptions()));
  return input;
}

int Isolated::write(std::string_view bytes) const {
  begin("writing the output", false);
  Result<> written = writeFile(output, bytes);
  return written ? ExitSuccess : fail(written.error());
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
            auto ending = isolate(*limits, [&](const Announce &announce) {
              Isolated process(announce, *limits, output ? *output : "");
              return flushOutput(work(process));
            });
            if (!ending)
              return fail(ending.error());
            const auto *verdict = std::get_if<Verdict>(&*ending);
            if (!verdict)
              return std::get<int>(*ending);
            fail({ErrorKind::InvalidInput, verdict->reason});
            return verdict->failed() ? ExitFailed : ExitUndecided;
          }};
}

} // namespace spvrt::tool

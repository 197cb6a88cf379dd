// Damaged reports and expectation files through their readers, and what is read through all
// writers.

#include "JsonMutator.h"

#include "check/corpus/Expectations.h"
#include "check/corpus/Merge.h"
#include "check/report/Formats.h"
#include "check/report/Resume.h"
#include "check/report/Terminal.h"
#include "support/Files.h"
#include "support/Text.h"

using namespace spvrt;

SPVRT_FUZZ_MUTATOR {
  fuzz::Random random(seed);
  std::string_view text = fuzz::asText(data, size);
  fuzz::Json json = fuzz::Json::parse(jsonNestsDeeperThan(text, 64) ? "" : text, nullptr, false);
  if (json.is_discarded() || random.oneIn(4))
    return LLVMFuzzerMutate(data, size, maxSize);
  fuzz::mutate(json, random);
  return fuzz::store(json.dump(), data, maxSize);
}

SPVRT_FUZZ_TARGET {
  static Result<TemporaryFolder> folder = TemporaryFolder::create();
  std::string file = folder->path() / "input";
  (void)writeFile(file, fuzz::asText(data, size));
  if (Result<corpus::Expectations> known = corpus::Expectations::read(file)) {
    report::Shader shader{.path = "a.comp", .checks = {{"run"}}};
    known->mark(shader);
  }
  Result<report::Report> report = report::readReport(file);
  if (!report)
    return 0;
  (void)corpus::merge({&file, 1});
  (void)report::EarlierRun::read(file, *report, [] { return "a device"; });
  (void)report::toSummary(*report, {});
  (void)report::toJunit(*report);
  (void)report::toSarif(*report);
  (void)report::toLcov(*report);
  (void)report::toHtml(*report);
  for (const report::Shader &shader : report->shaders)
    (void)report::toText(shader, {.everyCheck = true});
  if (!report::reportFromJson(report::toJson(*report))) // What was read can be stored again.
    std::abort();
  return 0;
}

// `input`: the file compiles or assembles, and spirv-val accepts it.

#include "check/checks/Walk.h"
#include "check/input/Read.h"
#include "support/Files.h"
#include "support/Text.h"

namespace spvrt {

Result<Verdict> checkInput(Walk &walk) {
  const Job &job = walk.job;
  InputOptions options = walk.options.input;
  options.waivesVulkanRules = true;
  options.onActivity = walk.announcer();
  options.onActivity("reading the file");
  Result<std::string> bytes = job.bytes ? *job.bytes : readInput(job.path);
  if (!bytes)
    return failureOf(bytes.error(), Kind::InvalidInput);
  walk.digest = digestOf(*bytes);
  ReadLog log;
  Verdict verdict = walk.subject->load(*bytes, options);
  walk.dependencies = std::move(log.files);
  if (verdict.failed() && verdict.kind != Kind::InvalidForVulkan &&
      (job.details != Details::Never || !job.keep.empty()))
    walk.subject->loadInvalid(*bytes, options);
  return verdict;
}

} // namespace spvrt

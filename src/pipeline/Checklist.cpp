#include "pipeline/Checklist.h"

#include "support/Files.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt {

using report::Check;

Checklist::Checklist(const Job &job, const RoundTripOptions &options, run::Session &session,
                     const std::function<void(const Step &)> &onStep)
    : job(job), options(options), session(session), transforms(timedTransforms(options)),
      onStep(onStep) {
  shader.path = job.path;
}

Check Checklist::make(const std::string &name, const std::string &obstacle,
                      const std::function<Check()> &check) {
  auto settled = std::ranges::find(job.settled, name, &Check::name);
  current = name;
  Check result = settled != job.settled.end() ? *settled
                 : obstacle.empty()           ? check()
                                              : Check{"", Status::Skipped, obstacle};
  result.name = name;
  return shader.checks.emplace_back(std::move(result));
}

std::string Checklist::unlessPassed(std::initializer_list<std::string_view> names) const {
  for (std::string_view name : names)
    if (shader.find(name)->status != Status::Pass)
      return "the " + std::string(name) + " check did not pass";
  return "";
}

std::string Checklist::unlessRun(const std::string &otherwise) const {
  return options.noRun ? "--no-run was given" : otherwise;
}

std::string Checklist::unlessGlsl(const std::string &otherwise) const {
  return options.noGlsl ? "--no-glsl was given" : otherwise;
}

OnActivity Checklist::announcer(const std::string &failure) const {
  return [this, failure](std::string_view activity) {
    if (onStep)
      onStep({current, std::string(activity), failure});
  };
}

Check Checklist::failure(const Error &error) {
  shader.usageError |= error.kind == ErrorKind::Usage || error.kind == ErrorKind::System;
  return {"", Status::Fail, error.message};
}

Result<std::string> Checklist::readInput() {
  announcer()("reading the file");
  Result<std::string> bytes = job.bytes ? *job.bytes : readFile(job.path);
  if (bytes)
    shader.digest = digestOf(*bytes);
  return bytes;
}

void Checklist::blamePass(Check &check, const std::function<bool(const Transforms &)> &goesRight) {
  if (check.status != Status::Fail || !transforms.passes || shader.usageError || fatal)
    return;
  std::string finding = findFirstWrongPass(transforms, goesRight);
  check.reason.insert(std::min(check.reason.find('\n'), check.reason.size()), "; " + finding);
}

bool Checklist::wantsStages() const {
  if (job.details != Details::IfFailed)
    return job.details != Details::Never;
  return std::ranges::any_of(shader.checks, [](const Check &check) { return check.failed(true); });
}

} // namespace spvrt

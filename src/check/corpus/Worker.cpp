#include "check/corpus/Worker.h"

#include "check/report/VerdictJson.h"
#include "run/plan/OptionTable.h"
#include "support/Channel.h"

namespace spvrt {

namespace run {
// NOLINTBEGIN(readability-identifier-naming): the library's names
void to_json(nlohmann::json &json, const std::shared_ptr<const Verdict> &verdict) {
  if (!verdict)
    return;
  report::Json fields{
      {"status", verdict->status}, {"kind", verdict->kind}, {"reason", verdict->reason}};
  report::writeDetails(*verdict, fields);
  json = fields;
}
void from_json(const nlohmann::json &json, std::shared_ptr<const Verdict> &verdict) {
  if (json.is_null())
    return;
  Verdict own{json.at("status"), json.at("kind"), json.at("reason")};
  report::readDetails(json, own);
  verdict = std::make_shared<Verdict>(std::move(own));
}
// NOLINTEND(readability-identifier-naming)
} // namespace run

namespace report {
SPVRT_FIELDS(Check, name, status, reason, summary, verdict, kind, cause, notes, ran, isThin,
             isTransient, isUnchanged)
SPVRT_FIELDS(Stage, title, mediaType, content, isFinalGlsl, file)
SPVRT_FIELDS(Shader, path, digest, targetEnv, checks, stages, usageError, dependencies,
             unusedOverrides, lacksName, mishap, shaderStages)
} // namespace report

// NOLINTBEGIN(readability-identifier-naming): the library's names
void to_json(nlohmann::json &json, const TargetEnv &env) { json = env.name; }
void from_json(const nlohmann::json &json, TargetEnv &env) {
  env = *parseTargetEnv(json.get<std::string>());
}
// NOLINTEND(readability-identifier-naming)

SPVRT_FIELDS(InputOptions, env, stage, entryPoint, includeDirs, defines, scalarBlockLayout,
             validate, kind, preamble, compilers, module)
SPVRT_FIELDS(PassOptions, command, plugins, timeout, guards)
SPVRT_FIELDS(Transforms, passes, passOptions, viaScf, scfPasses)
SPVRT_FIELDS(RoundTripOptions, input, run, transforms, cpuPath, noRun, noGlsl, required)
SPVRT_FIELDS(Error, kind, message)
SPVRT_FIELDS(Job, path, bytes, keep, details, settled, against, againstBytes, purpose, options,
             againstInput, lines, solver, emit)
SPVRT_FIELDS(Step, check, activity, failure, failureKind, phase, launches)

namespace corpus {

struct Setup {
  RoundTripOptions options;
  uint32_t mailbox = 0;
};
SPVRT_FIELDS(Setup, options, mailbox)

/// Holds a shader or an error.
struct Reply {
  std::optional<report::Shader> shader;
  std::optional<Error> error;
  /// The places of the checks that are left out, in ascending order.
  std::vector<uint32_t> repeated;
};
SPVRT_FIELDS(Reply, shader, error, repeated)
SPVRT_FIELDS(Progress, jobsBefore, step)

static Reply replyWith(report::Shader shader, std::vector<report::Check> &lastChecks) {
  Reply reply;
  std::vector<report::Check> all = std::exchange(shader.checks, {});
  for (uint32_t index = 0; index < all.size(); ++index)
    if (index < lastChecks.size() && all[index] == lastChecks[index])
      reply.repeated.push_back(index);
    else
      shader.checks.push_back(all[index]);
  lastChecks = std::move(all);
  reply.shader = std::move(shader);
  return reply;
}

std::string encodeSetup(const RoundTripOptions &options, const Mailbox &steps) {
  return codec::encode(Setup{options, static_cast<uint32_t>(steps.id())});
}

std::string encodeJob(const Job &job) { return codec::encode(job); }

Result<Progress> decodeProgress(std::string_view message) {
  return codec::decode<Progress>(message);
}

Result<report::Shader> decodeReply(std::string_view message,
                                   std::vector<report::Check> &lastChecks) {
  Result<Reply> reply = codec::decode<Reply>(message);
  if (!reply || !reply->shader)
    return reply ? reply->error.value_or(Error()) : reply.error();
  std::vector<report::Check> &checks = reply->shader->checks;
  checks.reserve(checks.size() + reply->repeated.size());
  for (uint32_t index : reply->repeated) {
    if (index >= lastChecks.size() || index > checks.size())
      return Error{ErrorKind::System, "error: the reply of a worker process is garbled"};
    checks.insert(checks.begin() + index, std::move(lastChecks[index]));
  }
  lastChecks = checks;
  return std::move(*reply->shader);
}

void serveJobs() {
  Channel parent = Channel::toParent();
  Result<Setup> setup = codec::decode<Setup>(parent.receive().value_or(""));
  Result<Mailbox> steps = setup ? Mailbox::open(static_cast<int>(setup->mailbox)) : setup.error();
  if (!steps)
    return;
  run::Session session;
  uint64_t jobs = 0;
  auto onStep = [&](const Step &step) {
    Progress progress{jobs, step};
    progress.step.failure.resize(std::min(step.failure.size(), Mailbox::kLargestMessage / 2));
    steps->post(codec::encode(progress));
  };
  std::vector<report::Check> lastChecks;
  for (auto message = parent.receive(); message; message = parent.receive()) {
    Result<Job> job = codec::decode<Job>(*message);
    Result<report::Shader> shader =
        job ? roundTrip(*job, setup->options, session, onStep) : job.error();
    Reply reply =
        shader ? replyWith(std::move(*shader), lastChecks) : Reply{.error = shader.error()};
    parent.send(codec::encode(reply));
    ++jobs;
  }
}

} // namespace corpus
} // namespace spvrt

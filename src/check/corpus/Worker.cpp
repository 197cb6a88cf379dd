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

/// Holds one of the two.
struct Reply {
  std::optional<report::Shader> shader;
  std::optional<Error> error;
};
SPVRT_FIELDS(Reply, shader, error)
SPVRT_FIELDS(Progress, jobsBefore, step)

std::string encodeOptions(const RoundTripOptions &options) { return codec::encode(options); }

std::string encodeJob(const Job &job) { return codec::encode(job); }

Result<Progress> decodeProgress(std::string_view message) {
  return codec::decode<Progress>(message);
}

Result<report::Shader> decodeReply(std::string_view message) {
  Result<Reply> reply = codec::decode<Reply>(message);
  if (reply && reply->shader)
    return std::move(*reply->shader);
  return reply ? reply->error.value_or(Error()) : reply.error();
}

void serveJobs() {
  Channel parent = Channel::toParent(), steps = parent.receiveSideChannel();
  Result<RoundTripOptions> options = codec::decode<RoundTripOptions>(parent.receive().value_or(""));
  if (!options)
    return;
  run::Session session;
  uint64_t jobs = 0;
  auto onStep = [&](const Step &step) { steps.send(codec::encode(Progress{jobs, step})); };
  for (auto message = parent.receive(); message; message = parent.receive()) {
    Result<Job> job = codec::decode<Job>(*message);
    Result<report::Shader> shader = job ? roundTrip(*job, *options, session, onStep) : job.error();
    Reply reply = shader ? Reply{.shader = std::move(*shader)} : Reply{.error = shader.error()};
    parent.send(codec::encode(reply));
    ++jobs;
  }
}

} // namespace corpus
} // namespace spvrt

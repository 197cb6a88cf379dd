#include "check/corpus/Worker.h"

#include "support/Channel.h"
#include "support/Codec.h"

namespace spvrt {

namespace report {
SPVRT_FIELDS(Check, name, status, reason, summary, fields, kind, cause, notes, ran, isThin)
SPVRT_FIELDS(Stage, title, mediaType, content, isFinalGlsl)
SPVRT_FIELDS(Shader, path, digest, targetEnv, checks, stages, usageError)
} // namespace report

SPVRT_FIELDS(Error, kind, message)
SPVRT_FIELDS(Job, path, bytes, keep, details, settled, against)
SPVRT_FIELDS(Step, check, activity, failure, failureKind, phase)

namespace corpus {

SPVRT_FIELDS(Reply, step, shader, error)

std::string encodeJob(const Job &job) { return codec::encode(job); }

Reply decodeReply(std::string_view message) {
  Result<Reply> reply = codec::decode<Reply>(message);
  return reply ? std::move(*reply) : Reply{.error = reply.error()};
}

void serveJobs(const RoundTripOptions &options) {
  Channel parent = Channel::toParent();
  run::Session session;
  auto onStep = [&](const Step &step) { parent.send(codec::encode(Reply{.step = step})); };
  for (auto message = parent.receive(); message; message = parent.receive()) {
    Result<Job> job = codec::decode<Job>(*message);
    Result<report::Shader> shader = job ? roundTrip(*job, options, session, onStep) : job.error();
    Reply reply = shader ? Reply{.shader = std::move(*shader)} : Reply{.error = shader.error()};
    parent.send(codec::encode(reply));
  }
}

} // namespace corpus
} // namespace spvrt

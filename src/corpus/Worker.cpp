#include "corpus/Worker.h"

#include "report/Formats.h"
#include "support/Process.h"

namespace spvrt::corpus {
namespace {

// A message is fields that each end in a NUL, and then a last one that may hold any bytes.

std::string join(std::initializer_list<std::string_view> fields) {
  std::string message;
  for (std::string_view field : fields)
    message.append(field).push_back('\0');
  message.pop_back();
  return message;
}

std::string takeField(std::string_view &message) {
  std::string field(message.substr(0, message.find('\0')));
  message.remove_prefix(std::min(message.size(), field.size() + 1));
  return field;
}

template <typename Enum>
std::string fromEnum(Enum value) {
  return std::string(1, static_cast<char>('0' + static_cast<int>(value)));
}

template <typename Enum>
Enum takeEnum(std::string_view &message) {
  return static_cast<Enum>(takeField(message)[0] - '0');
}

Job decodeJob(std::string_view message) {
  Job job;
  job.path = takeField(message);
  job.keep = takeField(message);
  job.details = takeEnum<Details>(message);
  if (Result<report::Shader> earlier = report::shaderFromJson(takeField(message)))
    job.settled = std::move(earlier->checks);
  if (takeEnum<bool>(message))
    job.bytes = message;
  return job;
}

} // namespace

std::string encodeJob(const Job &job) {
  return join({job.path, job.keep, fromEnum(job.details),
               report::toJson(report::Shader{.checks = job.settled}),
               fromEnum(job.bytes.has_value()), job.bytes.value_or("")});
}

Reply decodeReply(std::string_view message) {
  std::string kind = takeField(message);
  if (kind == "step")
    return Step{takeField(message), takeField(message), std::string(message)};
  if (kind == "error")
    return Error{takeEnum<ErrorKind>(message), std::string(message)};
  Result<report::Shader> shader = report::shaderFromJson(message);
  return shader ? Reply(std::move(*shader)) : Reply(shader.error());
}

void serveJobs(const RoundTripOptions &options) {
  Channel parent = Channel::toParent();
  run::Session session;
  auto onStep = [&](const Step &step) {
    parent.send(join({"step", step.check, step.activity, step.failure}));
  };
  for (auto message = parent.receive(); message.index() == 0; message = parent.receive()) {
    Result<report::Shader> shader =
        roundTrip(decodeJob(std::get<0>(message)), options, session, onStep);
    parent.send(shader ? join({"shader", report::toJson(*shader)})
                       : join({"error", fromEnum(shader.error().kind), shader.error().message}));
  }
}

} // namespace spvrt::corpus

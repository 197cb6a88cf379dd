#include "run/cpu/Executor.h"

#include "ir/passes/cpu/RuntimeInterface.h"
#include "support/Process.h"

#include <cstdlib>

namespace spvrt::cpu {
namespace {

using Ending = plan::Outcome::Kind;

/// The standard input that Runtime.h describes.
std::string encode(const plan::Plan &plan, uint32_t mode) {
  const plan::Pipeline &pipeline = plan.pipelines.front();
  const std::array<uint32_t, 4> &groups = plan.steps.front().arguments;
  std::string bytes;
  auto put = [&](const Words &words) { bytes += asBytes(words); };
  put({mode, groups[0], groups[1], groups[2], static_cast<uint32_t>(plan.resources.size())});
  for (const plan::Resource &resource : plan.resources) {
    put({static_cast<uint32_t>(resource.data.size())});
    bytes += plan::asText(resource.data);
  }

  Words descriptors;
  if (pipeline.pushConstants != plan::kNone)
    descriptors = {kPushConstantSet, 0, 0, pipeline.pushConstants, 0};
  for (const plan::Binding &binding : pipeline.bindings)
    for (uint32_t i = 0; i < binding.elements.size(); ++i)
      if (const plan::Descriptor &each = binding.elements[i]; each.resource != plan::kNone)
        descriptors.insert(descriptors.end(), {binding.set, binding.binding, i, each.resource,
                                               each.offset + each.dynamicOffset});
  put({static_cast<uint32_t>(descriptors.size() / 5)});
  put(descriptors);
  return bytes;
}

} // namespace

Result<> Executor::prepare(const plan::Plan &plan, const std::string &entryPoint) {
  std::string tool = currentExecutable().replace_filename("spv-roundtrip-cpu");
  std::vector<std::string> arguments{tool, path == Path::Llvm ? "llvm" : "c", entryPoint};
  for (const plan::Specialization &each : plan.pipelines.front().stages.front().specializations)
    arguments.push_back(std::to_string(each.id) + "=" + std::to_string(each.value));
  if (arguments == compiled)
    return {};
  compiled.clear();

  Result<CommandOutcome> step = Process::run(arguments, mlir, timeoutSeconds);
  if (!step)
    return step.error();
  if (step->status != 0)
    return Error{step->status == kFaultStatus ? ErrorKind::Unsupported : ErrorKind::InvalidInput,
                 step->messages};
  source = std::move(step->output);
  std::string file = folder / (path == Path::Llvm ? "cpu.ll" : "cpu.cpp");
  SPVRT_TRY(writeFile(file, source));
  command = {tool, "run", file};

  if (path == Path::Cpp) {
    command = {folder / "cpu"};
    // As with make, CXX is a command that may have options of its own.
    step = Process::run({"/bin/sh", "-c",
                         R"(TMPDIR=$0 exec ${CXX:-c++} -std=c++20 -ffp-contract=off "$@")", folder,
                         file, "-o", command.front()},
                        "", timeoutSeconds);
    if (!step)
      return step.error();
    if (step->status != 0)
      return Error{ErrorKind::InvalidInput, "the C++ compiler failed: " + step->messages};
  }
  compiled = std::move(arguments);
  return {};
}

plan::Outcome Executor::execute(const plan::Plan &plan, const plan::Program &program) {
  if (Result<> ready = prepare(plan, program.front().entryPoint); !ready)
    return {ready.error().kind == ErrorKind::Unsupported ? Ending::Unsupported : Ending::Refused,
            ready.error().message};
  return runPrepared(plan, Mode::First);
}

std::optional<Verdict> Executor::findUndefined(const plan::Plan &plan,
                                               const plan::Outcome &outcome) {
  plan::Outcome again = runPrepared(plan, Mode::Second);
  if (!again.done() || again.contents != outcome.contents)
    return Verdict::inconclusive(
        Kind::UndefinedResult,
        "the result depends on the order of invocations or on an undefined value");
  return std::nullopt;
}

std::optional<run::Footprint> Executor::measure(const plan::Launch &launch, plan::Plan plan,
                                                const std::string &entryPoint) {
  std::map<uint32_t, plan::Accessed> accessed;
  if (!prepare(plan, entryPoint) || !runPrepared(plan, Mode::Marking, &accessed).done())
    return std::nullopt;
  return run::Footprint{launch, std::move(plan), false, std::move(accessed)};
}

plan::Outcome Executor::runPrepared(const plan::Plan &plan, Mode mode,
                                    std::map<uint32_t, plan::Accessed> *accessed) {
  Result<CommandOutcome> ran =
      Process::run(command, encode(plan, static_cast<uint32_t>(mode)), timeoutSeconds);
  if (!ran)
    return {Ending::Refused, ran.error().message};
  size_t expected = 0;
  for (const plan::Resource &resource : plan.resources)
    expected += resource.data.size() + (accessed ? 4 * markWords(resource.data.size()) : 0);
  if (ran->status == kFaultStatus)
    return {Ending::Faulted, ran->messages};
  if (ran->status != 0 || ran->output.size() != expected)
    return {ran->timedOut ? Ending::TimedOut : Ending::Crashed, ran->messages};

  plan::Outcome outcome;
  std::string_view rest = ran->output;
  for (const plan::Resource &resource : plan.resources) {
    outcome.contents.push_back(
        plan::toBytes(rest.substr(0, resource.observed ? resource.data.size() : 0)));
    rest.remove_prefix(resource.data.size());
  }
  for (uint32_t index = 0; accessed && index < plan.resources.size(); ++index) {
    Words &marks = (*accessed)[index].marks;
    marks.resize(markWords(plan.resources[index].data.size()));
    rest.remove_prefix(rest.copy(reinterpret_cast<char *>(marks.data()), 4 * marks.size()));
  }
  return outcome;
}

} // namespace spvrt::cpu

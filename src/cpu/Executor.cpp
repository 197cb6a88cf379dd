#include "cpu/Executor.h"

#include "command/Command.h"
#include "cpu/Addresses.h"
#include "support/Process.h"

#include <cstdlib>

namespace spvrt::cpu {
namespace {

using Kind = plan::Outcome::Kind;

/// The standard input that cpu/Runtime.h describes.
std::string encode(const plan::Plan &plan, bool isSecond) {
  const plan::Pipeline &pipeline = plan.pipelines.front();
  const std::array<uint32_t, 4> &groups = plan.steps.front().arguments;
  std::string bytes;
  auto put = [&](const Words &words) { bytes += asBytes(words); };
  put({isSecond ? 2U : 1U, groups[0], groups[1], groups[2],
       static_cast<uint32_t>(plan.resources.size())});
  for (const plan::Resource &resource : plan.resources) {
    put({static_cast<uint32_t>(resource.data.size())});
    bytes.append(reinterpret_cast<const char *>(resource.data.data()), resource.data.size());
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

Result<> Executor::prepare(const plan::Plan &plan) {
  static_assert(addressIn(7, 8) == plan::portableAddress(7, 8));
  std::string tool = currentExecutable().replace_filename("spv-roundtrip-cpu");
  std::vector<std::string> arguments{tool, path == Path::Llvm ? "llvm" : "c", entryPoint};
  for (const plan::Specialization &each : plan.pipelines.front().stages.front().specializations)
    arguments.push_back(std::to_string(each.id) + "=" + std::to_string(each.value));
  if (arguments == compiled)
    return {};
  compiled.clear();

  Result<CommandOutcome> step = runCommand(arguments, mlir, timeoutSeconds);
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
    step = runCommand({"/bin/sh", "-c", R"(exec ${CXX:-c++} -std=c++20 -ffp-contract=off "$@")",
                       "sh", file, "-o", command.front()},
                      "", timeoutSeconds);
    if (!step)
      return step.error();
    if (step->status != 0)
      return Error{ErrorKind::InvalidInput, "the C++ compiler failed: " + step->messages};
  }
  compiled = std::move(arguments);
  return {};
}

Result<Executor::Run> Executor::execute(const plan::Plan &plan, bool isSecond) {
  Result<CommandOutcome> ran = runCommand(command, encode(plan, isSecond), timeoutSeconds);
  if (!ran)
    return ran.error();
  size_t expected = sizeof(uint32_t);
  for (const plan::Resource &resource : plan.resources)
    expected += resource.data.size();
  if (ran->status != 0 || ran->output.size() != expected)
    return Run{{ran->status == kFaultStatus ? Kind::Refused : Kind::Crashed, ran->messages}};

  Run run{.hasRace = ran->output.front() != 0};
  std::string_view rest = std::string_view(ran->output).substr(sizeof(uint32_t));
  for (const plan::Resource &resource : plan.resources) {
    run.outcome.contents.push_back(
        plan::toBytes(rest.substr(0, resource.observed ? resource.data.size() : 0)));
    rest.remove_prefix(resource.data.size());
  }
  return run;
}

} // namespace spvrt::cpu

#include "check/reduce/Shrink.h"

#include "check/subjects/Launch.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::reduce {
namespace {

/// The most that a buffer's length or an image's side is tried with.
constexpr uint32_t kLongest = 4096, kWidest = 16;

class Shrinker {
public:
  Shrinker(Oracle &oracle, Candidate &best, const Input &input, const LaunchTest &keepsFailure)
      : oracle(oracle), best(best), input(input), keepsFailure(keepsFailure), plan(planOf(best)) {}

  void run() {
    if (!plan)
      return;
    for (size_t axis = 0; axis < 3 && plan->pipelines.front().isDispatched(); ++axis)
      lower("--dispatch", groups()[axis] - 1, [&](uint32_t count) {
        std::array<uint32_t, 4> fewer = groups();
        fewer[axis] = count;
        return formatted("{}x{}x{}", fewer[0], fewer[1], fewer[2]);
      });
    lower("--image-size", kWidest, [](uint32_t side) { return formatted("{0}x{0}", side); });
    for (const plan::Binding &binding : std::vector(plan->pipelines.front().bindings))
      lower("--length", kLongest, [&](uint32_t length) {
        return formatted("{}.{}={}", binding.set, binding.binding, length);
      });
  }

private:
  std::optional<plan::Plan> planOf(const Candidate &candidate) const {
    Result<plan::Job> job = jobOfOneLaunch(input, oracle.optionsFor(candidate).run);
    if (!job)
      return std::nullopt;
    return job->launches->plan(*job->launches->chosenLaunch());
  }

  std::array<uint32_t, 4> groups() const { return groupsOf(*plan); }

  /// Steps that prepare images come before the shader's own.
  static std::array<uint32_t, 4> groupsOf(const plan::Plan &plan) {
    for (const plan::Step &step : plan.steps)
      if (step.runsPipeline() && step.subject == 0)
        return step.arguments;
    return {1, 1, 1};
  }

  /// The bytes of all resources, and the workgroups.
  static uint64_t sizeOf(const plan::Plan &plan) {
    auto [x, y, z, unused] = groupsOf(plan);
    uint64_t size = uint64_t{x} * y * z;
    for (const plan::Resource &resource : plan.resources)
      size += resource.data.size();
    return size;
  }

  /// Takes the least power of two that makes the launch smaller and keeps the failure.
  void lower(const std::string &option, uint32_t most,
             const std::function<std::string(uint32_t)> &spell) {
    for (uint32_t number = 1; number <= most && !oracle.isOver(); number *= 2) {
      Candidate candidate = best;
      candidate.launch.insert(candidate.launch.end(), {option, spell(number)});
      std::optional<plan::Plan> smaller = planOf(candidate);
      if (smaller && sizeOf(*smaller) < sizeOf(*plan) && keepsFailure(candidate)) {
        best = std::move(candidate);
        plan = std::move(smaller);
        return;
      }
    }
  }

  Oracle &oracle;
  Candidate &best;
  const Input &input;
  const LaunchTest &keepsFailure;
  std::optional<plan::Plan> plan;
};

/// A later option replaces an earlier one for the same thing.
Arguments withoutRepeats(const Arguments &arguments) {
  auto keyAt = [&](size_t at) {
    size_t equals = arguments[at + 1].find('=');
    return arguments[at] + arguments[at + 1].substr(0, equals == std::string::npos ? 0 : equals);
  };
  Arguments kept;
  for (size_t at = 0; at < arguments.size(); ++at) {
    bool isReplaced = false;
    for (size_t later = at + 1; later + 1 < arguments.size(); ++later)
      isReplaced |= arguments[at].starts_with("--") && keyAt(later) == keyAt(at);
    if (isReplaced)
      ++at;
    else
      kept.push_back(arguments[at]);
  }
  return kept;
}

} // namespace

void tryOneWorkgroup(Candidate &best, const LaunchTest &keepsFailure) {
  Candidate candidate = best;
  candidate.launch.insert(candidate.launch.end(), {"--dispatch", "1x1x1"});
  std::vector<EntryPoint> entries = findEntryPoints(*wordsFromBytes(best.bytes));
  if (std::ranges::count(entries, ShaderStage::Compute, &EntryPoint::stage) != 0 &&
      keepsFailure(candidate))
    best = std::move(candidate);
}

void shrinkLaunch(Oracle &oracle, Candidate &best, const LaunchTest &keepsFailure) {
  if (Result<Input> input = parseInput(best.bytes, best.path, best.input))
    Shrinker(oracle, best, *input, keepsFailure).run();
  best.launch = withoutRepeats(best.launch);
}

} // namespace spvrt::reduce

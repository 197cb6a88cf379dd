#pragma once

#include "run/plan/Codec.h"

#include <memory>

namespace spvrt::vulkan {

/// Executes plans on a Vulkan device. A driver may crash or hang the calling process.
class Executor {
public:
  /// `device` is part of a name, an index, or empty for the best device.
  Executor(const std::string &device, bool validationLayer);
  Executor(const Executor &) = delete;
  Executor &operator=(const Executor &) = delete;
  ~Executor();

  /// The devices, and which was chosen or why none was.
  const plan::Greeting &greeting() const { return found; }

  using OnPhase = std::function<void(plan::Phase)>;
  /// Returns an outcome for each item, or a single one that says why none was done. Needs a chosen
  /// device. After an outcome of `Lost` the executor must not be used again.
  std::vector<plan::Outcome> execute(plan::Request request, const OnPhase &onPhase);

private:
  struct State;
  plan::Greeting found;
  std::unique_ptr<State> state;
};

} // namespace spvrt::vulkan

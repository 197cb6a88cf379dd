#pragma once

#include "run/judge/Runner.h"
#include "spvrt/Spirv.h"
#include "spvrt/Translate.h"

#include <gtest/gtest.h>

#include <cstring>

namespace spvrt {

/// Runs one workgroup of the kernel `name`, whose arguments are `buffers`, and returns the first.
template <typename T>
std::vector<T> runKernel(const std::string &text, const std::string &name,
                         const std::vector<std::vector<T>> &buffers) {
  static run::Session session;
  Result<Words> words = exportModule(text, name);
  Result<> ready = words ? validate(*words, {}) : words.error();
  if (ready)
    ready = session.runner().connect({});
  if (!ready) {
    ADD_FAILURE() << ready.error().message;
    return {};
  }
  plan::Plan plan{.pipelines = {{.stages = {{}}}}, .steps = {{.arguments = {1, 1, 1}}}};
  for (uint32_t index = 0; index < buffers.size(); ++index) {
    auto bytes = std::as_bytes(std::span(buffers[index]));
    plan.resources.push_back({.data = {bytes.begin(), bytes.end()}, .observed = true});
    plan.pipelines[0].bindings.push_back(
        {.binding = index, .stages = VK_SHADER_STAGE_COMPUTE_BIT, .elements = {{index}}});
  }
  plan::Outcome outcome = session.runner().execute(plan, {{*words, name}});
  if (!outcome.done()) {
    ADD_FAILURE() << outcome.message;
    return {};
  }
  std::vector<T> values(buffers[0].size());
  std::memcpy(values.data(), outcome.contents[0].data(), values.size() * sizeof(T));
  return values;
}

} // namespace spvrt

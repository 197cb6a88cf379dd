#pragma once

#include "run/judge/Runner.h"
#include "spvrt/Spirv.h"
#include "spvrt/Translate.h"

#include <gtest/gtest.h>

#include <cstring>

namespace spvrt {

inline run::Runner &device() {
  static run::Session session;
  Result<> ready = session.runner().connect({});
  EXPECT_TRUE(ready) << ready.error().message;
  return session.runner();
}

/// Nothing after a failure of the test.
inline std::optional<Words> lowerKernel(const std::string &text) {
  Result<Words> words = exportModule(text, "kernel.mlir");
  Result<> valid = words ? validate(*words, {}) : words.error();
  if (valid)
    return *words;
  ADD_FAILURE() << valid.error().message;
  return std::nullopt;
}

/// A dispatch whose arguments are `buffers`.
template <typename T>
plan::Plan planOf(const std::vector<std::vector<T>> &buffers, uint32_t workgroups = 1) {
  plan::Plan plan{.pipelines = {{.stages = {{}}}}, .steps = {{.arguments = {workgroups, 1, 1}}}};
  for (uint32_t index = 0; index < buffers.size(); ++index) {
    auto bytes = std::as_bytes(std::span(buffers[index]));
    plan.resources.push_back({.data = plan::Bytes(bytes.begin(), bytes.end()), .observed = true});
    plan.pipelines[0].bindings.push_back(
        {.binding = index, .stages = VK_SHADER_STAGE_COMPUTE_BIT, .elements = {{index}}});
  }
  return plan;
}

/// Empty after a failure of the test.
template <typename T>
std::vector<T> firstBuffer(const plan::Outcome &outcome) {
  if (!outcome.done()) {
    ADD_FAILURE() << outcome.message;
    return {};
  }
  std::vector<T> values(outcome.contents[0].size() / sizeof(T));
  std::memcpy(values.data(), outcome.contents[0].data(), values.size() * sizeof(T));
  return values;
}

/// Runs one workgroup of the kernel `name`, whose arguments are `buffers`, and returns the first.
template <typename T>
std::vector<T> runKernel(const std::string &text, const std::string &name,
                         const std::vector<std::vector<T>> &buffers) {
  std::optional<Words> words = lowerKernel(text);
  return words ? firstBuffer<T>(device().execute(planOf(buffers), {{*words, name}}))
               : std::vector<T>();
}

} // namespace spvrt

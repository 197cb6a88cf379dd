// The gallery's kernels, run on Vulkan, against values computed here.

#include "run/Runner.h"
#include "support/Files.h"
#include "translate/Translate.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

namespace spvrt {
namespace {

/// The buffer of `count` elements after one workgroup of the kernel `name` has run.
template <typename T>
std::vector<T> runKernel(const std::string &name, size_t count) {
  Result<Words> words =
      exportModule(*readFile(SPVRT_SOURCE_DIR "/shaders/" + name + ".mlir"), name);
  run::Session session;
  Result<> ready = words ? session.runner().connect({}) : words.error();
  if (!ready) {
    ADD_FAILURE() << ready.error().message;
    return {};
  }
  plan::Plan plan;
  plan.resources = {{.data = plan::Bytes(count * sizeof(T), std::byte{0xAB}), .observed = true}};
  plan.pipelines = {
      {.stages = {{}}, .bindings = {{.stages = VK_SHADER_STAGE_COMPUTE_BIT, .elements = {{0}}}}}};
  plan.steps = {{.arguments = {1, 1, 1}}};
  plan::Outcome outcome = session.runner().execute(plan, {{*words, name}});
  if (!outcome.done()) {
    ADD_FAILURE() << outcome.message;
    return {};
  }
  std::vector<T> values(count);
  std::memcpy(values.data(), outcome.contents[0].data(), count * sizeof(T));
  return values;
}

TEST(Kernels, Mandelbrot) {
  std::vector<int32_t> expected;
  for (int i = 0; i < 64; ++i) {
    int x = 0, y = 0, steps = 0;
    for (; (x * x >> 8) + (y * y >> 8) <= 1024 && steps < 50; ++steps)
      y = (std::exchange(x, (x * x >> 8) - (y * y >> 8) - 512 + 10 * i) * y >> 7) + 60;
    expected.insert(expected.end(), {steps, steps == 50 ? 0 : steps == 1 ? 7 : steps == 4 ? 8 : 1});
  }
  EXPECT_EQ(runKernel<int32_t>("mandelbrot", expected.size()), expected);
}

TEST(Kernels, TilePowerIncludingLoopsOfNoTrips) {
  std::vector<float> expected;
  for (int i = 0; i < 64; ++i) {
    float sum = 8;
    for (float element : {1.F, -2.F, 3.F, -4.F, 5.F, -6.F, 7.F, -8.F}) {
      for (int trip = 0; trip < i % 4; ++trip) {
        element = element / 2 - static_cast<float>(i);
        sum += std::abs(element);
      }
      expected.push_back(element);
    }
    expected.insert(expected.end(), 4, sum);
  }
  EXPECT_EQ(runKernel<float>("tile_power", expected.size()), expected);
}

} // namespace
} // namespace spvrt

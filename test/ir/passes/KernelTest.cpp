// The gallery's kernels, run on Vulkan, against values computed here.

#include "Kernel.h"
#include "support/Files.h"

#include <cmath>

namespace spvrt {
namespace {

template <typename T>
std::vector<T> runGallery(const std::string &name, size_t count) {
  return runKernel<T>(*readFile(SPVRT_SOURCE_DIR "/shaders/" + name + ".mlir"), name,
                      {std::vector<T>(count, -99)});
}

TEST(Kernels, Mandelbrot) {
  std::vector<int32_t> expected;
  for (int i = 0; i < 64; ++i) {
    int x = 0, y = 0, steps = 0;
    for (; (x * x >> 8) + (y * y >> 8) <= 1024 && steps < 50; ++steps)
      y = (std::exchange(x, (x * x >> 8) - (y * y >> 8) - 512 + 10 * i) * y >> 7) + 60;
    expected.insert(expected.end(), {steps, steps == 50 ? 0 : steps == 1 ? 7 : steps == 4 ? 8 : 1});
  }
  EXPECT_EQ(runGallery<int32_t>("mandelbrot", expected.size()), expected);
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
  EXPECT_EQ(runGallery<float>("tile_power", expected.size()), expected);
}

} // namespace
} // namespace spvrt

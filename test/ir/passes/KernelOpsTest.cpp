// Single ops in a kernel, run on Vulkan, against values computed here.

#include "Kernel.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <regex>

namespace spvrt {
namespace {

constexpr int kCount = 64;

/// From -4 to 3.875, with halves and zero among them.
float inputAt(int index) { return static_cast<float>(index - 32) / 8; }

struct Case {
  /// Computes the float %r, or the integer %k, from the invocation's %i, its input %x, and %n,
  /// which is 8 times %x. %in is all inputs, and %v the first eight. F8 stands for vector<8xf32>.
  std::string body;
  std::function<double(float x, int n)> expected;
  /// Relative. Vulkan's functions need not round correctly.
  double tolerance = 0;
  std::string extra = "memref<64xf32>";
};

std::string kernelOf(const Case &each) {
  std::string text =
      "gpu.module @m { gpu.func @k(%out: MEM, %in: MEM, %extra: " + each.extra + R"() kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c7 = arith.constant 7 : index
    %three = arith.constant 3 : i32
    %half = arith.constant 0.5 : f32
    %eight = arith.constant 8.0 : f32
    %i = gpu.thread_id x
    %j = arith.andi %i, %c7 : index
    %x = memref.load %in[%i] : MEM
    %x8 = arith.mulf %x, %eight : f32
    %n = arith.fptosi %x8 : f32 to i32
    %v = vector.load %in[%c0] : MEM, F8
  )" + each.body;
  if (each.body.find("%b =") != std::string::npos)
    text += "\n%k = arith.extui %b : i1 to i32";
  if (each.body.find("%r =") == std::string::npos)
    text += "\n%r = arith.sitofp %k : i32 to f32";
  text += "\nmemref.store %r, %out[%i] : MEM\ngpu.return } }";
  text = std::regex_replace(text, std::regex("MEM"), "memref<64xf32>");
  return std::regex_replace(text, std::regex(R"(F([0-9][0-9x]*))"), "vector<$1xf32>");
}

void check(const std::vector<Case> &cases) {
  std::vector<float> inputs(kCount), counting(size_t{4} * kCount);
  for (int index = 0; index < kCount; ++index)
    inputs[index] = inputAt(index);
  std::iota(counting.begin(), counting.end(), 0.F);
  for (const Case &each : cases) {
    SCOPED_TRACE(each.body);
    std::vector<float> results =
        runKernel<float>(kernelOf(each), "k", {std::vector<float>(kCount), inputs, counting});
    for (int index = 0; index < std::ssize(results); ++index) {
      double expected = each.expected(inputs[index], index - 32);
      double margin = each.tolerance * std::max(1.0, std::abs(expected));
      if (!(std::abs(results[index] - expected) <= margin)) {
        ADD_FAILURE() << "at " << inputs[index] << ": " << results[index] << ", not " << expected;
        break;
      }
    }
  }
}

TEST(KernelOps, Math) {
  constexpr double kLoose = 1e-3;
  check({
      {"%r = math.trunc %x : f32", [](float x, int) { return std::trunc(x); }},
      {"%r = math.round %x : f32", [](float x, int) { return std::round(x); }},
      {"%r = math.roundeven %x : f32", [](float x, int) { return std::nearbyint(x); }},
      {"%r = math.exp2 %x : f32", [](float x, int) { return std::exp2(x); }, kLoose},
      {"%r = math.erf %x : f32", [](float x, int) { return std::erf(x); }, kLoose},
      {"%r = math.erfc %x : f32", [](float x, int) { return std::erfc(x); }, kLoose},
      {"%r = math.cbrt %x : f32", [](float x, int) { return std::cbrt(x); }, kLoose},
      {"%r = math.atan2 %half, %x : f32", [](float x, int) { return std::atan2(.5F, x); }, kLoose},
      {"%s, %c = math.sincos %x : f32\n%r = arith.subf %s, %c : f32",
       [](float x, int) { return std::sin(x) - std::cos(x); }, kLoose},
      {"%r = math.clampf %x to [%half, %eight] : f32",
       [](float x, int) { return std::max(x, .5F); }},
      {"%r = math.fpowi %x, %three : f32, i32", [](float x, int) { return x * x * x; }, kLoose},
      {"%r = math.copysign %half, %x : f32", [](float x, int) { return std::copysign(.5F, x); }},
      {"%r = arith.remf %x, %half : f32", [](float x, int) { return std::fmod(x, .5F); }},
      {"%k = math.ctpop %n : i32", [](float, int n) { return std::popcount<unsigned>(n); }},
      {"%k = math.cttz %n : i32", [](float, int n) { return std::countr_zero<unsigned>(n); }},
      {"%k = math.ctlz %n : i32", [](float, int n) { return std::countl_zero<unsigned>(n); }},
      {"%k = arith.remsi %n, %three : i32", [](float, int n) { return n % 3; }},
      {"%k = arith.floordivsi %n, %three : i32", [](float, int n) { return std::floor(n / 3.); }},
      {"%y = arith.bitcast %n : i32 to f32\n%b = math.isfinite %y : f32",
       [](float, int n) { return n >= 0; }},
      // Constants of `index` are folded in its 32 bits.
      {"%m = arith.subi %c0, %c1 : index\n%s = arith.shrui %m, %c7 : index\n"
       "%z = math.ctlz %s : index\n%k = arith.index_cast %z : index to i32",
       [](float, int) { return 7; }},
      {"%k = arith.ceildivsi %n, %three : i32", [](float, int n) { return std::ceil(n / 3.); }},
      {"%b = math.isnormal %x : f32", [](float x, int) { return x != 0; }},
      {"%b = arith.cmpf true, %x, %half : f32", [](float, int) { return 1; }},
      {"%b = arith.cmpf false, %x, %half : f32", [](float, int) { return 0; }},
  });
}

TEST(KernelOps, Vectors) {
  auto pick = [](const std::string &type) {
    return "\n%flat = vector.shape_cast %w : " + type +
           " to F8\n%r = vector.extract %flat[%j] : f32 from F8";
  };
  auto order = [](std::array<int, 8> sources) {
    return [sources](float, int n) { return inputAt(sources[n & 7]); };
  };
  std::string rows = "%m = vector.shape_cast %v : F8 to F4x2\n";
  std::string square =
      "%q = vector.load %in[%c0] : MEM, F4\n%m = vector.shape_cast %q : F4 to F2x2\n";
  check({
      {"%w = vector.shuffle %v, %v [9, 0, 7, 7, 2, 3, 12, 1] : F8, F8" + pick("F8"),
       order({1, 0, 7, 7, 2, 3, 4, 1})},
      {rows + "%w = vector.shuffle %m, %m [3, 4, 1, 2] : F4x2, F4x2" + pick("F4x2"),
       order({6, 7, 0, 1, 2, 3, 4, 5})},
      {"%q = vector.load %in[%c0] : MEM, F4\n%p = vector.load %in[%c7] : MEM, F4\n"
       "%w = vector.interleave %q, %p : F4 -> F8" +
           pick("F8"),
       order({0, 7, 1, 8, 2, 9, 3, 10})},
      {rows +
           "%p = vector.load %in[%c7] : MEM, F2\n%w = vector.insert_strided_slice %p, %m "
           "{offsets = [2, 0], strides = [1]} : F2 into F4x2" +
           pick("F4x2"),
       order({0, 1, 2, 3, 7, 8, 6, 7})},
      {"%w = vector.insert %x, %v[%j] : f32 into F8\n%r = vector.extract %w[3] : f32 from F8",
       [](float x, int n) { return (n & 7) == 3 ? x : inputAt(3); }},
      {"%w = vector.step : vector<8xindex>\n%e = vector.extract %w[%j] : index from vector<8xindex>"
       "\n%k = arith.index_cast %e : index to i32",
       [](float, int n) { return n & 7; }},
      {"%w = vector.bitcast %v : F8 to vector<8xi32>\n%e = vector.extract %w[%j] : i32 from "
       "vector<8xi32>\n%r = arith.bitcast %e : i32 to f32",
       order({0, 1, 2, 3, 4, 5, 6, 7})},
      {"%w = vector.from_elements %n, %three : vector<2xi32>\n"
       "%k = vector.reduction <xor>, %w : vector<2xi32> into i32",
       [](float, int n) { return n ^ 3; }},
      {"%w = vector.from_elements %x, %half : F2\n"
       "%r = vector.reduction <maximumf>, %w : F2 into f32",
       [](float x, int) { return std::max(x, .5F); }},
      {rows + "%r = vector.multi_reduction <add>, %m, %x [0, 1] : F4x2 to f32",
       [](float x, int) { return x - 28.5; }},
      {"%w = vector.from_elements %x, %half : F2\n%o = vector.outerproduct %w, %v : F2, F8\n"
       "%r = vector.extract %o[0, 1] : f32 from F2x8",
       [](float x, int) { return x * inputAt(1); }},
      {square + R"(%o = vector.contract {iterator_types = ["parallel", "parallel", "reduction"],
         indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                          affine_map<(i, j, k) -> (i, j)>]} %m, %m, %m : F2x2, F2x2 into F2x2
         %r = vector.extract %o[0, 1] : f32 from F2x2)",
       [](float, int) { return (inputAt(0) + inputAt(3) + 1) * inputAt(1); }},
      {"%w = vector.transfer_read %in[%i], %eight : MEM, F4\n"
       "%r = vector.extract %w[3] : f32 from F4",
       [](float, int n) { return n + 35 < kCount ? inputAt(n + 35) : 8; }},
  });
}

TEST(KernelOps, MemoryAndRegions) {
  std::string window = "memref<8xf32, strided<[2], offset: 4>>";
  check({
      {"%d = memref.dim %in, %c0 : MEM\n%k = arith.index_cast %d : index to i32",
       [](float, int) { return kCount; }},
      {"%d = memref.dim %extra, %c0 : memref<?x8xf32>\n%k = arith.index_cast %d : index to i32",
       [](float, int) { return 32; }, 0, "memref<?x8xf32>"},
      {"%w = memref.load %extra[%i] : memref<64xF3>\n%r = vector.extract %w[2] : f32 from F3",
       [](float, int n) { return 4 * (n + 32) + 2; }, 0, "memref<64xF3>"},
      {"%s = memref.subview %in[4][8][2] : MEM to " + window +
           "\n%r = memref.load %s[%j] : " + window,
       [](float, int n) { return inputAt(4 + 2 * (n & 7)); }},
      // The write starts at the last element of a row, so the next row must stay as it is.
      {"%w = vector.broadcast %half : f32 to F4\n"
       "vector.transfer_write %w, %extra[%i, %c1] : F4, memref<128x2xf32>\ngpu.barrier\n"
       "%y = memref.load %extra[%i, %c0] : memref<128x2xf32>\n"
       "%z = memref.load %extra[%i, %c1] : memref<128x2xf32>\n%r = arith.addf %y, %z : f32",
       [](float, int n) { return 2 * (n + 32) + .5; }, 0, "memref<128x2xf32>"},
      {"%r = affine.for %t = 0 to 4 iter_args(%s = %x) -> f32 {\n"
       "%e = affine.load %in[%t * 2] : MEM\n%u = arith.addf %s, %e : f32\naffine.yield %u : f32 }",
       [](float x, int) { return x - 14.5; }},
      {"%r = scf.execute_region -> f32 { %y = arith.addf %x, %half : f32\nscf.yield %y : f32 }",
       [](float x, int) { return x + .5; }},
      {"%p:2 = scf.for %t = %c0 to %c7 step %c1 iter_args(%a = %in, %z = %extra) -> (MEM, MEM) {\n"
       "scf.yield %z, %a : MEM, MEM }\n%r = memref.load %p#0[%i] : MEM",
       [](float, int n) { return n + 32; }},
      {"%l = gpu.lane_id\n%s = gpu.subgroup_size : index\n%b = arith.cmpi ult, %l, %s : index",
       [](float, int) { return 1; }},
  });
}

} // namespace
} // namespace spvrt

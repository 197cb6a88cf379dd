#pragma once

#include "run/harness/AnalyzedShader.h"
#include "run/plan/Plan.h"

namespace spvrt::harness {

/// A way to choose values. Each finds faults that the others miss.
enum class FillKind : uint8_t {
  /// Floats in (0, 1) and integers from 1 to 7.
  Plain,
  /// Floats in (-4, 4) and integers from 0 to 3.
  Signed,
  /// Zeros and ones, for flags.
  Binary,
  /// The module's own constants and their neighbours, for its comparisons.
  Constants,
  /// NaNs, infinities, negative zeros, denormals and extreme integers among plain values.
  Special,
  /// Floats of many magnitudes and integers of random bits.
  Wide,
  /// Finds little by itself, but a few values that are set on top of it make a whole launch.
  Zero,
};
/// Those that the fills take turns with, which `Zero` is not.
constexpr uint32_t kFillKinds = 6;

/// How the values of one resource are drawn.
struct FillStyle {
  FillKind kind = FillKind::Plain;
  /// Unless 0, integers are one of so many, from `leastInteger` up.
  uint64_t integers = 0, leastInteger = 0;
  /// Each scalar is drawn by another kind, other than `Special`.
  bool mixes = false;
  /// Unless 0, a runtime array of integers ascends by steps below this.
  uint32_t ascent = 0;
  /// Floats are multiples of a half, so that many are ties, and many are equal.
  bool isCoarse = false;
  /// Unless 0, it picks the members that get random bits whatever `FillHints::largestInteger` says,
  /// as flags do that lie beside an index.
  uint64_t flagsSeed = 0;
};

/// Such as `plain` or `special 2`, for the fill with this index.
std::string fillName(uint32_t fill);

/// What a shader tells about good inputs.
struct FillHints {
  explicit FillHints(const AnalyzedShader &shader);
  /// Adds the constants that another version compares with.
  void add(const AnalyzedShader &shader);

  std::vector<double> floats;
  std::vector<int64_t> integers;
  /// Integers stay from 0 to this, if set, since no robustness covers arrays of descriptors.
  std::optional<uint64_t> largestInteger;
  bool nullAddresses;
  /// Floats are finite, and of no greater size than those of `FillKind::Signed`.
  bool isWellScaled = false;
  /// What members called `resolution` or `iResolution` get.
  std::array<uint32_t, 2> resolution{};
};

/// A seeded source of values, the same on every machine.
class Filler {
public:
  /// `stream` keeps the values of one resource independent of all others.
  Filler(const FillHints &hints, uint64_t seed, uint32_t launch, uint64_t stream,
         FillStyle style = {});

  FillKind kind() const { return style.kind; }
  uint64_t next();
  uint64_t below(uint64_t count) { return next() % count; }
  bool percent(uint64_t chance) { return below(100) < chance; }
  /// In (0, 1).
  double unit();
  uint64_t draw(Scalar scalar);

  /// Fills `resources[index]` by its format or layout.
  void fill(std::vector<plan::Resource> &resources, uint32_t index);

private:
  double drawFloat();
  int64_t drawInteger(Scalar scalar);
  uint64_t specialFloat(Scalar scalar);
  void fillTexels(plan::Resource &resource);
  void fillField(std::vector<plan::Resource> &resources, uint32_t index, const plan::Field &field,
                 uint64_t base);

  const FillHints &hints;
  FillStyle style;
  /// Of the current scalar.
  FillKind fillKind;
  uint64_t state;
};

/// Sets every word to the sentinel.
void fillWithSentinel(plan::Bytes &bytes);

} // namespace spvrt::harness

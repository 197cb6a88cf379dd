#pragma once

#include "run/harness/stages/Capture.h"
#include "run/harness/stages/Stage.h"

namespace spvrt::harness {

/// A stage that runs in a draw, fed from a buffer of records and observed through another.
class Graphics : public Stage {
public:
  using Stage::Stage;
  plan::Program program(const Shader &version) const final;
  /// Some launches have one primitive, which keeps invocations from racing.
  void vary(plan::Launch &launch, Filler &random) const override;

protected:
  /// Writes the entry function that calls a version and captures its outputs.
  virtual void observe(Capturer &capturer) const = 0;

  /// `shape` may adjust the feed after it has been filled.
  uint32_t addFeed(uint32_t records, VkShaderStageFlagBits reader,
                   const std::function<void(Filler &, plan::Resource &)> &shape = {});
  /// A record holds the outputs of all versions, and the fields of `extra`.
  void addCapture(const std::string &name, uint64_t records,
                  const std::vector<plan::Field> &extra = {});
  void addDraw(uint32_t vertices, uint32_t instances = 1);
  /// The components that the locations of a record stand for.
  static uint32_t locationComponents(uint32_t stride) { return stride - record::kLocations; }

  Frame frame;
};

} // namespace spvrt::harness

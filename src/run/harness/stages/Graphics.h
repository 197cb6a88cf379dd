#pragma once

#include "run/harness/stages/BuiltIns.h"
#include "run/harness/stages/Capture.h"
#include "run/harness/stages/Stage.h"

namespace spvrt::harness {

/// A stage that runs in a draw, fed from a buffer of records and observed through another.
class Graphics : public Stage {
public:
  explicit Graphics(const StageContext &context);
  plan::Program program(const AnalyzedShader &version) const final;
  /// Some launches have one primitive, which keeps invocations from racing.
  void vary(plan::Launch &launch, Filler &random) const override;
  void place(const plan::Launch &launch, const AnalyzedShader &version,
             plan::Plan &plan) const override;
  bool varies(spv::BuiltIn which) const override {
    return builtIns.has(which) || Stage::varies(which);
  }

protected:
  /// Writes the entry function that calls a version and captures its outputs.
  virtual void observe(Capturer &capturer) const = 0;

  /// `shape` may adjust the feed after it has been filled.
  uint32_t addFeed(uint32_t records, VkShaderStageFlagBits reader,
                   const std::function<void(Filler &, plan::Resource &)> &shape = {});
  /// A record holds the outputs of all versions, and the fields of `extra`.
  uint32_t addCapture(const std::string &name, uint64_t records,
                      const std::vector<plan::Field> &extra = {});
  void addDraw(uint32_t vertices, uint32_t instances = 1);
  /// The components that the locations of a record stand for.
  static uint32_t locationComponents(uint32_t stride) { return stride - record::kLocations; }

  /// The primitives of a draw: those that the user's vertices make, or else `usual`.
  uint32_t countPrimitives(uint32_t usual) const;
  /// Gives the capture buffer so many records, each of sentinels.
  void resetCapture(plan::Resource &capture, uint64_t records) const;
  /// Adds the buffer of what changes with the launch, unless it is there: the width of the target,
  /// and then the words of the built-ins.
  void addSettings();

  Frame frame;

private:
  FedBuiltIns builtIns;
  uint32_t settings = plan::kNone;
};

} // namespace spvrt::harness

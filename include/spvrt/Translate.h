#pragma once

#include "spvrt/Verdict.h"

// The translator for callers that want bytes in and bytes out, and none of MLIR's headers.
// No call affects the result of another, and calls may run on several threads at once.

namespace spvrt {

struct ImportOptions {
  /// Produce MLIR bytecode instead of text.
  bool bytecode = false;
  /// Use only what upstream's serializer takes. What has no effect is dropped where upstream cannot
  /// hold it, and anything else that upstream lacks is an error of the kind `Unsupported`.
  bool upstream = false;
};

/// Translates a SPIR-V binary to a verified `spirv.module`, printed with its locations.
/// An error's message starts with the place (`word 12: ...`); the caller adds the file.
Result<std::string> importModule(WordSpan words, const ImportOptions &options = {});

/// Parses and verifies MLIR text or bytecode that holds one `spirv.module`, lifted module or
/// `gpu.module`, and translates that to a binary. An error's message has the form
/// `name:line:column: error: ...`.
Result<Words> exportModule(std::string_view mlir, std::string_view name);

struct Exported {
  Words words;
  /// The MLIR held a kernel or a lifted module.
  bool wasLowered = false;
};

/// Like `exportModule`, and tells how the binary was made.
Result<Exported> exportInDetail(std::string_view mlir, std::string_view name);

/// Where an op stands in MLIR text or, for bytecode, the place that its location names.
struct MlirPlace {
  /// Empty if the op has no place.
  std::string file;
  unsigned line = 0, column = 0;
  /// The name of the op that was exported. In a kernel, that is the result of lowering.
  std::string op;
  /// What the text calls the op's block, such as `^bb1`, or the op itself if it is a function.
  std::string name;
};

/// For each instruction of what `exportModule` gives, the op that it was made for. A type or a
/// constant belongs to the first op that needs it.
Result<std::vector<MlirPlace>> locateInstructions(std::string_view mlir, std::string_view name);

struct LiftOptions {
  /// Also turn SPIR-V ops into those of arith, math and vector that mean the same.
  bool raise = false;
};

/// The text of a module whose control flow is SCF. `exportModule` lowers it again.
Result<std::string> liftModule(std::string_view mlir, std::string_view name,
                               const LiftOptions &options = {});

struct PassOptions {
  /// The program that runs the passes: a shell command that takes mlir-opt's arguments. If empty,
  /// the spv-roundtrip-opt beside the running program.
  std::string command;
  /// Shared libraries with further passes.
  std::vector<std::string> plugins;
  /// In seconds; 0 for no limit.
  double timeout = 0;
  /// Whether the module is guarded against the known faults of upstream's passes.
  bool guards = true;
};

/// The text of a module after a pass pipeline such as `canonicalize,spirv.module(cse)`, run in
/// another process. An empty pipeline changes nothing. A pipeline, plugin or command that cannot be
/// used at all is an error of the kind `Usage`. What happened is added to `effects`, also if the
/// passes fail.
Result<std::string> runPasses(std::string_view mlir, std::string_view name,
                              std::string_view pipeline, const PassOptions &options = {},
                              PassEffects *effects = nullptr);

/// Each pass of a pipeline as a pipeline of its own. Joined by commas, they do what it does.
std::vector<std::string> splitPipeline(std::string_view pipeline);

} // namespace spvrt

#pragma once

#include "support/Result.h"
#include "support/Words.h"

#include <string>
#include <string_view>

// The translator for callers that want bytes in and bytes out, and none of MLIR's headers.
// Each call has an MLIR context of its own, so nothing but the returned bytes is carried over.

namespace spvrt {

struct ImportOptions {
  /// Produce MLIR bytecode instead of text.
  bool bytecode = false;
};

/// Translates a SPIR-V binary to a verified `spirv.module`, printed with its locations.
/// An error's message starts with the place (`word 12: ...`); the caller adds the file.
Result<std::string> importModule(WordSpan words, const ImportOptions &options = {});

/// Parses and verifies MLIR text or bytecode that holds one `spirv.module`, and translates that to
/// a binary. An error's message has the form `name:line:column: error: ...`.
Result<Words> exportModule(std::string_view mlir, std::string_view name);

} // namespace spvrt

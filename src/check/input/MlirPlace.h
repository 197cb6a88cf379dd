#pragma once

#include "spirv/explain/Explain.h"
#include "spvrt/Check.h"
#include "spvrt/Spirv.h"
#include "spvrt/Translate.h"

namespace spvrt {

/// The op of `mlir` whose instruction spirv-val rejects in the exported module, if it names one.
std::optional<MlirPlace> findPlace(std::string_view mlir, std::string_view name,
                                   const Violation &violation);

/// Where the instructions of an input stand in its text. It refers to `input`.
Origin originOf(const Input &input, const std::string &name);

/// As `file:line:column`.
std::string toString(const MlirPlace &place);

/// A line to append to the violation's message, which speaks of ids that the MLIR does not have.
std::string noteOn(const MlirPlace &place);

} // namespace spvrt

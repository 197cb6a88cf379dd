#pragma once

#include "spvrt/Verdict.h"

#include <nlohmann/json.hpp>

// The fields of a check's JSON object that hold its verdict, beyond the status, kind and reason.

namespace spvrt::report {

using Json = nlohmann::ordered_json;

/// Whether a verdict has any such field.
bool hasDetails(const Verdict &verdict);
void writeDetails(const Verdict &verdict, Json &check);
/// A field that an earlier release lacked keeps its default. Throws for one of the wrong type.
void readDetails(const Json &check, Verdict &verdict);

} // namespace spvrt::report

#pragma once

#include "model/view/Module.h"

namespace spvrt::model {

/// What another module knows a global variable by, such as `set 0, binding 1`.
std::string placeOfVariable(const Module &module, Id variable);

/// That with the debug name, such as `'Lights' at set 0, binding 1`.
std::string describeVariable(const Module &module, Id variable);

} // namespace spvrt::model

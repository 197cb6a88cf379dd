#pragma once

#include "plan/Inputs.h"
#include "run/harness/Harness.h"

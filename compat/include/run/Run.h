#pragma once

#include "harness/Harness.h"
#include "run/Verdict.h"
#include "spvrt/Run.h"

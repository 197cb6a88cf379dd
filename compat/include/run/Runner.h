#pragma once

#include "run/Run.h"
#include "run/judge/Runner.h"

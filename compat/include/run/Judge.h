#pragma once

#include "run/Runner.h"
#include "run/judge/Judge.h"

#pragma once
#include "../lib/base.h"
#ifdef NEVER
#include "absent.h"
#endif
#define BASE 30

#pragma once
#ifdef NEVER
#include "absent.h"
#endif
#define BASE 30

typedef struct { uchar tag; float2 place; } Item;

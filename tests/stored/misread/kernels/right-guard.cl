#ifndef USE_TUNED
#define USE_TUNED
#define TILE 42
#endif
#ifndef TILE
#include "tuned.h"
#endif
kernel void k(global uint *out) { out[0] = TILE; }

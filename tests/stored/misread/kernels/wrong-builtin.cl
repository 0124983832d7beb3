#include "v.h"
kernel void k(global uint *out) { out[0] = 40 + __builtin_LINE(); }

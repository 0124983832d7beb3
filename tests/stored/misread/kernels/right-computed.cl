#define H "v.h"
#if __has_include("v.h")
#include H
#endif
kernel void k(global uint *out) { out[0] = V; }

#if 0
#include "v.h"
#elif __LINE__ == 3
#define V 42
#else
#define V 0
#endif
kernel void k(global uint *out) { out[0] = V; }

#include "v.h"
#line 42
kernel void k(global uint *out) { out[0] = __LINE__; }

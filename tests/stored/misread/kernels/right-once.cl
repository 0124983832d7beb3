constant uint n = 41
#include "once.h"
;
kernel void k(global uint *out) { out[0] = n; }

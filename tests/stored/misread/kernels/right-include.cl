#include "v.h"
kernel void k(global uint *out) { out[0] = V; }

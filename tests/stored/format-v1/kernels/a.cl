#include "lib/base.h"
#include <made.h>
#define TEXT(x) #x
#define PATH(x) TEXT(x)
#include PATH(impl/N.h)

kernel void k(global uint *out) { out[0] = (uint)(SCALE * BASE) + MADE + PART; }

#include "lib/base.h"
#include <made.h>

kernel void k(global uint *out) { out[0] = (uint)(SCALE * BASE) + MADE + N; }

kernel void tag(global Item *items, uchar value) { items[get_global_id(0)].tag = value; }

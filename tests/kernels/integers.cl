#include "grid.h"

kernel void integers(global uint *out, global const uint *in) {
    uint a = IN(0), b = IN(1) | 1;
    OUT(0) = rotate(a, b) + clz(a) + popcount(b) + a / b + a % b;
    OUT(1) = mul_hi(a, b) ^ add_sat(a, b) ^ sub_sat(a, b);
    OUT(2) = hadd(a, b) + rhadd(a, b) + abs((int)a) + abs_diff(a, b);
    OUT(3) = min(a, b) + max((int)a, (int)b) + clamp(a, 1000u, 1u << 30);
    OUT(4) = bitselect(a, b, IN(2)) + select(a, b, a & 1) + (uint)(upsample(a, b) >> 13);
    uint4 v = vload4(ITEM * 4, in);
    vstore4(shuffle(v, v) + convert_uint4(convert_uchar4_sat(v >> 23)), ITEM * 4 + 2, out);
    OUT(5) = any(as_int4(v)) + 2 * all(as_int4(v));
}

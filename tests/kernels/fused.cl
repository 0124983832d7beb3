#include "grid.h"

/* A compiler may round each of these once or twice. */
kernel void fused(global float *out, global const uint *in) {
    float a = REAL(0), b = REAL(1), c = REAL(2), d = REAL(3);
    OUT(0) = a * b + c;
    OUT(1) = a * d - b * c;
    OUT(2) = mad(b, d, a);
    OUT(3) = fma(c, d, a);
    float product = a * c;
    OUT(4) = product + d;
    vstore4((float4)(a, b, c, d) * d - (float4)(d, c, b, a), ITEM * 4 + 2, out);
    vstore2(as_float2((double)IN(4) * 0.1 + (double)a), ITEM * 8 + 6, out);
}

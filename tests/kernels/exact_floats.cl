#include "grid.h"

kernel void exact_floats(global float *out, global const uint *in) {
    float a = REAL(0), b = REAL(1);
    OUT(0) = a * b;
    OUT(1) = floor(a * 100);
    OUT(2) = ceil(b * -7);
    OUT(3) = copysign(fabs(a), -b);
    OUT(4) = fmin(a, b) * fmax(a, b);
    OUT(5) = rint(a * 10) * trunc(b * 10);
    OUT(6) = convert_int(a * 1000);
    OUT(7) = a * 0x1p-100f * 0x1p-40f;
}

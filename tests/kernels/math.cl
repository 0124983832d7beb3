#include "grid.h"

kernel void math(global float *out, global const uint *in) {
    float a = REAL(0), b = REAL(1);
    OUT(0) = sin(a);
    OUT(1) = exp(a);
    OUT(2) = log(a);
    OUT(3) = pow(a, b);
    OUT(4) = sqrt(a);
    OUT(5) = a / b;
    OUT(6) = atan2(a, b);
    OUT(7) = native_cos(a);
    OUT(8) = dot((float2)(a, b), (float2)(b, a));
    OUT(9) = length((float2)(a, b));
    OUT(10) = (float)tanh((double)a);
    OUT(11) = cos(1.0f);
}

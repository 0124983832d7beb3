#include "grid.h"

kernel void doubles(global double *out, global const uint *in) {
    double a = IN(0), b = IN(1) | 1;
    out[ITEM * 8] = a / b;
    out[ITEM * 8 + 1] = a / b + 0.1;
}

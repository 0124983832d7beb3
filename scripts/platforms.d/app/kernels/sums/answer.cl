#include "../common/größe.h"
#include "scale.h"

// C's `char` is unsigned on Arm, and its `long` has 32 bits on Windows. OpenCL's are neither.
typedef struct { char minus_one; long two_to_the_40; float3 ones; } Factors;

__attribute__((reqd_work_group_size(1, 1, 1)))
kernel void answer(global int *out, global const Factors *factors) {
    int one = -factors->minus_one * (factors->two_to_the_40 >> 40) * factors->ones.z;
    *out = one * SIZE * SCALE + \
           OFFSET;
}

#include "grid.h"

kernel void atomics(global uint *out, global const uint *in) {
    local uint total;
    if (LOCAL_ITEM == 0) total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&total, IN(0));
    barrier(CLK_LOCAL_MEM_FENCE);
    OUT(15) = total;
    atomic_add(out, IN(1));
    atomic_max(out + 1, IN(2));
    atomic_xor(out + 2, IN(3));
    atomic_inc(out + 3);
    atomic_cmpxchg(out + 4, 0u, 9u);
}

#include "grid.h"

typedef struct { uint a, b; } Pair;
constant uint primes[4] = {2, 3, 5, 7};

__attribute__((reqd_work_group_size(8, 2, 1)))
kernel void barriers(global uint *out, global const uint *in, local uint *given) {
    local uint own[16];
    own[LOCAL_ITEM] = IN(0);
    given[LOCAL_ITEM] = IN(1);
    barrier(CLK_LOCAL_MEM_FENCE);
    OUT(0) = own[15 - LOCAL_ITEM] ^ given[(LOCAL_ITEM + 1) % 16];
}

kernel void constants(global uint *out, constant uint *in, Pair pair, uint scalar) {
    OUT(0) = IN(0) * primes[ITEM % 4] + pair.a * 1000 + pair.b + scalar;
}

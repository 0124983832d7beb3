#include "body.h"

typedef struct { float dt; uint steps; } Params;

/** Moves each body along x. */
kernel void drift(global Body *bodies, global const float *speeds, Params params, uint count) {
    size_t i = get_global_id(0);
    if (i < count) bodies[i].position.x += speeds[i] * params.dt * params.steps;
}

#ifndef GROUP
#define GROUP 4
#endif
#ifndef START
#define START 0
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void group_sums(global const int *values, global int *sums, local int *tile) {
    tile[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = START;
    for (size_t i = 0; i < get_local_size(0); i++) sum += tile[i];
    sums[get_group_id(0)] = sum;
}

kernel void add(global int *to, global int *from, int more) {
    size_t i = get_global_id(0);
    to[i] = (from ? from[i] : 0) + more;
}

kernel void bytes(global void *to, constant void *from) {
    ((global uchar *)to)[get_global_id(0)] = ((constant uchar *)from)[get_global_id(0)];
}

kernel void nothing(void) {}

#include "place.h"

constant uint PRIMES[] = {2, 3, 5, 7, 11};

kernel void ids(global uint *out, constant uint *in) {
    PUT(1 + get_work_dim() + get_global_id(0) * PRIMES[get_group_id(0) % 5] + 100 * get_local_id(1)
        + 1000 * get_global_offset(2) + get_num_groups(0) * in[get_local_size(0) % 64]);
}

kernel void barriers(global uint *out, local uint *sums) {
    local uint total;
    uint at = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    uint count = min((uint)(get_local_size(0) * get_local_size(1) * get_local_size(2)), 256u);
    if (at < count) sums[at] = place() + 1;
    for (uint step = 1; step < count; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (at % (2 * step) == 0 && at + step < count) sums[at] += sums[at + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (at == 0) total = sums[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    PUT(total);
}

kernel void sampled(global uint *out, read_only image2d_t image) {
    const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    PUT(1 + (uint)read_imagef(image, nearest, (int2)(get_global_id(0), get_global_id(1))).y);
}

kernel void prints(global uint *out) {
    if (place() == 5) printf("item %u of %u\n", (uint)get_global_id(0), (uint)get_global_size(0));
    PUT(place() + 1);
}

__attribute__((reqd_work_group_size(2, 1, 1)))
kernel void required_and_with_a_name_that_is_too_long_for_a_folder_in_the_cache_of_the_driver(global uint *out) {
    PUT(1 + get_local_id(0) + 2 * get_group_id(0));
}

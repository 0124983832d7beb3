/* Sums each group's pixels by halving, with a barrier in every round. Groups are 8 by 8. */
kernel void barriers_in_a_loop(global const float *in, global float *out, int width, int height) {
    local float sums[64];
    int at = get_local_id(1) * 8 + get_local_id(0);
    int pixel = get_global_id(1) * width + get_global_id(0);
    sums[at] = in[pixel];
    for (int step = 32; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (at < step) sums[at] += sums[at + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[pixel] = sums[0];
}

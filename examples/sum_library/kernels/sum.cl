#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// One work-group of GROUP items adds up the values as REAL, WIDTH of them at a time.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void sum(global const float *values, uint count, global float *total) {
    local REAL partial[GROUP];
    const uint item = get_local_id(0);

    REAL own = 0;
    for (uint start = item * WIDTH; start < count; start += GROUP * WIDTH) {
        for (uint lane = 0; lane < WIDTH && start + lane < count; lane++) {
            own += (REAL)values[start + lane];
        }
    }
    partial[item] = own;

    for (uint stride = GROUP / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < stride) {
            partial[item] += partial[item + stride];
        }
    }
    if (item == 0) {
        *total = (float)partial[0];
    }
}

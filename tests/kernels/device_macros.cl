#include "grid.h"

kernel void device_macros(global uint *out) {
    OUT(0) = __OPENCL_VERSION__;
#ifdef cl_khr_fp16
    OUT(1) = 16;
#endif
}

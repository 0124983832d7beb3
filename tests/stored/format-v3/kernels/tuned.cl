#ifndef M_PI_F
#error no header
#endif
#ifdef cl_khr_fp64
#warning this device has doubles
#endif
kernel void k(global uint *out) {
  local uint tile[T];
  tile[T - 1] = 40 + N;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[0] = tile[T - 1];
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#define REAL double
kernel void doubles_only(global double *out) { *out = 0.5; }
#else
typedef float real;
#define REAL float
#endif

#ifdef cl_no_such_extension
kernel void nowhere(global int *out) {}
#endif

kernel void partly(global int *size, global real *unused, ITEM item) { *size = sizeof(real) + item; }
kernel void untyped(global int *size, global REAL *unused) { *size = sizeof(REAL); }

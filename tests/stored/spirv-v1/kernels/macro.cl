#ifndef __x86_64__
#define __x86_64__ 0
#endif
kernel void k(global uint *out) { out[0] = __x86_64__ ? 8 : 32; }

float sqrtf(float x) { return x + 38; }
kernel void k(global uint *out) { out[0] = sqrtf(4); }

__attribute__((overloadable)) int convert_int_scaled(float x) { return x * 100; }
kernel void k(global uint *out) { out[0] = convert_int_scaled(1.5f); }

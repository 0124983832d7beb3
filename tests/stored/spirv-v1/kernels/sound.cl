kernel void k(global uint *out) { out[0] = out[1] * 3 + get_global_id(0) + 42; }

kernel void k(global uint *out) { out[0] = get_global_offset(out[1] + 4) + get_local_size(out[1] + 4); }

kernel void fill(global T *out, T value) { out[get_global_id(0)] = value * TIMES; }

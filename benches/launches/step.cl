typedef struct { float dt; uint steps; } Params;

kernel void few(global float *to, global const float *from, Params params, uint count) {
    size_t i = get_global_id(0);
    if (i < count) to[i] = from[i] * params.dt * params.steps;
}

kernel void many(global float *to, global const float *a, global const float *b, global const float *c,
                 int i0, int i1, int i2, int i3, int i4, int i5, float f0, float f1, float f2, float f3, float f4, float f5) {
    size_t i = get_global_id(0);
    to[i] = (a[i] + b[i] + c[i]) * (i0 + i1 + i2 + i3 + i4 + i5) * (f0 + f1 + f2 + f3 + f4 + f5);
}

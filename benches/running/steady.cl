// Long-running kernels of common shapes.
// Each takes (out, in), 2^22 floats each, on a 1-D grid with local size 256.
#define N 1024
kernel void gemm(global float *o, global const float *in) {
    local float a[16][16], b[16][16];
    int l = get_local_id(0), g = get_group_id(0), x = l % 16, y = l / 16, col = g % 64 * 16 + x, row = g / 64 % 64 * 16 + y;
    float sum = 0;
    for (int t = 0; t < N; t += 16) {
        a[y][x] = in[row * N + t + x]; b[y][x] = in[N * N + (t + y) * N + col];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += a[y][k] * b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    o[get_global_id(0)] = sum;
}
kernel void nbody(global float *o, global const float *in) {
    float4 p = vload4(get_global_id(0) % 65536, in), f = 0;
    for (int j = 0; j < 512; j++) { float4 d = vload4(j, in) - p; float r = sqrt(dot(d, d) + 0.1f); f += d / (r * r * r); }
    o[get_global_id(0)] = f.x + f.y + f.z;
}
constant uint table[64] = {3,1,4,1,5,9,2,6,5,3,5,8,9,7,9,3,2,3,8,4,6,2,6,4,3,3,8,3,2,7,9,5,0,2,8,8,4,1,9,7,1,6,9,3,9,9,3,7,5,1,0,5,8,2,0,9,7,4,9,4,4,5,9,2};
kernel void tables(global float *o, global const float *in) {
    uint h = get_global_id(0);
    for (int j = 0; j < 2048; j++) h = rotate(h, 5u) * 33 + table[j % 64];
    o[get_global_id(0)] = h;
}
kernel void doubles(global float *o, global const float *in) {
    double v = in[get_global_id(0)];
    for (int j = 0; j < 64; j++) v = sin(v) / (1.5 + v * v) + pow(fabs(v) + 1.0, 0.3);
    o[get_global_id(0)] = v;
}
kernel void integers(global float *o, global const float *in) {
    ulong v = get_global_id(0) * 0x9e3779b97f4a7c15ul, d = in[0] + 1000003;
    for (int j = 0; j < 128; j++) v = v * 6364136223846793005ul + v % (d + j);
    o[get_global_id(0)] = v;
}
__attribute__((noinline)) float step_once(float v, global const float *in, int j) { return v * 0.99f + in[j]; }
kernel void calls(global float *o, global const float *in) {
    float v = in[get_global_id(0)];
    for (int j = 0; j < 512; j++) v = step_once(v, in, j);
    o[get_global_id(0)] = v;
}
kernel void arrays(global float *o, global const float *in) {
    size_t i = get_global_id(0);
    float v[4] = {in[i], 1, 2, 3};
    for (int j = 0; j < 512; j++) v[(i + j) % 2 * 2] += v[j % 2 * 2 + 1] * in[j];
    o[i] = v[0] + v[2];
}
kernel void sine(global float *o, global const float *in) {
    float v = in[get_global_id(0)];
    for (int j = 0; j < 256; j++) v = sin(v) + cos(v * 3);
    o[get_global_id(0)] = v;
}
kernel void transpose(global float *o, global const float *in) {
    local float tile[16][17];
    int l = get_local_id(0), g = get_group_id(0), x = l % 16, y = l / 16, col = g % 128 * 16, row = g / 128 * 16;
    tile[y][x] = in[(row + y) * 2048 + col + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    o[(col + y) * 2048 + row + x] = tile[x][y];
}
kernel void reduce(global float *o, global const float *in) {
    local float sums[256];
    int l = get_local_id(0);
    sums[l] = in[get_global_id(0)];
    for (int step = 128; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < step) sums[l] += sums[l + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    o[get_global_id(0)] = sums[0];
}

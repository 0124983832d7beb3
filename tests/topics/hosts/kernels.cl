typedef struct { float4 colour; uint a, b, c, d; } Dense;
typedef struct { uchar tag; uint value; } Padded;

kernel void scale(global float4 *data, float4 by) { data[get_global_id(0)] *= by; }
kernel void add(global uint *out, uint n) { out[get_global_id(0)] += n; }
kernel void sample(read_only image2d_t image, sampler_t sampler, global Dense *out) {
    out->colour = read_imagef(image, sampler, (int2)(5, 0));
}
kernel void widen(global const half *in, global float *out) { *out = vload_half(0, in); }

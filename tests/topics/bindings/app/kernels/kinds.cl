/* Every kind of parameter, under names that Rust or the generated code has a use for. */

typedef enum mode { OFF, SLOW = 1 << 2, FAST } mode;
enum __attribute__((packed)) sign { MINUS = -1, PLUS = 1 };
typedef union { float real; uint bits; } Word;
typedef struct __attribute__((packed)) { char tag; int value; float3 at; } Tight;
#pragma pack(push, 2)
struct snug { char tag; long value; };
#pragma pack(pop)
typedef struct { char tag; int value __attribute__((aligned(16))); } Spaced;
typedef struct { uchar length[40]; Word word; union { short low; int all; }; enum sign sign; } Result;
typedef struct { uint cells[2 << 20]; } Huge;
typedef struct { int self, type, async; } Kernels;
#define async 1

/// Takes a `Vec<T>` [or two], <b>and</b> see https://example.com
///
///     indented, which is no doctest
/// ```
/// nor is this
/// ```
kernel void values(global long *out, char a, ushort b, float3 c, mode mode, Word word, Tight tight,
                   struct snug snug, Spaced spaced, Result result, Kernels fn) {
    long all[] = {a, b, c.z, mode, word.bits, tight.value, tight.at.y, snug.value, spaced.value,
                  result.length[39], result.all, result.sign, fn.self + fn.type};
    for (int i = 0; i < 13; i++) out[i] = all[i];
}

kernel void match(global int *queue, int grid, int self, int in, int None, int _, int gen) {
    *queue = grid + self + in + None + _ + gen;
}

kernel void load(global const half *halves, global float4 *out, constant float rows[][2]) {
    *out = (float4)(vload_half(0, halves), vload_half(1, halves), rows[1][0], rows[1][1]);
}

kernel void last_cell(global const Huge *huge, global uint *out) { *out = huge->cells[(2 << 20) - 1]; }

kernel void sample(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, sampler, at + (int2)(1, 0)));
}

#define FOUR(x) int x##0, int x##1, int x##2, int x##3
kernel void many(FOUR(a), FOUR(b), FOUR(c), FOUR(d), FOUR(e), FOUR(f), int g, global int *out) {
    *out = a0 + f3 + g;
}

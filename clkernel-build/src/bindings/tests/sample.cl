/* This comment is about the file. */

typedef enum { EULER, /** Slower, and more exact. */ VERLET = 4 } Method;

/**
 * A point with a mass.
 *
 *     Not a doctest, nor [a link], nor <html>; `a[i] < b` is code.
 */
typedef struct body {
    /// In metres.
    float3 position;
    float mass; ///< In kilograms.
    char kind;
    int charge __attribute__((aligned(8)));
    union { uint id; uchar name[40]; };
} Body;

typedef struct __attribute__((packed)) { Method method; float2 dt; } Step;
#define mass weight

// Moves each body.
kernel void drift(global Body *bodies, // one for each work-item
                  constant float *in, Step grid, local float *tile, global T *log) {
    bodies[0].kind = '}';
}

#ifdef cl_khr_fp16
kernel void shade(write_only image2d_t to, half level) {}
#endif

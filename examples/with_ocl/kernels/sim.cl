#define GROUP 64

typedef struct {
    float3 position;
    float mass;
} Body;

/// Moves each body along x.
kernel void drift(global Body *bodies, global const float *speeds, float step, uint count) {
    size_t i = get_global_id(0);
    if (i < count) bodies[i].position.x += speeds[i] * step;
}

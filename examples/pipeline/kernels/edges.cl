#include "pixels.h"

/* Sobel's gradient. */
FILTER {
    int x = get_global_id(0), y = get_global_id(1);
    float3 across = 0, down = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            float3 value = pixel(from, width, height, x + dx, y + dy).xyz;
            across += (float)(dx * (2 - dy * dy)) * value;
            down += (float)(dy * (2 - dx * dx)) * value;
        }
    paint(from, to, width, height, x, y, hypot(across, down));
}

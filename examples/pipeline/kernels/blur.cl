#include "pixels.h"

/* A 3 x 3 binomial blur. */
FILTER {
    int x = get_global_id(0), y = get_global_id(1);
    float3 sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += (float)((2 - dx * dx) * (2 - dy * dy)) * pixel(from, width, height, x + dx, y + dy).xyz;
    paint(from, to, width, height, x, y, sum * 0.0625f);
}

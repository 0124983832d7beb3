#include "pixels.h"

FILTER {
    int x = get_global_id(0), y = get_global_id(1);
    float luma = dot(pixel(from, width, height, x, y).xyz, (float3)(0.2126f, 0.7152f, 0.0722f));
    paint(from, to, width, height, x, y, (float3)luma);
}

#include "grid.h"

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void images(global float4 *out, read_only image2d_t image) {
    out[ITEM * 4] = read_imagef(image, nearest, (int2)(get_global_id(0), get_global_id(1)));
    out[ITEM * 4 + 1] = get_image_width(image);
}

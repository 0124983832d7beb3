#pragma once

/* Every filter is a kernel of this shape, launched on a grid that may be larger than the image. */
#define FILTER kernel void filter(global const uchar4 *from, global uchar4 *to, int width, int height)

/* The pixel at (x, y); past an edge, the edge's. */
static float4 pixel(global const uchar4 *image, int width, int height, int x, int y) {
    return convert_float4(image[(size_t)clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)]);
}

/* Writes a colour, and keeps the pixel's transparency. */
static void paint(global const uchar4 *from, global uchar4 *to, int width, int height, int x, int y, float3 colour) {
    size_t at = (size_t)y * width + x;
    if (x < width && y < height)
        to[at] = (uchar4)(convert_uchar3_sat_rte(colour), from[at].w);
}

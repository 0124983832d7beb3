#include "pixels.h"

FILTER {
    int x = get_global_id(0), y = get_global_id(1);
    paint(from, to, width, height, x, y, 255.0f - pixel(from, width, height, x, y).xyz);
}

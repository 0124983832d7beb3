#include "../common/größe.h"
#include "scale.h"

__attribute__((reqd_work_group_size(1, 1, 1)))
kernel void answer(global int *out) {
    *out = SIZE * SCALE + \
           OFFSET;
}

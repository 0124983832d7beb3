#include "grid.h"

kernel void work_items(global uint *out) {
    for (uint d = 0; d < 2; d++) {
        OUT(d) = get_global_id(d);
        OUT(2 + d) = get_global_offset(d);
        OUT(4 + d) = get_group_id(d);
        OUT(6 + d) = get_num_groups(d);
        OUT(8 + d) = get_global_size(d);
        OUT(10 + d) = get_local_id(d) + 100 * get_local_size(d);
    }
    OUT(12) = get_work_dim();
    OUT(13) = get_global_id(2) + get_group_id(2) + get_global_offset(2);
    OUT(14) = get_global_size(2) + get_num_groups(2) + get_local_size(2);
}

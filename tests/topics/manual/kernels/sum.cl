kernel void sum(global const T *values, uint count, global T *total) {
    for (uint i = 0; i < count; i++) {
        *total += values[i];
    }
}

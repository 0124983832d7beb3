kernel void scale(global T *data, T factor) {
    data[get_global_id(0)] *= factor;
}

/* A work-item's place in the output, whatever the grid and its offset. */
uint place(void) {
    uint at = 0;
    for (int d = 2; d >= 0; d--) at = at * get_global_size(d) + (get_global_id(d) - get_global_offset(d));
    return at;
}

#define PUT(value) do { uint put = (value); if (place() < 4096) out[place()] = put; } while (0)

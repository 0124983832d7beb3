/// c = a * b for square matrices of side N. Each work-item makes ROWS x COLUMNS results.
kernel void multiply(global float *c, global const float *a, global const float *b) {
    int column = get_global_id(0) * COLUMNS, row = get_global_id(1) * ROWS;
    float sums[ROWS][COLUMNS] = {{0}};
    for (int k = 0; k < N; k++)
        for (int r = 0; r < ROWS; r++)
            for (int q = 0; q < COLUMNS; q++) sums[r][q] += a[(row + r) * N + k] * b[k * N + column + q];
    for (int r = 0; r < ROWS; r++)
        for (int q = 0; q < COLUMNS; q++) c[(row + r) * N + column + q] = sums[r][q];
}

"""Searches tune.cl with Kernel Tuner's defaults, and prints the seconds and the best setting."""

import sys
import time
from pathlib import Path

import numpy
from kernel_tuner import tune_kernel

LISTS: dict[str, list[int]] = {
    "SIDE": [16, 8, 32],
    "ROWS": [1, 2, 4, 8],
    "COLUMNS": [1, 2, 4, 8],
    "DEPTH": [16, 8, 32],
}


def main(n: int) -> None:
    source = Path(__file__).with_name("tune.cl").read_text()
    matrix = (numpy.arange(n * n) % 7).astype(numpy.float32)
    started = time.monotonic()
    results, _ = tune_kernel(
        "multiply",
        f"#define N {n}\n{source}",
        (n, n),
        [numpy.zeros_like(matrix), matrix, matrix],
        LISTS,
        lang="OpenCL",
        block_size_names=["SIDE", "SIDE"],
        grid_div_x=["SIDE", "COLUMNS"],
        grid_div_y=["SIDE", "ROWS"],
        quiet=True,
    )
    timed = [result for result in results if isinstance(result.get("time"), float)]
    best = min(timed, key=lambda result: result["time"])
    print(f"{time.monotonic() - started:.2f}", ",".join(str(best[name]) for name in LISTS))


main(int(sys.argv[1]))

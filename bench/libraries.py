"""GFLOP/s of the SGEMM libraries on one core, at a large size and at the recurrent step's sizes.

Start it with launch/bench.sh libraries. It shows why the GRU has a product of its own.
"""

import ctypes
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Product = Callable[[], object]
ROW_MAJOR, NO_TRANSPOSE, PACKED, RIGHT_MATRIX = 101, 111, 151, 162
ONE, ZERO = ctypes.c_float(1), ctypes.c_float(0)


def library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(f"{sys.prefix}/lib/{name}")


def matrix(size: int) -> Any:  # noqa: ANN401
    """Ones, starting on a cache line."""
    values = np.ones(size + 16, np.float32)
    return values[-values.ctypes.data % 64 // 4 :].ctypes


def cblas(name: str, m: int, k: int, n: int) -> Product:
    layout = (ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, n, k)
    return partial(
        library(name).cblas_sgemm,
        *layout,
        ONE,
        matrix(m * k),
        k,
        matrix(k * n),
        n,
        ZERO,
        matrix(m * n),
        n,
    )


def mkl_packed(m: int, k: int, n: int) -> Product:
    mkl = library("libmkl_rt.so")
    packed = matrix(mkl.cblas_sgemm_pack_get_size(RIGHT_MATRIX, m, n, k) // 4 + 1)
    mkl.cblas_sgemm_pack(
        ROW_MAJOR, RIGHT_MATRIX, NO_TRANSPOSE, m, n, k, ONE, matrix(k * n), n, packed
    )
    layout = (ROW_MAJOR, NO_TRANSPOSE, PACKED, m, n, k)
    return partial(
        mkl.cblas_sgemm_compute, *layout, matrix(m * k), k, packed, n, ZERO, matrix(m * n), n
    )


def onednn(m: int, k: int, n: int) -> Product:
    wide = ctypes.c_int64
    layout = (ord("N"), ord("N"), wide(m), wide(n), wide(k))
    operands = (matrix(m * k), wide(k), matrix(k * n), wide(n), ZERO, matrix(m * n), wide(n))
    return partial(library("libdnnl.so").dnnl_sgemm, *layout, ONE, *operands)


def libxsmm(m: int, k: int, n: int) -> Product:
    def at(value: int) -> Any:  # noqa: ANN401
        return ctypes.byref(ctypes.c_int(value))

    # Column-major, so the operands change places.
    layout = (b"N", b"N", at(n), at(m), at(k), ctypes.byref(ONE))
    operands = (
        matrix(k * n),
        at(n),
        matrix(m * k),
        at(k),
        ctypes.byref(ZERO),
        matrix(m * n),
        at(n),
    )
    return partial(library("libxsmm.so").libxsmm_sgemm, *layout, *operands)


def gflops(product: Product, flop: int) -> float:
    repeats = max(1, 5_000_000_000 // flop)
    best = 0.0
    for _ in range(4):
        start = time.perf_counter()
        for _ in range(repeats):
            product()
        best = max(best, flop * repeats / (time.perf_counter() - start) / 1e9)
    return best


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    libraries: dict[str, Callable[[int, int, int], Product]] = {
        "MKL": partial(cblas, "libmkl_rt.so"),
        "MKL, packed once": mkl_packed,
        "oneDNN": onednn,
        "OpenBLAS": partial(cblas, "libopenblas.so.0"),
        "libxsmm": libxsmm,
    }
    shapes = [(2048, 2048, 2048), *((rows, 300, 912) for rows in (64, 32, 12, 5))]
    print(
        f"| Library | {' | '.join(f'{m} x {k} x {n}' for m, k, n in shapes)} |\n"
        + "| --- " * 6
        + "|"
    )
    for name, prepare in libraries.items():
        rates = (gflops(prepare(m, k, n), 2 * m * k * n) for m, k, n in shapes)
        print(f"| {name} | {' | '.join(f'{rate:.0f}' for rate in rates)} |")


if __name__ == "__main__":
    main()

"""Time and peak memory of `solve_tikhonov` on blurs given as operators, and its agreement with the SVD.

python benchmarks/tikhonov.py
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import LinearOperator

from p300sda.regularization import solve_tikhonov

NOISE = 0.01  # of the blurred signal's root mean square
CASES = [
    ((1000,), False, "svd"),
    ((1000,), False, "iterative"),
    ((1000,), True, "svd"),
    ((1000,), True, "iterative"),
    ((20_000,), False, "auto"),
    ((20_000,), True, "auto"),
    ((256, 256), False, "auto"),
]


def blurred(shape):
    """A Gaussian blur, a simulated signal of waves and steps, and what is observed of it."""

    def blur(x):
        return ndimage.gaussian_filter(x.reshape(shape), 3, mode="constant").ravel()

    x = np.prod([np.sin(axis / 15) + (axis % 130 > 80) for axis in np.indices(shape)], axis=0).ravel()
    clean = blur(x)
    y = clean + NOISE * np.sqrt(np.mean(clean**2)) * np.random.default_rng(0).standard_normal(x.size)
    return LinearOperator((x.size, x.size), blur, blur, dtype=float), x, y


def measure(shape, smooth, method):
    A, x, y = blurred(shape)
    differences = sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(x.size - 1, x.size))
    start = time.process_time()
    result = solve_tikhonov(A, y, smoothing=differences if smooth else None, method=method)
    seconds = time.process_time() - start
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    errors = (np.linalg.norm(estimate - x) / np.linalg.norm(x) for estimate in (y, result.x))
    cells = [" x ".join(f"{size:,}" for size in shape), "differences" if smooth else "identity", method]
    cells += [
        f"{result.alpha:.4f}",
        *(f"{error:.4f}" for error in errors),
        f"{seconds:.1f}",
        f"{peak_mb:.0f}",
    ]
    return cells


if __name__ == "__main__":
    print("| unknowns | L | method | alpha | error of y | error of x | CPU, s | peak, MB |")
    print("|--:|---|---|--:|--:|--:|--:|--:|")
    for case in CASES:
        with ProcessPoolExecutor(1) as process:  # a new one, so that the peak is this case's
            print("|", " | ".join(process.submit(measure, *case).result()), "|", flush=True)

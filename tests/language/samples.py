"""Test data: ordinary values, awkward ones, and awkward ways to lay them out in memory."""

import numpy as np

from support.rpc import DTYPES

INF, NAN = float("inf"), float("nan")
SPECIAL_FLOATS = [
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 2.0, -3.0, 0.49999997, 127.5, -128.5, 255.5,
    32767.5, 65535.5, 8388607.5, 2.0**24, 2147483520.0, 2.0**31, -2.0**31, 2.0**32, 1e30, 3e38,
    -3.4028235e38, 1e-30, 1.1754944e-38, 1e-40, -1e-45, 88.7, -103.0, INF, -INF, NAN, -NAN,
]
# Either side of one vector, and of a group of vectors, on each instruction set.
LENGTHS = (1, 3, 4, 9, 16, 31, 67, 128, 263)


def array(values, dtype="f32"):
    return np.array(values, DTYPES[dtype])


def special_values(dtype):
    if dtype == "f32":
        return array(SPECIAL_FLOATS)
    limits = np.iinfo(DTYPES[dtype])
    edges = [limits.min, limits.min + 1, -129, -1, 0, 1, 2, 127, 128, 256, 32768, 65536, 2**24 + 1,
             limits.max - 1, limits.max]
    return array(sorted({edge for edge in edges if limits.min <= edge <= limits.max}), dtype)


def noise(rng, dtype, shape):
    """Finite values; for integers, from the whole range."""
    if dtype == "f32":
        return array(rng.normal(0, 4, shape))
    limits = np.iinfo(DTYPES[dtype])
    return array(rng.integers(limits.min, limits.max, shape, endpoint=True), dtype)


def assorted(rng, dtype, shape):
    """Noise, or small values with many ties, at times with special values among them."""
    if rng.random() < 0.3:
        values = array(rng.integers(0 if dtype[0] == "u" else -4, 9, shape), dtype)
    else:
        values = noise(rng, dtype, shape)
    if values.size and rng.random() < 0.35:
        count = 1 + int(values.size * rng.choice([0, 0.02, 0.3]))
        places = rng.integers(values.size, size=count)
        values.reshape(-1)[places] = rng.choice(special_values(dtype), count)
    return values


def strided(rng, arena, shape, dtype):
    """An array in the arena whose axes may be permuted, cropped, stepped and reversed."""
    if rng.random() < 0.45:
        return arena.empty(shape, dtype)
    order = rng.permutation(len(shape)) if rng.random() < 0.3 else np.arange(len(shape))
    stepped_axis = rng.integers(2 * len(shape) + 1)
    sizes, key = [], []
    for axis in order:
        step = int(rng.choice([2, 3, 4])) if axis == stepped_axis else 1
        margin = int(rng.choice([0, 0, 1, 3])) if len(shape) < 5 else 0
        sizes.append(shape[axis] * step + margin)
        key.append(slice(margin, None, step))
    view = arena.empty(sizes, dtype)[(*key, ...)].transpose(np.argsort(order))
    return view[(*(slice(None, None, -1 if rng.random() < 0.15 else 1) for _ in shape), ...)]

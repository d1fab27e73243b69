"""Passes that outgrow the cache prefetch, and on x86 write with stores that need alignment."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.rpc import DTYPE_NAMES, DTYPES, Daemon, Memory

ROWS, COLUMNS = 1500, 4099


@pytest.fixture(scope="module", params=[(), ("--isa", "generic")], ids=["best", "generic"])
def daemon(request):
    with Daemon(*request.param) as running:
        yield running


@pytest.mark.parametrize("program, dtype, reference", [
    ("x + 1", "f32", lambda x: x + 1),
    ("relu(x * 2 - x[0])", "f32", lambda x: np.maximum(x * 2 - x[0], 0)),
    ("(x * 3)[::-1]", "f32", lambda x: (x * 3)[::-1]),
    ("x[:, ::-1]", "f32", lambda x: x[:, ::-1]),
    ("i32(x) * 5", "i32", lambda x: x.astype(np.int32) * 5),
    ("max(x, 9)", "i16", lambda x: np.maximum(x, 9)),
    ("min(x, 9)", "u8", lambda x: np.minimum(x, 9)),
])
def test_rows_at_every_alignment(connection, program, dtype, reference):
    """Rows of narrower elements are longer, so that every case moves as many bytes."""
    size = np.dtype(DTYPES[dtype]).itemsize
    columns = 4 * COLUMNS // size | 1
    source, target = Memory(size * ROWS * columns), Memory(size * ROWS * (columns + 2))
    x = source.array("f32" if size == 4 else dtype, (ROWS, columns))
    x[:] = np.random.default_rng(0).integers(-1000, 1000, x.shape, np.int16)
    padded = target.array(dtype, (ROWS, columns + 2))
    padded[:] = 7
    out = padded[:, 1:-1]

    connection.call("run", program, {"x": source.describe(x, connection.attach(source))},
                    {"out": target.describe(out, connection.attach(target))})
    assert_array_equal(out, reference(x))
    assert (padded[:, [0, -1]] == 7).all()


@pytest.mark.parametrize("program, reference", [
    ("x * 0.3 + 7", lambda x: x * np.float32(0.3) + np.float32(7)),
    ("(x - [1, 2, 3]) * [4, 5, 6]", lambda x: (x - np.float32([1, 2, 3])) * np.float32([4, 5, 6])),
])
@pytest.mark.parametrize("offset", [0, 1])
def test_a_frame_is_normalised(connection, program, reference, offset):
    shape = (1501, 1499, 3)
    source, target = Memory(np.prod(shape)), Memory(4 * np.prod(shape) + 4)
    x = source.array("u8", shape)
    x[:] = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    out = target.array("f32", (x.size + 1,))[offset:][:x.size].reshape(shape)

    connection.call("run", program, {"x": source.describe(x, connection.attach(source))},
                    {"out": target.describe(out, connection.attach(target))})
    assert_array_equal(out, reference(x))


def run(connection, program, values, like):
    source, target = Memory(values.nbytes), Memory(like.nbytes)
    x = source.array(DTYPE_NAMES[values.dtype], values.shape)
    x[:] = values
    out = target.array(DTYPE_NAMES[like.dtype], like.shape)
    connection.call("run", program, {"x": source.describe(x, connection.attach(source))},
                    {"out": target.describe(out, connection.attach(target))})
    return out


def check(connection, program, dtype, shape, reference):
    values = np.random.default_rng(0).integers(-128, 128, shape, np.int8).astype(DTYPES[dtype])
    expected = reference(values)
    assert np.array_equal(run(connection, program, values, expected), expected)


def windows(x, size, step, **padding):
    """Each tap of every window, in row-major order."""
    padded = np.pad(x, size // 2, **padding)
    return [padded[i:i + x.shape[0]:step, j:j + x.shape[1]:step]
            for i in range(size) for j in range(size)]


def pooled(x, stride):
    return np.maximum.reduce(windows(x, 3, stride, mode="edge"))


def filtered(x, weights):
    taps = windows(x.astype(np.float32), len(weights), 1, mode="reflect")
    return sum(tap * np.float32(weight) for tap, weight in zip(taps, np.ravel(weights)))


SOBEL = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]
RAMP = np.arange(25).reshape(5, 5).tolist()


@pytest.mark.parametrize("program, dtype, shape, reference", [
    ("maxpool(x, 3, pad=1)", "i8", (4001, 3968), lambda x: pooled(x, 1)),
    ("maxpool(x, 3, 2, pad=1)", "u8", (5001, 4992), lambda x: pooled(x, 2)),
    (f"filter2d(x, {SOBEL})", "u8", (3001, 1936), lambda x: filtered(x, SOBEL)),
    (f"filter2d(x, {SOBEL})", "f32", (2001, 1936), lambda x: filtered(x, SOBEL)),
    (f"filter2d(x, {RAMP})", "f32", (2001, 1936), lambda x: filtered(x, RAMP)),
    ("max(x, x[0])", "u8", (8001, 1984), lambda x: np.maximum(x, x[0])),
    ("pad(x, [[900, 1100], [0, 0]], 7) * 0.5", "u8", (100, 1999),
     lambda x: np.pad(x, [[900, 1100], [0, 0]], constant_values=7) * np.float32(0.5)),
    ("pad(x, [[1, 1], [3, 2]], 7)", "u8", (8001, 1984),
     lambda x: np.pad(x, [[1, 1], [3, 2]], constant_values=7)),
], ids=["pool", "strided pool", "whole filter", "3x3 filter", "5x5 filter", "max", "border", "pad"])
def test_rows_of_whole_cache_lines(connection, program, dtype, shape, reference):
    check(connection, program, dtype, shape, reference)


@pytest.mark.parametrize("program, dtype, shape, reference", [
    ("transpose(x)", "f32", (2161, 1917), np.transpose),
    ("transpose(x)[::-1]", "i16", (85, 99991), lambda x: x.T[::-1]),
    ("transpose(x)", "u8", (799999, 21), np.transpose),
    ("transpose(x, [1, 0, 2])", "u8", (2161, 2599, 3), lambda x: x.transpose(1, 0, 2)),
    ("x[:, ::-1]", "f32", (49999, 85), lambda x: x[:, ::-1]),
    ("x[::-2, ::2]", "i16", (9001, 2003), lambda x: x[::-2, ::2]),
    ("pad(x, [[0, 0], [1, 6]], 7)", "f32", (399999, 10),
     lambda x: np.pad(x, [[0, 0], [1, 6]], constant_values=7)),
], ids=["odd", "few rows", "few columns", "pixels", "short mirrored", "stepped", "short padded"])
def test_changes_of_layout(connection, program, dtype, shape, reference):
    check(connection, program, dtype, shape, reference)


@pytest.mark.parametrize("extra", [0, 1, 64, 200, 256, 511])
def test_a_row_that_is_read_in_halves(connection, extra):
    """The last tile has an odd or an even number of blocks, with or without a tail."""
    check(connection, "x > 3", "f32", (1_000_000 + extra,), lambda x: (x > 3).astype(np.uint8))
    check(connection, "max(x, 3)", "u8", (2_000_000 + extra,), lambda x: np.maximum(x, 3))


def test_halves_in_place_with_two_results(connection):
    values = np.random.default_rng(0).uniform(-4, 4, 600_077).astype(np.float32)
    memory, marks = Memory(values.nbytes), Memory(values.size)
    x, mask = memory.array("f32", values.shape), marks.array("u8", values.shape)
    x[:] = values
    tensor = memory.describe(x, connection.attach(memory))
    connection.call("run", "d = x - 1\ny = d * (d + 2)\nmask = d > 0", {"x": tensor},
                    {"y": tensor, "mask": marks.describe(mask, connection.attach(marks))})
    assert_array_equal(x, (values - 1) * (values - 1 + 2))
    assert_array_equal(mask, values - 1 > 0)


def tree_sums(rows):
    """Adds neighbours, then neighbouring pairs, and so on."""
    while rows.shape[1] > 1:
        rows = np.pad(rows, [[0, 0], [0, rows.shape[1] % 2]])
        rows = rows[:, ::2] + rows[:, 1::2]
    return rows[:, 0]


@pytest.mark.parametrize("program, reference", [
    ("sum(x, 1)", tree_sums),
    ("sum(x * x, 1) - sum(x, 1)", lambda x: tree_sums(x * x) - tree_sums(x)),
    ("amax(x, 1)", lambda x: x.max(1)),
    ("amax(x, 1) - amin(x, 1)", lambda x: x.max(1) - x.min(1)),
], ids=["sum", "moments", "amax", "range"])
@pytest.mark.parametrize("shape", [(3, 100_001), (7, 16_384), (61, 5000), (1077, 1025)])
def test_rows_that_are_reduced_in_pairs(connection, program, reference, shape):
    x = np.random.default_rng(1).standard_normal(shape, np.float32)
    x[-2, -3] = np.nan
    expected = reference(x)
    assert_array_equal(run(connection, program, x, expected), expected)

"""Passes that outgrow the cache prefetch, and on x86 write with stores that need alignment."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.rpc import DTYPES, Daemon, Memory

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
